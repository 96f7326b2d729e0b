#include "analysis/query/scope.h"

#include "analysis/model/text.h"
#include "format/error.h"

#include <math.h>
#include <string.h>

static void list_threads(WeftScope *scope)
{
    scope->thread_count = 0;
    for (uint32_t i = 0; i < scope->trace->thread_count; i++) {
        if (scope->has_thread[i])
            scope->threads[scope->thread_count++] = i;
    }
}

static void take_threads(WeftScope *scope, const bool *has_thread)
{
    for (uint32_t i = 0; i < scope->trace->thread_count; i++)
        scope->has_thread[i] = has_thread[i];
    list_threads(scope);
}

WeftScope *weft_scope_create(const WeftTrace *trace)
{
    WeftScope *scope = g_new0(WeftScope, 1);
    scope->trace = trace;
    scope->range = trace->range;
    scope->threads = g_new(uint32_t, trace->thread_count + 1);
    scope->has_thread = g_new0(bool, trace->thread_count + 1);
    take_threads(scope, trace->is_target);
    return scope;
}

WeftScope *weft_scope_copy(const WeftScope *scope)
{
    WeftScope *copy = weft_scope_create(scope->trace);
    copy->range = scope->range;
    take_threads(copy, scope->has_thread);
    return copy;
}

void weft_scope_destroy(WeftScope *scope)
{
    g_free(scope->threads);
    g_free(scope->has_thread);
    g_free(scope);
}

void weft_scope_set_threads(WeftScope *scope, const uint32_t *threads, uint32_t count)
{
    memset(scope->has_thread, 0, scope->trace->thread_count * sizeof(bool));
    for (uint32_t i = 0; i < count; i++)
        scope->has_thread[threads[i]] = true;
    list_threads(scope);
}

static void take_processes(WeftScope *scope, bool *has_process)
{
    const WeftTrace *trace = scope->trace;
    weft_trace_add_descendants(trace, has_process);
    for (uint32_t i = 0; i < trace->thread_count; i++)
        scope->has_thread[i] = has_process[trace->threads[i].process];
    list_threads(scope);
}

void weft_scope_set_process(WeftScope *scope, uint32_t process)
{
    g_autofree bool *has_process = g_new0(bool, scope->trace->process_count);
    has_process[process] = true;
    take_processes(scope, has_process);
}

/* 0 if the text is not a thread or process id. */
static int32_t parse_id(const char *text)
{
    gint64 id = 0;
    return g_ascii_string_to_signed(text, 10, 1, INT32_MAX, &id, NULL) ? (int32_t)id : 0;
}

/* The kernel keeps this many bytes of a name. */
#define KERNEL_NAME_LENGTH 15

static bool is_named(const char *name, const char *wanted)
{
    return strcmp(name, wanted) == 0 ||
           (strlen(name) == KERNEL_NAME_LENGTH && g_str_has_prefix(wanted, name));
}

bool weft_scope_choose_process(WeftScope *scope, const char *pid_or_name, GError **error)
{
    const WeftTrace *trace = scope->trace;
    const int32_t id = parse_id(pid_or_name);
    g_autofree bool *has_process = g_new0(bool, trace->process_count + 1);
    bool is_found = false;
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        const WeftThread *thread = &trace->threads[i];
        const WeftProcess *process = &trace->processes[thread->process];
        /* Where the trace does not tell the pid, a thread's id has to do. */
        if (is_named(process->program, pid_or_name) || g_str_equal(process->name, pid_or_name) ||
            (id && id == (process->pid ? process->pid : thread->tid)))
            is_found = has_process[thread->process] = true;
    }
    if (!is_found) {
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_NO_MATCH,
                    "The trace has no process with the pid or name `%s`. `weft report --json` "
                    "lists every thread with its pid.",
                    pid_or_name);
        return false;
    }
    take_processes(scope, has_process);
    return true;
}

static bool matches(const WeftThread *thread, const char *pattern, int32_t tid)
{
    if (tid)
        return thread->tid == tid;
    if (strpbrk(pattern, "*?"))
        return g_pattern_match_simple(pattern, thread->name);
    return strstr(thread->name, pattern) != NULL || is_named(thread->name, pattern);
}

bool weft_scope_choose_threads(WeftScope *scope, const char *pattern, GError **error)
{
    const WeftTrace *trace = scope->trace;
    const int32_t tid = parse_id(pattern);
    g_autofree char *clean = weft_text_clean(pattern, -1);
    g_autofree bool *has_thread = g_new0(bool, trace->thread_count + 1);
    bool is_found = false;
    bool is_in_scope = false;
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        has_thread[i] = matches(&trace->threads[i], clean, tid);
        is_found |= has_thread[i];
        is_in_scope |= has_thread[i] && scope->has_thread[i];
    }
    if (!is_found) {
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_NO_MATCH,
                    "No thread matches `%s`. Give a tid, a part of a name, or a pattern such as "
                    "'worker*'.",
                    pattern);
        return false;
    }
    for (uint32_t i = 0; is_in_scope && i < trace->thread_count; i++)
        has_thread[i] &= scope->has_thread[i];
    take_threads(scope, has_thread);
    return true;
}

bool weft_scope_choose_seconds(WeftScope *scope, double from, double to, GError **error)
{
    const WeftRange whole = scope->trace->range;
    const int64_t length = weft_range_length(whole);
    const double seconds = (double)length / 1e9;
    if (!(from >= 0 && from < to && (from < seconds || from == 0))) {
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_NO_MATCH,
                    "That time range holds nothing. Give one that starts before it ends, within "
                    "the trace's %.6f seconds.",
                    seconds);
        return false;
    }
    scope->range.from = whole.from + MIN(llround(from * 1e9), length);
    scope->range.to = whole.from + (to >= seconds ? length : MIN(llround(to * 1e9), length));
    return true;
}

void weft_scope_shares(const WeftScope *scope, WeftShares *shares)
{
    *shares = (WeftShares){0};
    for (uint32_t i = 0; i < scope->thread_count; i++) {
        WeftShares part;
        weft_track_shares(&scope->trace->threads[scope->threads[i]].track, scope->range, &part);
        weft_shares_add(shares, &part);
    }
}
