#include "symbols/process/jit_map.h"

#include <unistd.h>

/* How often, in microseconds, a map is looked for while there is none, and is read for entries
 * that replace others. An address with no entry has an open map read at once. */
#define REFRESH_INTERVAL 20000
#define MAX_LINE_BYTES (64 << 10)

struct WeftJitMap {
    const WeftFileFinder *finder;
    int32_t pid;
    int fd;
    off_t position; /* after the last whole line */
    int64_t next_refresh;
    GTree *entries; /* of WeftSymbol, which never overlap */
    GStringChunk *names;
};

/* Spans that overlap compare as equal. */
static int compare_spans(gconstpointer left, gconstpointer right, gpointer data G_GNUC_UNUSED)
{
    const WeftAddressRange *a = left;
    const WeftAddressRange *b = right;
    return (a->start >= b->end) - (a->end <= b->start);
}

WeftJitMap *weft_jit_map_create(const WeftFileFinder *finder, int32_t pid)
{
    WeftJitMap *map = g_new(WeftJitMap, 1);
    *map = (WeftJitMap){
        .finder = finder,
        .pid = pid,
        .fd = -1,
        .entries = g_tree_new_full(compare_spans, NULL, g_free, NULL),
        .names = g_string_chunk_new(4096),
    };
    return map;
}

void weft_jit_map_destroy(WeftJitMap *map)
{
    if (map->fd >= 0)
        close(map->fd);
    g_tree_unref(map->entries);
    g_string_chunk_free(map->names);
    g_free(map);
}

/* A line is `START SIZE name`, the numbers in hex with or without 0x. */
static void add_line(WeftJitMap *map, char *line)
{
    char *size_text;
    char *name;
    uint64_t start = g_ascii_strtoull(line, &size_text, 16);
    uint64_t end = start + g_ascii_strtoull(size_text, &name, 16);
    if (end <= start || !g_ascii_isspace(*name) || !*g_strstrip(name))
        return;
    WeftSymbol entry = {{start, end}, g_string_chunk_insert_const(map->names, name), 0};
    while (g_tree_remove(map->entries, &entry))
        continue;
    WeftSymbol *kept = g_memdup2(&entry, sizeof entry);
    g_tree_insert(map->entries, kept, kept);
}

static void read_new_lines(WeftJitMap *map)
{
    g_autofree char *buffer = g_malloc(MAX_LINE_BYTES);
    for (ssize_t size; (size = pread(map->fd, buffer, MAX_LINE_BYTES, map->position)) > 0;) {
        char *last = memrchr(buffer, '\n', (size_t)size);
        if (!last && size < MAX_LINE_BYTES)
            return;
        map->position += last ? last + 1 - buffer : size;
        if (!last)
            continue;
        *last = '\0';
        for (char *rest = buffer; rest;)
            add_line(map, strsep(&rest, "\n"));
    }
}

const WeftSymbol *weft_jit_map_find(WeftJitMap *map, uint64_t address)
{
    WeftAddressRange wanted = {address, address + 1};
    int64_t now = g_get_monotonic_time();
    const WeftSymbol *entry = g_tree_lookup(map->entries, &wanted);
    if (now >= map->next_refresh) {
        map->next_refresh = now + REFRESH_INTERVAL;
        if (map->fd < 0)
            map->fd = weft_file_finder_open_jit_map(map->finder, map->pid);
    } else if (entry) {
        return entry;
    }
    if (map->fd >= 0)
        read_new_lines(map);
    return g_tree_lookup(map->entries, &wanted);
}
