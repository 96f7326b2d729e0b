#include "tests/unit/import/check.h"

#include "format/error.h"
#include "tests/support/run.h"

WeftTrace *check_load(GBytes *bytes)
{
    g_autoptr(GError) error = NULL;
    WeftTrace *trace = weft_trace_load_bytes(bytes, "input", NULL, &error);
    g_assert_no_error(error);
    return trace;
}

WeftTrace *check_load_text(const char *text)
{
    g_autoptr(GBytes) bytes = g_bytes_new(text, strlen(text));
    return check_load(bytes);
}

void check_refusal(GBytes *bytes, int code, const char *part)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(weft_trace_load_bytes(bytes, "input", NULL, &error));
    g_assert_error(error, WEFT_ERROR, code);
    assert_contains(error->message, part);
}

static void check_same_stack(const WeftStacks *stacks, uint32_t stack, const WeftStacks *others,
                             uint32_t other)
{
    while (weft_stack_has_frame(stack) && weft_stack_has_frame(other)) {
        g_assert_cmpstr(weft_stack_function(stacks, stack)->name, ==,
                        weft_stack_function(others, other)->name);
        stack = stacks->stacks[stack].caller;
        other = others->stacks[other].caller;
    }
    g_assert_cmpuint(stack, ==, other);
}

static uint64_t lock_address(const WeftTrace *trace, const WeftWait *wait)
{
    return wait->lock == WEFT_NONE ? 0 : trace->locks[wait->lock].address;
}

static void check_same_waits(const WeftTrace *trace, const WeftTrace *expected, uint32_t thread,
                             bool compares_wakers)
{
    g_assert_cmpuint(trace->threads[thread].wait_count, ==, expected->threads[thread].wait_count);
    for (uint32_t i = 0; i < trace->threads[thread].wait_count; i++) {
        const WeftWait *wait = &trace->threads[thread].waits[i];
        const WeftWait *other = &expected->threads[thread].waits[i];
        g_assert_cmphex(lock_address(trace, wait), ==, lock_address(expected, other));
        check_same_stack(&trace->stacks, wait->stack, &expected->stacks, other->stack);
        if (!compares_wakers)
            continue;
        g_assert_cmpuint(wait->waker_kind, ==, other->waker_kind);
        g_assert_cmpuint(wait->waker, ==, other->waker);
        g_assert_cmpuint(trace->threads[thread].track.reason[wait->interval], ==,
                         expected->threads[thread].track.reason[other->interval]);
        check_same_stack(&trace->stacks, wait->waker_stack, &expected->stacks, other->waker_stack);
    }
}

void check_same(const WeftTrace *trace, const WeftTrace *expected, int64_t tolerance,
                bool compares_wakers)
{
    g_assert_cmpuint(trace->cpu_count, ==, expected->cpu_count);
    g_assert_cmpuint(trace->counters.switches, ==, expected->counters.switches);
    g_assert_cmpuint(trace->counters.wakeups, ==, expected->counters.wakeups);
    g_assert_cmpuint(trace->counters.lost_events, ==, expected->counters.lost_events);
    g_assert_cmpuint(trace->thread_count, ==, expected->thread_count);
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        const WeftThread *thread = &trace->threads[i];
        const WeftThread *other = &expected->threads[i];
        g_assert_cmpint(thread->tid, ==, other->tid);
        g_assert_cmpstr(thread->name, ==, other->name);
        g_assert_cmpint(thread->has_ended, ==, other->has_ended);
        assert_same_bytes(thread->track.state, thread->track.count, other->track.state,
                          other->track.count);
        for (uint32_t k = 0; k <= thread->track.count; k++)
            g_assert_cmpint(
                ABS(weft_track_time(&thread->track, k) - weft_track_time(&other->track, k)), <=,
                tolerance);
        check_same_waits(trace, expected, i, compares_wakers);
    }
}

bool check_has_warning(const WeftTrace *trace, const char *part)
{
    for (guint i = 0; i < trace->warnings->len; i++)
        if (strstr(trace->warnings->pdata[i], part))
            return true;
    return false;
}

const WeftThread *check_thread(const WeftTrace *trace, int32_t tid)
{
    for (uint32_t i = trace->thread_count; i-- > 0;)
        if (trace->threads[i].tid == tid)
            return &trace->threads[i];
    g_error("no thread %d", tid);
}

int64_t check_time_in(const WeftThread *thread, WeftState state)
{
    WeftShares shares;
    weft_track_shares(&thread->track, weft_thread_life(thread), &shares);
    return shares.state[state];
}
