#include "symbols/elf/file_finder.h"

#include "symbols/elf/debuginfod.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEBUG_FOLDER "/usr/lib/debug"
/* How far below a symbol path files are looked for. Build trees are shallower. */
#define MAX_FOLDER_DEPTH 16

/* The keys of the maps of generated code that were supplied one by one. No file has such a name. */
#define MAP_OF_ONE_PROCESS "/one"
#define MAP_OF_ANY_PROCESS "/any"

struct WeftFileFinder {
    WeftFileSources sources;
    GStrv symbol_paths;
    WeftDebuginfod debuginfod;
    /* From a build id, and from a file's name, to a GPtrArray of the paths of supplied files.
     * NULL until it is needed. */
    GHashTable *supplied;
};

WeftFileFinder *weft_file_finder_create(const WeftFileSources *sources)
{
    WeftFileFinder *finder = g_new0(WeftFileFinder, 1);
    finder->sources = *sources;
    finder->symbol_paths = g_strdupv((GStrv)sources->symbol_paths);
    finder->debuginfod = (WeftDebuginfod){.watch = sources->watch_download, sources->data};
    return finder;
}

void weft_file_finder_destroy(WeftFileFinder *finder)
{
    g_clear_pointer(&finder->supplied, g_hash_table_unref);
    g_strfreev(finder->symbol_paths);
    g_free(finder);
}

/* Paths come from traces, and opening a device or a pipe could block or act on it. */
static int open_regular_file(const char *path)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return -1;
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

/* Returns `fd` if it is an ELF file with that build id; otherwise closes it. */
static int keep_if_matching(int fd, const char *build_id)
{
    if (fd < 0)
        return -1;
    g_autofree char *found = weft_elf_read_build_id(fd);
    if (found && (!*build_id || g_str_equal(found, build_id)))
        return fd;
    close(fd);
    return -1;
}

static int keep_if_same_inode(int fd, uint64_t inode)
{
    struct stat status;
    if (fd < 0 || inode == 0 || (fstat(fd, &status) == 0 && status.st_ino == inode))
        return fd;
    close(fd);
    return -1;
}

static int open_matching(const WeftFileFinder *finder, const WeftFileRequest *request,
                         const char *build_id)
{
    int fd = -1;
    if (finder->sources.open_file)
        fd = keep_if_matching(finder->sources.open_file(finder->sources.data, request), build_id);
    return fd >= 0 ? fd : keep_if_matching(open_regular_file(request->path), build_id);
}

static void add_supplied(WeftFileFinder *finder, const char *key, const char *path)
{
    GPtrArray *paths = g_hash_table_lookup(finder->supplied, key);
    if (!paths) {
        paths = g_ptr_array_new_with_free_func(g_free);
        g_hash_table_insert(finder->supplied, g_strdup(key), paths);
    }
    g_ptr_array_add(paths, g_strdup(path));
}

static void index_supplied(WeftFileFinder *finder, const char *path, unsigned depth)
{
    int fd = open_regular_file(path);
    if (fd >= 0) {
        g_autofree char *build_id = weft_elf_read_build_id(fd);
        g_autofree char *name = g_path_get_basename(path);
        close(fd);
        if (build_id && *build_id)
            add_supplied(finder, build_id, path);
        const bool has_pid = g_pattern_match_simple("perf-*.map", name) ||
                             g_pattern_match_simple("jit-*.dump", name);
        if (build_id || has_pid)
            add_supplied(finder, name, path);
        if (!build_id && depth == 0 &&
            (g_str_has_suffix(name, ".map") || g_str_has_suffix(name, ".dump")))
            add_supplied(finder, has_pid ? MAP_OF_ONE_PROCESS : MAP_OF_ANY_PROCESS, path);
        return;
    }
    if (depth > MAX_FOLDER_DEPTH || (depth > 0 && g_file_test(path, G_FILE_TEST_IS_SYMLINK)))
        return;
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *child = g_build_filename(path, name, NULL);
        index_supplied(finder, child, depth + 1);
    }
}

static const GPtrArray *find_supplied(WeftFileFinder *finder, const char *key)
{
    if (!finder->supplied) {
        finder->supplied = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                 (GDestroyNotify)g_ptr_array_unref);
        for (GStrv path = finder->symbol_paths; path && *path; path++)
            index_supplied(finder, *path, 0);
    }
    return g_hash_table_lookup(finder->supplied, key);
}

static WeftElfFile *read_and_close(int fd)
{
    if (fd < 0)
        return NULL;
    WeftElfFile *file = weft_elf_file_read(fd);
    close(fd);
    return file;
}

/* A trace that gives no build id leaves only the file's name to go by. */
static int open_supplied_binary(WeftFileFinder *finder, const char *path, const char *build_id)
{
    g_autofree char *name = g_path_get_basename(path);
    const GPtrArray *paths = find_supplied(finder, *build_id ? build_id : name);
    for (guint i = 0; paths && i < paths->len; i++) {
        g_autoptr(WeftElfFile) file = read_and_close(open_regular_file(paths->pdata[i]));
        if (file && file->has_code)
            return keep_if_matching(open_regular_file(paths->pdata[i]), build_id);
    }
    return -1;
}

int weft_file_finder_open_binary(WeftFileFinder *finder, const WeftFileRequest *request,
                                 const char *build_id)
{
    int fd = open_supplied_binary(finder, request->path, build_id);
    if (fd < 0 && g_path_is_absolute(request->path))
        fd = keep_if_same_inode(open_matching(finder, request, build_id),
                                *build_id ? 0 : request->inode);
    if (fd >= 0 || strlen(build_id) <= 2 || finder->sources.is_live)
        return fd;
    /* `perf record` keeps a copy of each binary that it sampled. */
    g_autofree char *cached =
        g_strdup_printf("%s/.debug/.build-id/%.2s/%s/%s", g_get_home_dir(), build_id, build_id + 2,
                        g_str_equal(request->path, "[vdso]") ? "vdso" : "elf");
    return keep_if_matching(open_regular_file(cached), build_id);
}

static int open_supplied(WeftFileFinder *finder, const char *key)
{
    const GPtrArray *paths = find_supplied(finder, key);
    return paths ? open_regular_file(paths->pdata[0]) : -1;
}

int weft_file_finder_open_jit_map(WeftFileFinder *finder, int32_t pid)
{
    g_autofree char *map = g_strdup_printf("perf-%d.map", pid);
    g_autofree char *dump = g_strdup_printf("jit-%d.dump", pid);
    const char *const keys[] = {pid ? map : MAP_OF_ONE_PROCESS, dump, MAP_OF_ANY_PROCESS};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (find_supplied(finder, keys[i]))
            return open_supplied(finder, keys[i]);
    }
    if (finder->sources.open_jit_map)
        return finder->sources.open_jit_map(finder->sources.data, pid);
    g_autofree char *path = g_build_filename("/tmp", map, NULL);
    return open_regular_file(path);
}

int weft_file_finder_open_jitdump(WeftFileFinder *finder, const WeftFileRequest *request)
{
    g_autofree char *name = g_path_get_basename(request->path);
    int fd = open_supplied(finder, name);
    if (fd < 0 && finder->sources.open_file)
        fd = finder->sources.open_file(finder->sources.data, request);
    return fd >= 0 ? fd : open_regular_file(request->path);
}

static bool has_section(const WeftElfFile *file, const char *name)
{
    GElf_Shdr header;
    return file && weft_elf_file_section(file, name, &header);
}

/* Keeps the more useful of two files in `*best`. Returns true once that has DWARF. */
static bool offer(WeftElfFile **best, WeftElfFile *file)
{
    bool has_dwarf = has_section(file, ".debug_info") || has_section(file, ".zdebug_info");
    if (has_dwarf ||
        (!*best && (has_section(file, ".symtab") || has_section(file, ".debug_str")))) {
        weft_elf_file_destroy(*best);
        *best = file;
    } else {
        weft_elf_file_destroy(file);
    }
    return has_dwarf;
}

static WeftElfFile *read_matching(const WeftFileFinder *finder, int32_t pid, const char *path,
                                  const char *build_id)
{
    WeftFileRequest request = {.pid = pid, .path = path};
    return read_and_close(open_matching(finder, &request, build_id));
}

static bool offer_by_build_id(WeftFileFinder *finder, int32_t pid, const char *build_id,
                              WeftElfFile **best)
{
    if (strlen(build_id) <= 2)
        return false;
    const GPtrArray *paths = find_supplied(finder, build_id);
    for (guint i = 0; paths && i < paths->len; i++)
        if (offer(best, read_and_close(open_regular_file(paths->pdata[i]))))
            return true;
    g_autofree char *path =
        g_strdup_printf(DEBUG_FOLDER "/.build-id/%.2s/%s.debug", build_id, build_id + 2);
    return offer(best, read_matching(finder, pid, path, build_id));
}

static bool has_checksum(const WeftElfFile *file, uint32_t checksum)
{
    size_t size;
    const void *image = g_bytes_get_data(file->image, &size);
    return libdeflate_crc32(0, image, size) == checksum;
}

static bool offer_by_link(const WeftFileFinder *finder, const WeftFileRequest *request,
                          const WeftElfFile *binary, WeftElfFile **best)
{
    static const struct {
        const char *above;
        const char *below;
    } sites[] = {{"", ""}, {"", ".debug"}, {DEBUG_FOLDER, ""}};

    GElf_Word checksum;
    const char *name = binary ? dwelf_elf_gnu_debuglink(binary->elf, &checksum) : NULL;
    g_autofree char *folder = g_path_get_dirname(request->path);
    for (size_t i = 0; name && i < G_N_ELEMENTS(sites); i++) {
        g_autofree char *path =
            g_build_filename(sites[i].above, folder, sites[i].below, name, NULL);
        g_autoptr(WeftElfFile) file = read_matching(finder, request->pid, path, binary->build_id);
        if (file && (*binary->build_id || has_checksum(file, checksum)) &&
            offer(best, g_steal_pointer(&file)))
            return true;
    }
    return false;
}

static WeftElfFile *download(WeftFileFinder *finder, const char *path, const char *build_id)
{
    g_autofree char *name = g_path_get_basename(path);
    const int fd = weft_debuginfod_open(&finder->debuginfod, name, build_id);
    return read_and_close(keep_if_matching(fd, build_id));
}

WeftElfFile *weft_file_finder_find_debug_file(WeftFileFinder *finder,
                                              const WeftFileRequest *request, const char *build_id,
                                              const WeftElfFile *binary)
{
    WeftElfFile *best = NULL;
    if (!offer_by_build_id(finder, request->pid, build_id, &best) &&
        !offer_by_link(finder, request, binary, &best))
        offer(&best, download(finder, request->path, build_id));
    return best;
}

WeftElfFile *weft_file_finder_find_shared_dwarf(WeftFileFinder *finder, int32_t pid, Dwarf *dwarf)
{
    const char *path;
    const void *bytes;
    ssize_t size = dwelf_dwarf_gnu_debugaltlink(dwarf, &path, &bytes);
    if (size <= 0)
        return NULL;
    g_autofree char *build_id = weft_build_id_to_hex(bytes, (size_t)size);
    /* A relative path leads up from the debug file to the system's .dwz folder. */
    const char *below = g_path_is_absolute(path) ? NULL : strstr(path, ".dwz/");
    g_autofree char *absolute = below ? g_build_filename(DEBUG_FOLDER, below, NULL) : NULL;
    WeftElfFile *best = read_matching(finder, pid, absolute ? absolute : path, build_id);
    if (!best && !offer_by_build_id(finder, pid, build_id, &best) && !best)
        best = download(finder, path, build_id);
    return best;
}

WeftElfFile *weft_file_finder_find_package(WeftFileFinder *finder, const WeftFileRequest *request,
                                           const char *build_id)
{
    g_autofree char *beside = g_strconcat(request->path, ".dwp", NULL);
    g_autofree char *name = g_path_get_basename(beside);
    g_autofree char *installed = g_build_filename(DEBUG_FOLDER, beside, NULL);
    WeftElfFile *file = read_and_close(open_supplied(finder, name));
    const GPtrArray *binaries = find_supplied(finder, build_id);
    for (guint i = 0; !file && binaries && i < binaries->len; i++) {
        g_autofree char *path = g_strconcat(binaries->pdata[i], ".dwp", NULL);
        file = read_and_close(open_regular_file(path));
    }
    file = file ? file : read_matching(finder, request->pid, beside, "");
    return file ? file : read_matching(finder, request->pid, installed, "");
}
