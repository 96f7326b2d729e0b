#include "symbols/jit/map.h"

#include "symbols/jit/readers.h"

#include <sys/stat.h>
#include <unistd.h>

/* How often, in microseconds, a map is looked for while there is none, and is read for entries
 * that replace others. An address with no entry has an open map read at once. */
#define REFRESH_INTERVAL 20000

struct WeftJitMap {
    WeftFileFinder *finder;
    int32_t pid;
    int64_t next_refresh;
    WeftJitFile found;
    WeftJitFile announced;
    WeftJitTable table;
};

static void close_file(WeftJitFile *file)
{
    if (file->fd >= 0)
        close(file->fd);
    g_clear_pointer(&file->methods, g_ptr_array_unref);
    *file = (WeftJitFile){.fd = -1};
}

static void replace_file(WeftJitFile *file, int fd)
{
    if (fd < 0)
        return;
    close_file(file);
    *file = (WeftJitFile){.fd = fd, .methods = g_ptr_array_new()};
}

WeftJitMap *weft_jit_map_create(WeftFileFinder *finder, int32_t pid)
{
    WeftJitMap *map = g_new(WeftJitMap, 1);
    *map = (WeftJitMap){.finder = finder, .pid = pid, .found.fd = -1, .announced.fd = -1};
    weft_jit_table_init(&map->table);
    return map;
}

void weft_jit_map_destroy(WeftJitMap *map)
{
    close_file(&map->found);
    close_file(&map->announced);
    weft_jit_table_deinit(&map->table);
    g_free(map);
}

void weft_jit_map_add_file(WeftJitMap *map, int fd)
{
    replace_file(&map->announced, fd);
}

static void read_file(WeftJitFile *file, WeftJitTable *table)
{
    struct stat status;
    if (file->fd < 0 || fstat(file->fd, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_size <= file->position)
        return;
    if (weft_jitdump_recognise(file->fd))
        weft_jitdump_read(file, table);
    else
        weft_perf_map_read(file, table);
}

static void read_files(WeftJitMap *map)
{
    read_file(&map->found, &map->table);
    read_file(&map->announced, &map->table);
}

void weft_jit_map_refresh(WeftJitMap *map)
{
    if (map->found.fd < 0 && map->finder)
        replace_file(&map->found, weft_file_finder_open_jit_map(map->finder, map->pid));
    read_files(map);
    map->next_refresh = g_get_monotonic_time() + REFRESH_INTERVAL;
}

const WeftJitCode *weft_jit_map_find(WeftJitMap *map, uint64_t address)
{
    if (g_get_monotonic_time() >= map->next_refresh)
        weft_jit_map_refresh(map);
    const WeftJitCode *code = weft_jit_table_find(&map->table, address);
    if (code)
        return code;
    read_files(map);
    return weft_jit_table_find(&map->table, address);
}

GArray *weft_jit_map_frames(const WeftJitMap *map, const WeftJitCode *code, uint64_t address)
{
    return weft_jit_table_frames(&map->table, code, address);
}
