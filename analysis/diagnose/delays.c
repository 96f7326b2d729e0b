#include "analysis/diagnose/delays.h"

#include <string.h>

/* A thread's stretch of work between two waits. The last one asked about is kept. */
typedef struct {
    WeftSlice intervals;
    int64_t delay;
    uint32_t intruder;
} Phase;

struct WeftDelays {
    const WeftScope *scope;
    Phase *phases; /* by thread */
};

WeftDelays *weft_delays_create(const WeftScope *scope)
{
    WeftDelays *delays = g_new0(WeftDelays, 1);
    delays->scope = scope;
    delays->phases = g_new0(Phase, scope->trace->thread_count);
    return delays;
}

void weft_delays_destroy(WeftDelays *delays)
{
    g_free(delays->phases);
    g_free(delays);
}

static bool continues_phase(const WeftTrack *track, uint32_t index)
{
    return !weft_state_is_blocked(track->state[index]) ||
           weft_reason_is_lock(track->reason[index]) ||
           track->reason[index] == WEFT_REASON_PAGE_FAULT;
}

static void add_intruders(const WeftScope *scope, const WeftCpuTrack *cpu, WeftRange queued,
                          WeftTally *tally)
{
    const WeftSlice slice = weft_cpu_track_slice(cpu, queued);
    for (uint32_t i = slice.first; i < slice.end; i++) {
        const WeftRange run = {cpu->start[i], cpu->start[i + 1]};
        if (cpu->thread[i] < WEFT_CPU_IDLE && !scope->has_thread[cpu->thread[i]])
            weft_tally_add(tally, cpu->thread[i],
                           weft_range_length(weft_range_intersect(run, queued)), 1);
    }
}

static Phase measure_phase(const WeftScope *scope, const WeftTrack *track, uint32_t interval)
{
    Phase phase = {{interval, interval + 1}, 0, WEFT_NONE};
    while (phase.intervals.first > 0 && continues_phase(track, phase.intervals.first - 1))
        phase.intervals.first--;
    while (phase.intervals.end < track->count && continues_phase(track, phase.intervals.end))
        phase.intervals.end++;

    WeftTally tally;
    weft_tally_init(&tally);
    for (uint32_t i = phase.intervals.first; i < phase.intervals.end; i++) {
        if (weft_state_is_runnable(track->state[i]) && track->detail[i] < scope->trace->cpu_count)
            add_intruders(scope, &scope->trace->cpus[track->detail[i]].track,
                          weft_track_interval(track, i), &tally);
    }
    g_autoptr(GArray) intruders = weft_tally_finish(&tally);
    for (guint i = 0; i < intruders->len; i++)
        phase.delay += g_array_index(intruders, WeftShare, i).time;
    phase.intruder = weft_shares_top(intruders, WEFT_NONE);
    return phase;
}

uint32_t weft_delays_find_intruder(WeftDelays *delays, uint32_t thread, uint32_t interval,
                                   int64_t time)
{
    const WeftTrack *track = &delays->scope->trace->threads[thread].track;
    Phase *phase = &delays->phases[thread];
    if (interval < phase->intervals.first || interval >= phase->intervals.end)
        *phase = measure_phase(delays->scope, track, interval);
    return track->start[phase->intervals.end] - time <= phase->delay ? phase->intruder : WEFT_NONE;
}

bool weft_thread_is_recorder(const WeftTrace *trace, uint32_t thread)
{
    const uint32_t process = trace->threads[thread].process;
    const char *name = trace->processes[process].name;
    if (strcmp(name, "weft") == 0 || g_str_has_prefix(name, "weft-"))
        return true;
    /* Scrubbing takes its name, but it is still the parent of the command that it ran. */
    if (!(trace->flags & WEFT_SESSION_SCRUBBED) || trace->end.exit_status < 0)
        return false;
    uint32_t first = 0;
    while (first + 1 < trace->thread_count && !trace->is_target[first])
        first++;
    return trace->processes[trace->threads[first].process].parent == process;
}
