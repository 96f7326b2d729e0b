/* Says which variables lie on a cache line, and which thread touches which of their bytes. */
#include "analysis/diagnose/run/cache_line_table.h"
#include "analysis/query/tally.h"

#include <inttypes.h>
#include <string.h>

#define MAX_THREADS_SHOWN 4

static const Line *line_at(const WeftCacheLines *lines, uint32_t line)
{
    return &g_array_index(lines->lines.rows, Line, line);
}

static const WeftAddressRecord *place_of(const WeftCacheLines *lines, const Line *line,
                                         uint64_t offset)
{
    return weft_trace_find_address(lines->trace, (uint32_t)line->process, line->address + offset);
}

char *weft_cache_line_name(const WeftCacheLines *lines, uint32_t line)
{
    const Line *row = line_at(lines, line);
    WeftTally tally;
    weft_tally_init(&tally);
    for (uint32_t i = row->accesses.first; i < row->accesses.end; i++) {
        const Access *access = &g_array_index(lines->accesses, Access, i);
        weft_tally_add(&tally, access->sample->access_address % WEFT_LINE_SIZE,
                       access_is_write(access), 1);
    }
    g_autoptr(GArray) offsets = weft_tally_finish(&tally);
    WeftRegion region = WEFT_REGION_UNKNOWN;
    for (guint i = 0; i < offsets->len; i++) {
        const WeftAddressRecord *place =
            place_of(lines, row, g_array_index(offsets, WeftShare, i).index);
        if (place && *place->symbol)
            return g_strdup(place->symbol);
        region = place ? (WeftRegion)place->region : region;
    }
    static const char *const regions[] = {
        [WEFT_REGION_UNKNOWN] = "memory",       [WEFT_REGION_GLOBAL] = "a global",
        [WEFT_REGION_HEAP] = "heap memory",     [WEFT_REGION_STACK] = "stack memory",
        [WEFT_REGION_SHARED] = "shared memory",
    };
    return g_strdup_printf("%s at 0x%" PRIx64, regions[region], row->address);
}

static void describe_thread(const WeftCacheLines *lines, const Line *line, uint32_t thread,
                            GString *text)
{
    bool is_writer = false;
    for (uint32_t i = line->accesses.first; i < line->accesses.end; i++) {
        const Access *access = &g_array_index(lines->accesses, Access, i);
        is_writer |= access->thread == thread && access_is_write(access);
    }
    uint64_t first = WEFT_LINE_SIZE;
    uint64_t last = 0;
    for (uint32_t i = line->accesses.first; i < line->accesses.end; i++) {
        const Access *access = &g_array_index(lines->accesses, Access, i);
        const uint64_t offset = access->sample->access_address % WEFT_LINE_SIZE;
        if (access->thread == thread && access_is_write(access) == is_writer) {
            first = MIN(first, offset);
            last = MAX(last, offset + MAX(access->sample->access_size, 1) - 1);
        }
    }
    const WeftAddressRecord *place = place_of(lines, line, first);
    const bool has_symbol = place && *place->symbol;
    const uint64_t start = has_symbol ? place->offset : first;
    g_string_append_printf(text, "thread %d %s bytes %" PRIu64 "-%" PRIu64 " of %s",
                           lines->trace->threads[thread].tid, is_writer ? "writes" : "reads", start,
                           start + last - first, has_symbol ? place->symbol : "the line");
}

char *weft_cache_line_describe(const WeftCacheLines *lines, uint32_t line)
{
    const Line *row = line_at(lines, line);
    WeftTally tally;
    weft_tally_init(&tally);
    for (uint32_t i = row->accesses.first; i < row->accesses.end; i++)
        weft_tally_add(&tally, g_array_index(lines->accesses, Access, i).thread, 0, 1);
    g_autoptr(GArray) threads = weft_tally_finish(&tally);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < MIN(threads->len, MAX_THREADS_SHOWN); i++) {
        g_string_append(text, i ? ", " : "");
        describe_thread(lines, row, g_array_index(threads, WeftShare, i).index, text);
    }
    if (threads->len > MAX_THREADS_SHOWN)
        g_string_append_printf(text, ", and %u more", threads->len - MAX_THREADS_SHOWN);
    return g_string_free(text, FALSE);
}
