#include "symbols/process/kernel_cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* It lies in memory, so it reaches no backup or container image, and goes with the boot. */
#define CACHE_PATH "%s/dev/shm/weft-kernel-symbols-%u"

/* The key; the base, end and head size; an Entry for each symbol; and their names. */
#define CACHE_TYPE "(sttta(tuu)ay)"
#define CACHE_FORMAT "(&sttt@a(tuu)@ay)"

/* The first lines show whether the kernel hides its addresses from this process. */
#define COMPARED_BYTES 1024

typedef struct {
    uint64_t start;
    uint32_t size;
    uint32_t name; /* its offset */
} Entry;

/* A module's folder gets a new inode each time that it is loaded. */
static bool add_modules(GChecksum *key, const char *root)
{
    g_autofree char *path = g_build_filename(root, "sys/module", NULL);
    DIR *modules = opendir(path);
    if (!modules)
        return false;
    for (const struct dirent *entry; (entry = readdir(modules));) {
        g_checksum_update(key, (const guchar *)entry->d_name, -1);
        g_checksum_update(key, (const guchar *)&entry->d_ino, sizeof entry->d_ino);
    }
    return closedir(modules) == 0;
}

/* What the symbols depend on; NULL if some of that is not known. */
static char *make_key(const char *root, int kallsyms)
{
    g_autofree char *path = g_build_filename(root, "proc/sys/kernel/random/boot_id", NULL);
    g_autofree char *boot = NULL;
    g_autoptr(GChecksum) key = g_checksum_new(G_CHECKSUM_SHA256);
    guchar start[COMPARED_BYTES];
    const ssize_t size = pread(kallsyms, start, sizeof start, 0);
    if (size <= 0 || !g_file_get_contents(path, &boot, NULL, NULL) || !add_modules(key, root))
        return NULL;
    g_checksum_update(key, (const guchar *)CACHE_TYPE, -1);
    g_checksum_update(key, (const guchar *)boot, -1);
    g_checksum_update(key, start, size);
    return g_strdup(g_checksum_get_string(key));
}

/* Anybody may create files in that folder. */
static GVariant *map_if_private(const char *path)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return NULL;
    struct stat status;
    const bool is_private = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
                            status.st_uid == geteuid() && !(status.st_mode & (S_IRWXG | S_IRWXO));
    g_autoptr(GMappedFile) file = is_private ? g_mapped_file_new_from_fd(fd, FALSE, NULL) : NULL;
    close(fd);
    if (!file)
        return NULL;
    g_autoptr(GBytes) bytes = g_mapped_file_get_bytes(file);
    return g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(CACHE_TYPE), bytes, FALSE));
}

static WeftKernelSymbols *load(const char *path, const char *wanted_key)
{
    g_autoptr(GVariant) cache = map_if_private(path);
    if (!cache)
        return NULL;
    WeftKernelSymbols *kernel = weft_kernel_symbols_create();
    g_autoptr(GVariant) entry_array = NULL;
    const char *key;
    g_variant_get(cache, CACHE_FORMAT, &key, &kernel->base, &kernel->end, &kernel->head_size,
                  &entry_array, &kernel->cached_names);
    gsize count, size;
    const Entry *entries = g_variant_get_fixed_array(entry_array, &count, sizeof *entries);
    const char *names = g_variant_get_fixed_array(kernel->cached_names, &size, 1);
    bool is_good = g_str_equal(key, wanted_key) && count > 0 && size > 0 && !names[size - 1];
    g_array_set_size(kernel->symbols, is_good ? (guint)count : 0);
    for (gsize i = 0; is_good && i < count; i++) {
        const Entry *entry = &entries[i];
        is_good = entry->name < size && (i == 0 || entry->start > entry[-1].start);
        g_array_index(kernel->symbols, WeftSymbol, i) = (WeftSymbol){
            {entry->start, entry->start + entry->size}, is_good ? names + entry->name : "", 0};
    }
    if (!is_good)
        g_clear_pointer(&kernel, weft_kernel_symbols_destroy);
    return kernel;
}

/* BPF programs, trampolines and probes come and go while the key stays the same. */
static bool is_transient(const char *owner)
{
    return g_str_equal(owner, "[bpf]") || g_str_has_prefix(owner, "[__builtin__");
}

static void save(const WeftKernelSymbols *kernel, const char *path, const char *key)
{
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    g_autoptr(GString) names = g_string_new(NULL);
    const WeftSymbol *all = (const WeftSymbol *)kernel->symbols->data;
    for (guint i = 0; i < kernel->symbols->len; i++) {
        const char *owner = weft_kernel_symbol_owner(&all[i]);
        const WeftAddressRange span = all[i].span;
        if (is_transient(owner) || span.start == span.end)
            continue;
        /* Transient code may yet be put behind a module's last function, whose end is not known. */
        const bool has_end = (span.start >= kernel->base && span.start < kernel->end) ||
                             (i + 1 < kernel->symbols->len && all[i + 1].span.start == span.end &&
                              g_str_equal(owner, weft_kernel_symbol_owner(&all[i + 1])));
        const Entry entry = {span.start, has_end ? (uint32_t)(span.end - span.start) : 1,
                             (uint32_t)names->len};
        g_array_append_val(entries, entry);
        g_string_append_len(names, all[i].name, (gssize)strlen(all[i].name) + 1);
    }
    g_autoptr(GVariant) cache = g_variant_ref_sink(
        g_variant_new(CACHE_FORMAT, key, kernel->base, kernel->end, kernel->head_size,
                      g_variant_new_fixed_array(G_VARIANT_TYPE("(tuu)"), entries->data,
                                                entries->len, sizeof(Entry)),
                      g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, names->str, names->len, 1)));
    /* g_file_set_contents() would copy the mode of a file that somebody else has put there. */
    g_autofree char *draft = g_strconcat(path, ".XXXXXX", NULL);
    const int fd = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, 0600);
    if (fd < 0)
        return;
    const gsize size = g_variant_get_size(cache);
    if (write(fd, g_variant_get_data(cache), size) != (ssize_t)size || rename(draft, path) != 0)
        unlink(draft);
    close(fd);
}

WeftKernelSymbols *weft_kernel_cache_read(const char *root)
{
    g_autofree char *source = g_build_filename(root, "proc/kallsyms", NULL);
    const int fd = open(source, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    g_autofree char *path = g_strdup_printf(CACHE_PATH, root, geteuid());
    g_autofree char *key = make_key(root, fd);
    WeftKernelSymbols *kernel = key ? load(path, key) : NULL;
    if (kernel) {
        kernel->rest_fd = fd;
        return kernel;
    }
    kernel = weft_kernel_symbols_read(fd);
    close(fd);
    if (kernel && key)
        save(kernel, path, key);
    return kernel;
}
