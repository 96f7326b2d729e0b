#include "analysis/diagnose/run/objects.h"

#include "analysis/query/profile/units.h"

/* An object is named if it has at least one part in this many of the waiting. */
#define SMALLEST_PART 3

typedef struct {
    WeftRowSet objects; /* WeftMainObject, by name */
    WeftMainObject main;
} Sums;

static void sums_init(Sums *sums)
{
    sums->main = (WeftMainObject){0};
    weft_row_set_init(&sums->objects, sizeof(WeftMainObject), sizeof(const char *));
}

static void add_wait(Sums *sums, const WeftThread *thread, const WeftWait *wait, WeftRange range)
{
    const int64_t time = weft_range_length(
        weft_range_intersect(weft_track_interval(&thread->track, wait->interval), range));
    const char *name = weft_wait_object(thread, wait);
    sums->main.total += time;
    if (!name)
        return;
    WeftMainObject *object = weft_row_set_get(&sums->objects, &(WeftMainObject){.name = name});
    object->time += time;
    if (object->time > sums->main.time)
        sums->main = (WeftMainObject){name, object->time, sums->main.total};
}

static WeftMainObject sums_finish(Sums *sums)
{
    weft_row_set_deinit(&sums->objects);
    return sums->main.time >= sums->main.total / SMALLEST_PART ? sums->main : (WeftMainObject){0};
}

WeftMainObject weft_main_object_of_holders(const WeftTrace *trace, const WeftLockUse *use,
                                           WeftReason reason)
{
    Sums sums;
    sums_init(&sums);
    const bool has_any = reason != WEFT_REASON_NONE && use->holder_states.reason[reason] > 0;
    for (guint i = 0; has_any && i < use->holds->len; i++) {
        const WeftHold *hold = &g_array_index(use->holds, WeftHold, i);
        const WeftThread *holder = &trace->threads[hold->wait->waker];
        const WeftSlice waits = weft_thread_waits(holder, hold->range);
        for (uint32_t k = waits.first; k < waits.end; k++) {
            if (holder->track.reason[holder->waits[k].interval] == reason)
                add_wait(&sums, holder, &holder->waits[k], hold->range);
        }
    }
    return sums_finish(&sums);
}

WeftMainObject weft_main_object_of_function(const WeftScope *scope, uint32_t function,
                                            WeftReason reason)
{
    Sums sums;
    sums_init(&sums);
    for (uint32_t i = 0; i < scope->thread_count; i++) {
        const WeftThread *thread = &scope->trace->threads[scope->threads[i]];
        const WeftSlice waits = weft_thread_waits(thread, scope->range);
        for (uint32_t k = waits.first; k < waits.end; k++) {
            const WeftWait *wait = &thread->waits[k];
            if (thread->track.reason[wait->interval] == reason &&
                weft_stack_blamed_function(&scope->trace->stacks, wait->stack) == function)
                add_wait(&sums, thread, wait, scope->range);
        }
    }
    return sums_finish(&sums);
}

char *weft_main_object_describe(WeftMainObject object)
{
    if (!object.name)
        return g_strdup("");
    return object.time == object.total
               ? g_strconcat(", on ", object.name, NULL)
               : g_strdup_printf(", %s of it on %s",
                                 weft_format_whole_percent(object.time, object.total).text,
                                 object.name);
}
