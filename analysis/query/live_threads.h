/* Which of a scope's threads exist at an instant, for a caller that asks at thousands of them. */
#pragma once

#include "analysis/query/scope.h"

typedef struct {
    const WeftScope *scope;
    WeftRange *lives;  /* of the scope's threads */
    uint32_t *threads; /* those that exist at the last instant asked for, ascending */
    uint32_t thread_count;
    WeftRange valid; /* the instants at which they are the same */
} WeftLiveThreads;

/* The scope must outlive it. */
void weft_live_threads_init(WeftLiveThreads *live, const WeftScope *scope);
void weft_live_threads_deinit(WeftLiveThreads *live);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeftLiveThreads, weft_live_threads_deinit)

/* Sets `threads` and `thread_count`. */
void weft_live_threads_seek(WeftLiveThreads *live, int64_t time);
