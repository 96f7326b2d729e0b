#include "capture/stacks/backlog.h"

#include "capture/kernel/clock.h"
#include "capture/kernel/id_table.h"
#include "capture/kernel/procfs.h"
#include "symbols/python/interpreter.h"

#include <string.h>

/* The file is flushed once the jobs are done, so a recorder that is killed loses under a second. */
#define MAX_DELAY (700 * WEFT_CLOCK_MILLISECOND)
#define MAX_DELAYED_BYTES ((size_t)64 << 20)
/* By now most programs have started their threads, so a CPU that has been idle will stay so. */
#define MIN_DELAY (150 * WEFT_CLOCK_MILLISECOND)

/* Reading the symbols of this much code takes a tenth of a second, and the runtimes that have it
 * start their threads late. */
#define LARGE_CODE_BYTES (UINT64_C(12) << 20)

/* Where its data lies is noted for this many processes in a round, and for more that wait on a
 * futex, since a lock that they share would otherwise count as several. */
#define MAX_SAVED_MAPS 8
#define MAX_SAVED_MAPS_OF_WAITERS 64

void weft_backlog_init(WeftBacklog *backlog, WeftHelper *helper)
{
    *backlog = (WeftBacklog){
        .helper = helper, .jit_jobs = g_ptr_array_new(), .maps = weft_id_table_create(g_free)};
}

void weft_backlog_deinit(WeftBacklog *backlog)
{
    g_clear_pointer(&backlog->jit_jobs, g_ptr_array_unref);
    g_clear_pointer(&backlog->maps, g_hash_table_unref);
}

/* Shared memory that has been unmapped since may hold a lock, so its lines stay, at the end. */
static char *merge_maps(const char *current, const char *earlier)
{
    GString *text = g_string_new(current);
    g_auto(GStrv) lines = g_strsplit(earlier ? earlier : "", "\n", 0);
    for (char **line = lines; *line; line++) {
        if (strstr(*line, " rw-s ") && !strstr(current, *line))
            g_string_append_printf(text, "\n%s", *line);
    }
    return g_string_free(text, FALSE);
}

static void save_maps(WeftBacklog *backlog, const GPtrArray *jobs)
{
    g_autoptr(GHashTable) saved = weft_id_table_create(NULL);
    for (; backlog->seen_count < jobs->len; backlog->seen_count++) {
        const WeftUnwindJob *job = jobs->pdata[backlog->seen_count];
        const guint most =
            job->kind == WEFT_UNWIND_ADDRESS ? MAX_SAVED_MAPS_OF_WAITERS : MAX_SAVED_MAPS;
        if ((job->kind != WEFT_UNWIND_ADDRESS && job->kind != WEFT_UNWIND_STACK) ||
            g_hash_table_size(saved) >= most || weft_id_table_number(saved, job->pid))
            continue;
        weft_id_table_put_number(saved, job->pid, true);
        g_autofree char *text = weft_helper_read(backlog->helper, WEFT_HELPER_MAPS, job->pid);
        if (text && *text)
            weft_id_table_put(backlog->maps, job->pid,
                              merge_maps(text, weft_id_table_find(backlog->maps, job->pid)));
    }
}

/* A runtime may remove its map as it ends. */
static void hold_jit_maps(const GPtrArray *jobs)
{
    for (guint i = 0; i < jobs->len; i++) {
        WeftUnwindJob *job = jobs->pdata[i];
        if (job->jit.map < 0)
            job->jit.map = weft_files_open_jit_map(&job->jit);
    }
}

/* Python's callers come from readings on both sides of a sample, and the first few may all happen
 * to show the same one of several. */
static bool needs_full_delay(const WeftMapping *mapping)
{
    return mapping->is_executable && (mapping->end - mapping->start >= LARGE_CODE_BYTES ||
                                      weft_python_is_likely_path(mapping->path));
}

static void review_maps(WeftBacklog *backlog, const char *maps)
{
    g_autofree char *copy = g_strdup(maps);
    WeftMapping mapping;
    for (char *rest = copy; rest;)
        backlog->needs_full_delay |=
            weft_mapping_parse(strsep(&rest, "\n"), &mapping) && needs_full_delay(&mapping);
}

static void review_new_jobs(WeftBacklog *backlog, const GPtrArray *jobs)
{
    for (guint i = backlog->seen_count; i < jobs->len; i++) {
        WeftUnwindJob *job = jobs->pdata[i];
        if (job->kind == WEFT_UNWIND_JIT)
            g_ptr_array_add(backlog->jit_jobs, job);
        else if (job->kind == WEFT_UNWIND_MAP)
            backlog->needs_full_delay |= needs_full_delay(&job->map.mapping);
        else if (job->kind == WEFT_UNWIND_MAP_ALL)
            review_maps(backlog, job->maps);
    }
}

bool weft_backlog_holds(WeftBacklog *backlog, const GPtrArray *jobs, size_t size,
                        const WeftBacklogRound *round)
{
    if (backlog->is_over)
        return false;
    review_new_jobs(backlog, jobs);
    const int64_t delay =
        round->has_spare_cpu && !backlog->needs_full_delay ? MIN_DELAY : MAX_DELAY;
    backlog->is_over = round->elapsed >= delay || size >= MAX_DELAYED_BYTES;
    if (backlog->is_over)
        return false;
    save_maps(backlog, jobs);
    hold_jit_maps(backlog->jit_jobs);
    return true;
}
