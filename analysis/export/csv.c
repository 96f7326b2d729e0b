/* Tables for spreadsheets and scripts. Times are nanoseconds, and instants count from the start. */
#include "analysis/export/formats.h"

#include "analysis/export/report/places.h"
#include "analysis/export/report/sections/summary.h"
#include "analysis/query/locks.h"
#include "analysis/query/profile/flat.h"
#include "analysis/query/system/totals.h"

#include <inttypes.h>
#include <string.h>

void weft_export_put_csv_text(const char *text, FILE *out)
{
    fputc('"', out);
    /* A spreadsheet would run text that starts like a formula, even in quotes. */
    const char first = text[strspn(text, " ")];
    if (first && strchr("=+-@", first))
        fputc('\'', out);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', out);
        fputc(*text, out);
    }
    fputc('"', out);
}

/* Every field but a row's first is preceded by its comma. */
static void put_text(const char *text, FILE *out)
{
    fputc(',', out);
    weft_export_put_csv_text(text, out);
}

static void put_number_if(bool is_known, int64_t value, FILE *out)
{
    fputc(',', out);
    if (is_known)
        fprintf(out, "%" PRId64, value);
}

static void put_number(int64_t value, FILE *out)
{
    put_number_if(true, value, out);
}

static void start_thread_row(const WeftTrace *trace, const WeftThread *thread, FILE *out)
{
    const int32_t pid = trace->processes[thread->process].pid;
    fprintf(out, "%d", thread->tid);
    put_number_if(pid > 0, pid, out);
    put_text(thread->name, out);
}

static void put_priority(WeftLevel level, WeftPolicy policy, FILE *out)
{
    const char *name = weft_policy_name(policy ? policy : weft_level_policy(level));
    fprintf(out, ",%s", name ? name : "");
    put_number_if(name != NULL, weft_level_number(level), out);
}

static bool is_blocking(WeftReason reason)
{
    return reason != WEFT_REASON_NONE && reason != WEFT_REASON_THROTTLED;
}

static bool write_threads(const WeftExport *request, FILE *out, G_GNUC_UNUSED GError **error)
{
    const WeftScope *scope = request->scope;
    fputs("tid,pid,name,samples,lifetime_ns,running_ns,runnable_ns,blocked_ns,unknown_ns", out);
    for (WeftReason reason = 0; reason < WEFT_REASON_COUNT; reason++)
        if (is_blocking(reason))
            fprintf(out, ",blocked_%s_ns", weft_reason_name(reason));
    fputs(",policy,priority\n", out);

    g_autoptr(GArray) threads = weft_summary_threads(scope);
    for (guint i = 0; i < threads->len; i++) {
        const WeftThread *thread = &scope->trace->threads[g_array_index(threads, uint32_t, i)];
        const WeftSlice samples = weft_thread_samples(thread, scope->range);
        WeftShares shares;
        weft_track_shares(&thread->track, scope->range, &shares);
        start_thread_row(scope->trace, thread, out);
        put_number(samples.end - samples.first, out);
        put_number(weft_shares_total(&shares), out);
        put_number(shares.state[WEFT_STATE_RUNNING], out);
        put_number(weft_shares_runnable(&shares), out);
        put_number(weft_shares_blocked(&shares), out);
        put_number(shares.state[WEFT_STATE_UNKNOWN], out);
        for (WeftReason reason = 0; reason < WEFT_REASON_COUNT; reason++)
            if (is_blocking(reason))
                put_number(shares.reason[reason], out);
        const WeftPriority usual = weft_priorities_usual(
            &thread->priorities, weft_range_intersect(scope->range, weft_thread_life(thread)));
        put_priority(usual.own_level, usual.policy, out);
        fputc('\n', out);
    }
    return true;
}

static void put_wait(const WeftTrace *trace, const WeftWait *wait, FILE *out)
{
    const char *lock = wait->lock == WEFT_NONE ? NULL : trace->locks[wait->lock].name;
    const uint32_t place = weft_stack_blamed_part(&trace->stacks, wait->stack);
    const bool is_by_thread = wait->waker_kind == WEFT_WAKER_THREAD && wait->waker != WEFT_NONE;
    put_text(lock ? lock : "", out);
    put_text(weft_stack_has_frame(place) ? weft_stack_function(&trace->stacks, place)->name : "",
             out);
    fprintf(out, ",%s",
            wait->waker_kind == WEFT_WAKER_NONE ? "" : weft_waker_kind_name(wait->waker_kind));
    put_number_if(is_by_thread, is_by_thread ? trace->threads[wait->waker].tid : 0, out);
    put_text(trace->stacks.stacks[wait->stack].via
                 ? weft_stack_via_name(&trace->stacks, wait->stack)
                 : "",
             out);
}

static void put_interval(const WeftScope *scope, const WeftThread *thread, uint32_t interval,
                         FILE *out)
{
    const WeftTrack *track = &thread->track;
    const WeftRange span = weft_range_intersect(weft_track_interval(track, interval), scope->range);
    const WeftState state = track->state[interval];
    const WeftReason reason = track->reason[interval];
    start_thread_row(scope->trace, thread, out);
    put_number(span.from - scope->trace->range.from, out);
    put_number(weft_range_length(span), out);
    fprintf(out, ",%s,%s", weft_state_name(state), reason ? weft_reason_name(reason) : "");
    put_number_if(state == WEFT_STATE_RUNNING, track->detail[interval], out);
    if (weft_state_is_blocked(state)) {
        const WeftWait *wait = weft_thread_wait(thread, interval);
        put_wait(scope->trace, wait, out);
        put_text(weft_wait_object(thread, wait) ? weft_wait_object(thread, wait) : "", out);
    } else {
        fputs(",,,,,,", out);
    }
    const WeftPriority priority = weft_priorities_at(&thread->priorities, span.from);
    put_priority(priority.level,
                 weft_priority_is_boosted(priority) ? WEFT_POLICY_UNKNOWN : priority.policy, out);
    fputc('\n', out);
}

static bool write_intervals(const WeftExport *request, FILE *out, GError **error)
{
    const WeftScope *scope = request->scope;
    if (!weft_export_require_switches(request, error))
        return false;
    fputs("tid,pid,name,start_ns,duration_ns,state,reason,cpu,lock,function,waker,waker_tid,via,"
          "object,policy,priority\n",
          out);
    for (uint32_t i = 0; i < scope->thread_count; i++) {
        const WeftThread *thread = &scope->trace->threads[scope->threads[i]];
        const WeftSlice slice = weft_track_slice(&thread->track, scope->range);
        for (uint32_t interval = slice.first; interval < slice.end; interval++)
            put_interval(scope, thread, interval, out);
    }
    return true;
}

static bool write_functions(const WeftExport *request, FILE *out, GError **error)
{
    g_autoptr(WeftProfile) profile = weft_export_create_profile(request, error);
    if (!profile)
        return false;
    fputs("self_samples,total_samples,self_ns,total_ns,name,module\n", out);
    g_autoptr(GArray) rows = weft_flat_functions(profile);
    for (guint i = 0; i < rows->len; i++) {
        const WeftFlatRow *row = &g_array_index(rows, WeftFlatRow, i);
        fprintf(out, "%" PRIu64 ",%" PRIu64, row->self.samples, row->total.samples);
        put_number_if(profile->is_timed, row->self.time, out);
        put_number_if(profile->is_timed, row->total.time, out);
        put_text(weft_profile_function_name(profile->stacks, row->id), out);
        put_text(weft_profile_module_name(profile->stacks, row->id), out);
        fputc('\n', out);
    }
    return true;
}

static void put_top_place(const WeftTrace *trace, const GArray *shares, FILE *out)
{
    const uint32_t stack = weft_shares_top(shares, WEFT_STACK_NONE);
    g_autofree char *place = weft_place_stack(&trace->stacks, stack);
    put_text(weft_stack_has_frame(stack) ? place : "", out);
}

static bool write_locks(const WeftExport *request, FILE *out, GError **error)
{
    const WeftTrace *trace = request->scope->trace;
    if (!weft_export_require_switches(request, error))
        return false;
    fputs("kind,lock,waits,wait_ns,median_ns,worst_ns,most_waiters,waiter,holder\n", out);
    g_autoptr(GArray) uses = weft_scope_locks(request->scope, WEFT_LOCKS_HELD);
    for (guint i = 0; i < uses->len; i++) {
        const WeftLockUse *use = &g_array_index(uses, WeftLockUse, i);
        g_autofree char *label = weft_lock_label(&trace->locks[use->lock]);
        fputs(weft_reason_name(trace->locks[use->lock].kind), out);
        put_text(label, out);
        put_number((int64_t)use->waits.count, out);
        put_number(use->waits.total, out);
        put_number(use->waits.median, out);
        put_number(use->waits.worst, out);
        put_number(use->most_waiters, out);
        put_top_place(trace, use->waiter_stacks, out);
        put_top_place(trace, use->holder_stacks, out);
        fputc('\n', out);
    }
    return true;
}

static void put_tid(const WeftTrace *trace, uint32_t thread, FILE *out)
{
    put_number_if(thread != WEFT_NONE, thread == WEFT_NONE ? 0 : trace->threads[thread].tid, out);
}

static void put_series_row(const WeftScope *scope, const WeftSeries *series, uint32_t row,
                           FILE *out)
{
    const WeftSeriesType *type = weft_series_type(series->kind);
    const WeftSeriesSpan span = weft_series_row(series, row, scope->range);
    if (span.range.to < span.range.from)
        return;
    fputs(type->name, out);
    put_number_if(type->owner == WEFT_OWNER_CPU, series->owner, out);
    put_text(series->device, out);
    put_text(span.name, out);
    put_number(span.range.from - scope->trace->range.from, out);
    put_number(weft_range_length(span.range), out);
    put_number_if(series->has_queue, span.range.from - span.queued, out);
    put_number_if((series->points || type->unit) && span.value != WEFT_VALUE_UNKNOWN, span.value,
                  out);
    put_tid(scope->trace, type->owner == WEFT_OWNER_THREAD ? series->owner : span.thread, out);
    put_tid(scope->trace, span.waiter, out);
    fputc('\n', out);
}

static bool write_tracks(const WeftExport *request, FILE *out, G_GNUC_UNUSED GError **error)
{
    const WeftScope *scope = request->scope;
    fputs("kind,cpu,device,name,start_ns,duration_ns,queued_ns,value,tid,waiter_tid\n", out);
    g_autoptr(GPtrArray) all = weft_scope_series(scope);
    for (guint i = 0; i < all->len; i++) {
        const WeftSlice slice = weft_series_slice(all->pdata[i], scope->range);
        for (uint32_t row = slice.first; row < slice.end; row++)
            put_series_row(scope, all->pdata[i], row, out);
    }
    return true;
}

bool weft_export_csv(const WeftExport *request, FILE *out, GError **error)
{
    static WeftExportWriter *const writers[] = {
        [WEFT_CSV_THREADS] = write_threads,     [WEFT_CSV_INTERVALS] = write_intervals,
        [WEFT_CSV_FUNCTIONS] = write_functions, [WEFT_CSV_LOCKS] = write_locks,
        [WEFT_CSV_TRACKS] = write_tracks,
    };
    return writers[request->view](request, out, error);
}
