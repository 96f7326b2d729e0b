#include "symbols/catalog.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

/* Files are held open in case they are deleted before their first sample. The usual limit is
 * 1,024 descriptors, and the recorder needs most of them. */
#define MAX_HELD_FILES 256
#define DELETED_SUFFIX " (deleted)"

/* Paths of memory that is backed by no file on a disk. */
static const char *const anonymous_prefixes[] = {"//anon", "/anon_hugepage", "/dev/zero", "/SYSV"};

/* The DWARF of these takes 50 ms to decompress and index, which every recording would pay. They are
 * never the code to change, and their debug files still give their functions' names. */
static const char *const c_library_patterns[] = {"*/libc.so.6", "*/ld-linux*.so.?"};

void weft_catalog_init(WeftCatalog *catalog, const WeftFileSources *sources)
{
    *catalog = (WeftCatalog){
        .finder = weft_finder_create(sources),
        .is_live = sources->is_live,
        .binaries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                          (GDestroyNotify)weft_binary_destroy),
        .holding = g_ptr_array_new(),
    };
}

void weft_catalog_deinit(WeftCatalog *catalog)
{
    g_ptr_array_unref(catalog->holding);
    g_hash_table_unref(catalog->binaries);
    weft_finder_destroy(catalog->finder);
}

static WeftBinary *find_or_add(WeftCatalog *catalog, const char *key,
                               const WeftFileRequest *request, const char *build_id)
{
    WeftBinary *binary = g_hash_table_lookup(catalog->binaries, key);
    if (!binary) {
        binary = weft_binary_create(catalog->finder, request, build_id);
        for (size_t i = 0; catalog->is_live && i < G_N_ELEMENTS(c_library_patterns); i++)
            binary->skips_source |= fnmatch(c_library_patterns[i], request->path, 0) == 0;
        g_hash_table_insert(catalog->binaries, g_strdup(key), binary);
    }
    return binary;
}

WeftBinary *weft_catalog_add(WeftCatalog *catalog, const WeftFileRequest *request,
                             const char *build_id)
{
    g_autofree char *identity =
        *build_id ? NULL : g_strdup_printf("%" PRIu64 " %s", request->inode, request->path);
    return find_or_add(catalog, identity ? identity : build_id, request, build_id);
}

static bool lacks_file(const WeftBinary *binary)
{
    return binary->fd < 0 && !binary->has_read_file;
}

static void hold(WeftCatalog *catalog, WeftBinary *binary, int fd)
{
    if (fd < 0)
        return;
    if (!lacks_file(binary)) {
        close(fd);
        return;
    }
    if (catalog->holding->len == MAX_HELD_FILES) {
        WeftBinary *oldest = g_ptr_array_steal_index(catalog->holding, 0);
        if (oldest->fd >= 0)
            close(oldest->fd);
        oldest->fd = -1;
    }
    binary->fd = fd;
    g_ptr_array_add(catalog->holding, binary);
}

/* Every 64-bit process on a machine has the same vDSO. Its section headers come last. */
static WeftBinary *add_own_vdso(WeftCatalog *catalog, const WeftFileRequest *request)
{
    WeftBinary *binary = weft_catalog_add(catalog, request, "");
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (binary->has_read_file || !header || header->e_ident[EI_CLASS] != ELFCLASS64)
        return binary;
    size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    binary->has_read_file = true;
    binary->file = weft_elf_file_create(g_bytes_new(header, size));
    if (binary->file) {
        g_free(binary->build_id);
        binary->build_id = g_strdup(binary->file->build_id);
    }
    return binary;
}

/* The kernel gave no build id, so only the file itself can say which binary it is. */
static WeftBinary *add_by_content(WeftCatalog *catalog, const WeftFileRequest *request)
{
    int fd = weft_finder_open_binary(catalog->finder, request, "");
    struct stat status;
    if (fd >= 0 && fstat(fd, &status) != 0) {
        close(fd);
        fd = -1;
    }
    if (fd < 0) {
        if (g_str_has_prefix(request->path, "/memfd:"))
            return NULL;
        WeftBinary *missing = weft_catalog_add(catalog, request, "");
        missing->has_read_file = missing->has_read_debug_file = true;
        return missing;
    }
    g_autofree char *build_id = weft_elf_read_build_id(fd);
    g_autofree char *identity =
        g_strdup_printf("%ju:%ju:%jd.%ld", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino,
                        (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    bool has_build_id = build_id && *build_id;
    WeftBinary *binary = find_or_add(catalog, has_build_id ? build_id : identity, request,
                                     has_build_id ? build_id : "");
    hold(catalog, binary, fd);
    return binary;
}

static bool is_anonymous(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(anonymous_prefixes); i++)
        if (g_str_has_prefix(path, anonymous_prefixes[i]))
            return true;
    return !*path || (*path == '[' && !g_str_has_prefix(path, "[v"));
}

WeftBinary *weft_catalog_add_mapping(WeftCatalog *catalog, int32_t pid, const WeftMapping *mapping)
{
    if (!mapping->path || is_anonymous(mapping->path))
        return NULL;
    bool is_deleted = g_str_has_suffix(mapping->path, DELETED_SUFFIX);
    g_autofree char *path =
        g_strndup(mapping->path, strlen(mapping->path) - (is_deleted ? strlen(DELETED_SUFFIX) : 0));
    WeftFileRequest request = {pid, path, mapping->start, mapping->end, 0};
    if (is_deleted || !catalog->is_live)
        request.inode = mapping->inode;
    g_autofree char *build_id = weft_build_id_to_hex(mapping->build_id, mapping->build_id_size);
    if (g_str_equal(path, "[vdso]") && mapping->start > UINT32_MAX && !request.inode) {
        WeftBinary *own = add_own_vdso(catalog, &request);
        if (!*build_id || g_str_equal(build_id, own->build_id))
            return own;
    }
    if (!catalog->is_live)
        return weft_catalog_add(catalog, &request, build_id);
    if (*path == '[')
        return weft_catalog_add(catalog, &(WeftFileRequest){.path = "[vsyscall]"}, "");
    if (!*build_id)
        return add_by_content(catalog, &request);
    WeftBinary *binary = weft_catalog_add(catalog, &request, build_id);
    if (lacks_file(binary))
        hold(catalog, binary, weft_finder_open_binary(catalog->finder, &request, build_id));
    return binary;
}
