/* Which of a scope's threads exist at an instant, for a caller that asks at thousands of them. */
#pragma once

#include "analysis/query/scope.h"

typedef struct {
    const WeftScope *scope;
    WeftRange *lives;  /* of the scope's threads */
    uint32_t *threads; /* those that exist at the last instant asked for, ascending */
    uint32_t thread_count;
    WeftRange valid; /* the instants at which they are the same */
} WeftRoster;

/* The scope must outlive the roster. */
void weft_roster_init(WeftRoster *roster, const WeftScope *scope);
void weft_roster_deinit(WeftRoster *roster);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeftRoster, weft_roster_deinit)

/* Sets `threads` and `thread_count`. */
void weft_roster_move(WeftRoster *roster, int64_t time);
