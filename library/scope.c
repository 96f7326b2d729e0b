/* A part of a trace, which keeps each kind of result once it has been asked for. */
#include "analysis/diagnose/finding.h"
#include "analysis/export/report/report.h"
#include "library/error.h"
#include "library/rows.h"

static const WeftProfileKind profile_kinds[] = {
    [LIBWEFT_PROFILE_CPU] = WEFT_PROFILE_CPU,
    [LIBWEFT_PROFILE_WAITING] = WEFT_PROFILE_WAITING,
    [LIBWEFT_PROFILE_WALL] = WEFT_PROFILE_WALL,
};

/* Each is NULL until it is asked for, and never changes afterwards. */
typedef struct {
    GMutex lock;
    GArray *wakeups;
    GArray *functions[G_N_ELEMENTS(profile_kinds)];
    GArray *locks;
    GArray *findings;
    char *json;
} Results;

struct LibweftScope {
    const LibweftTrace *trace;
    WeftScope *target; /* the processes */
    WeftScope *chosen; /* those of their threads that the pattern picked */
    Results *results;
};

static bool choose(LibweftScope *scope, int64_t from_ns, int64_t to_ns, const char *process,
                   const char *threads, GError **error)
{
    scope->target = weft_scope_create(scope->trace->model);
    if (!weft_scope_choose_seconds(scope->target, (double)from_ns / 1e9, (double)to_ns / 1e9,
                                   error))
        return false;
    if (process && !weft_scope_choose_process(scope->target, process, error))
        return false;
    scope->chosen = weft_scope_copy(scope->target);
    return !threads || weft_scope_choose_threads(scope->chosen, threads, error);
}

LibweftScope *libweft_scope_create(const LibweftTrace *trace, int64_t from_ns, int64_t to_ns,
                                   const char *process, const char *threads, LibweftError **error)
{
    LibweftScope *scope = g_new(LibweftScope, 1);
    *scope = (LibweftScope){.trace = trace, .results = g_new0(Results, 1)};
    g_mutex_init(&scope->results->lock);
    g_autoptr(GError) cause = NULL;
    if (choose(scope, from_ns, to_ns, process, threads, &cause))
        return scope;
    weft_public_set_error(error, cause);
    libweft_scope_destroy(scope);
    return NULL;
}

void libweft_scope_destroy(LibweftScope *scope)
{
    if (!scope)
        return;
    Results *results = scope->results;
    g_mutex_clear(&results->lock);
    g_clear_pointer(&results->wakeups, g_array_unref);
    for (size_t i = 0; i < G_N_ELEMENTS(results->functions); i++)
        g_clear_pointer(&results->functions[i], g_array_unref);
    g_clear_pointer(&results->locks, g_array_unref);
    g_clear_pointer(&results->findings, g_array_unref);
    g_free(results->json);
    g_free(results);
    g_clear_pointer(&scope->chosen, weft_scope_destroy);
    weft_scope_destroy(scope->target);
    g_free(scope);
}

const WeftScope *weft_public_scope_model(const LibweftScope *scope)
{
    return scope->chosen;
}

const LibweftThread *libweft_scope_thread(const LibweftScope *scope, size_t index)
{
    const WeftScope *chosen = scope->chosen;
    return index < chosen->thread_count ? &scope->trace->threads[chosen->threads[index]] : NULL;
}

const LibweftWakeups *libweft_scope_wakeups(const LibweftScope *scope, size_t index)
{
    Results *results = scope->results;
    g_mutex_lock(&results->lock);
    if (!results->wakeups)
        results->wakeups = weft_public_wakeups(scope->trace, scope->chosen);
    g_mutex_unlock(&results->lock);
    return weft_public_row(results->wakeups, index);
}

const LibweftFunction *libweft_scope_function(const LibweftScope *scope, LibweftProfile profile,
                                              size_t index)
{
    if ((size_t)profile >= G_N_ELEMENTS(profile_kinds))
        return NULL;
    Results *results = scope->results;
    g_mutex_lock(&results->lock);
    if (!results->functions[profile])
        results->functions[profile] = weft_public_functions(scope->chosen, profile_kinds[profile]);
    g_mutex_unlock(&results->lock);
    return weft_public_row(results->functions[profile], index);
}

const LibweftLock *libweft_scope_lock(const LibweftScope *scope, size_t index)
{
    Results *results = scope->results;
    g_mutex_lock(&results->lock);
    if (!results->locks)
        results->locks = weft_public_locks(scope->trace, scope->chosen);
    g_mutex_unlock(&results->lock);
    return weft_public_row(results->locks, index);
}

const LibweftFinding *libweft_scope_finding(const LibweftScope *scope, size_t index)
{
    Results *results = scope->results;
    g_mutex_lock(&results->lock);
    if (!results->findings) {
        g_autoptr(GArray) findings = weft_scope_findings(scope->chosen);
        results->findings = weft_public_findings(scope->trace, findings);
    }
    g_mutex_unlock(&results->lock);
    return weft_public_row(results->findings, index);
}

const char *libweft_scope_json(const LibweftScope *scope)
{
    Results *results = scope->results;
    const WeftReportOptions options = {.profile = WEFT_PROFILE_CPU, .target = scope->target};
    g_mutex_lock(&results->lock);
    if (!results->json)
        results->json = weft_report_to_json(scope->chosen, &options, NULL);
    g_mutex_unlock(&results->lock);
    return results->json;
}
