/* The part of a trace that a query looks at: a time range and some threads. */
#pragma once

#include "analysis/model/trace.h"

typedef struct {
    const WeftTrace *trace; /* must outlive the scope */
    WeftRange range;
    uint32_t *threads; /* ascending */
    uint32_t thread_count;
    bool *has_thread; /* by thread */
} WeftScope;

/* The target's threads, over the whole trace. `range` may be set freely afterwards. */
WeftScope *weft_scope_create(const WeftTrace *trace);
WeftScope *weft_scope_copy(const WeftScope *scope);
void weft_scope_destroy(WeftScope *scope);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftScope, weft_scope_destroy)

/* Replaces the threads with these. */
void weft_scope_set_threads(WeftScope *scope, const uint32_t *threads, uint32_t count);

/* Replaces the threads with those of a process and its descendants. */
void weft_scope_set_process(WeftScope *scope, uint32_t process);

/* The same for every process with this pid or name. */
bool weft_scope_choose_process(WeftScope *scope, const char *pid_or_name, GError **error);

/* Keeps the threads with this tid, or whose name matches: as a glob, or else as a part of it. If
 * none of the scope's threads does, it looks among all of the trace's. */
bool weft_scope_choose_threads(WeftScope *scope, const char *pattern, GError **error);

/* Sets the range, in seconds from the start of the trace. `to` may be past the end, or infinite. */
bool weft_scope_choose_seconds(WeftScope *scope, double from, double to, GError **error);

/* The time in each state, summed over the scope. */
void weft_scope_shares(const WeftScope *scope, WeftShares *shares);
