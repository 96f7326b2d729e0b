#include "symbols/elf/binary_cache.h"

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

void weft_binary_cache_init(WeftBinaryCache *cache, const WeftFileSources *sources)
{
    *cache = (WeftBinaryCache){
        .finder = weft_file_finder_create(sources),
        .is_live = sources->is_live,
        .binaries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                          (GDestroyNotify)weft_binary_destroy),
        .holding = g_ptr_array_new(),
    };
}

void weft_binary_cache_deinit(WeftBinaryCache *cache)
{
    g_ptr_array_unref(cache->holding);
    g_hash_table_unref(cache->binaries);
    weft_file_finder_destroy(cache->finder);
}

static WeftBinary *find_or_add(WeftBinaryCache *cache, const char *key,
                               const WeftFileRequest *request, const char *build_id)
{
    WeftBinary *binary = g_hash_table_lookup(cache->binaries, key);
    if (!binary) {
        binary = weft_binary_create(cache->finder, request, build_id);
        for (size_t i = 0; cache->is_live && i < G_N_ELEMENTS(c_library_patterns); i++)
            binary->skips_source |= fnmatch(c_library_patterns[i], request->path, 0) == 0;
        g_hash_table_insert(cache->binaries, g_strdup(key), binary);
    }
    return binary;
}

WeftBinary *weft_binary_cache_add(WeftBinaryCache *cache, const WeftFileRequest *request,
                                  const char *build_id)
{
    g_autofree char *identity =
        *build_id ? NULL : g_strdup_printf("%" PRIu64 " %s", request->inode, request->path);
    return find_or_add(cache, identity ? identity : build_id, request, build_id);
}

static bool lacks_file(const WeftBinary *binary)
{
    return binary->fd < 0 && !binary->has_read_file;
}

static void hold(WeftBinaryCache *cache, WeftBinary *binary, int fd)
{
    if (fd < 0)
        return;
    if (!lacks_file(binary)) {
        close(fd);
        return;
    }
    if (cache->holding->len == MAX_HELD_FILES) {
        WeftBinary *oldest = g_ptr_array_steal_index(cache->holding, 0);
        if (oldest->fd >= 0)
            close(oldest->fd);
        oldest->fd = -1;
    }
    binary->fd = fd;
    g_ptr_array_add(cache->holding, binary);
}

/* Every 64-bit process on a machine has the same vDSO. Its section headers come last. */
static WeftBinary *add_own_vdso(WeftBinaryCache *cache, const WeftFileRequest *request)
{
    WeftBinary *binary = weft_binary_cache_add(cache, request, "");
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
static WeftBinary *add_by_content(WeftBinaryCache *cache, const WeftFileRequest *request)
{
    int fd = weft_file_finder_open_binary(cache->finder, request, "");
    struct stat status;
    if (fd >= 0 && fstat(fd, &status) != 0) {
        close(fd);
        fd = -1;
    }
    if (fd < 0) {
        if (g_str_has_prefix(request->path, "/memfd:"))
            return NULL;
        WeftBinary *missing = weft_binary_cache_add(cache, request, "");
        missing->has_read_file = missing->has_read_debug_file = true;
        return missing;
    }
    g_autofree char *build_id = weft_elf_read_build_id(fd);
    g_autofree char *identity =
        g_strdup_printf("%ju:%ju:%jd.%ld", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino,
                        (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    bool has_build_id = build_id && *build_id;
    WeftBinary *binary = find_or_add(cache, has_build_id ? build_id : identity, request,
                                     has_build_id ? build_id : "");
    hold(cache, binary, fd);
    return binary;
}

static bool is_anonymous(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(anonymous_prefixes); i++)
        if (g_str_has_prefix(path, anonymous_prefixes[i]))
            return true;
    return !*path || (*path == '[' && !g_str_has_prefix(path, "[v"));
}

WeftBinary *weft_binary_cache_add_mapping(WeftBinaryCache *cache, int32_t pid,
                                          const WeftMapping *mapping)
{
    if (!mapping->path || is_anonymous(mapping->path))
        return NULL;
    bool is_deleted = g_str_has_suffix(mapping->path, DELETED_SUFFIX);
    g_autofree char *path =
        g_strndup(mapping->path, strlen(mapping->path) - (is_deleted ? strlen(DELETED_SUFFIX) : 0));
    WeftFileRequest request = {pid, path, mapping->start, mapping->end, 0};
    if (is_deleted || !cache->is_live)
        request.inode = mapping->inode;
    g_autofree char *build_id = weft_build_id_to_hex(mapping->build_id, mapping->build_id_size);
    if (g_str_equal(path, "[vdso]") && mapping->start > UINT32_MAX && !request.inode) {
        WeftBinary *own = add_own_vdso(cache, &request);
        if (!*build_id || g_str_equal(build_id, own->build_id))
            return own;
    }
    if (!cache->is_live)
        return weft_binary_cache_add(cache, &request, build_id);
    if (*path == '[')
        return weft_binary_cache_add(cache, &(WeftFileRequest){.path = "[vsyscall]"}, "");
    if (!*build_id)
        return add_by_content(cache, &request);
    WeftBinary *binary = weft_binary_cache_add(cache, &request, build_id);
    if (lacks_file(binary))
        hold(cache, binary, weft_file_finder_open_binary(cache->finder, &request, build_id));
    return binary;
}
