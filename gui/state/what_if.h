/* The changes that the user wants to see replayed under a session's timeline. */
#pragma once

#include "analysis/diagnose/finding.h"
#include "gui/state/session.h"

typedef enum {
    WEFT_PREMISE_FASTER,
    WEFT_PREMISE_WITHOUT_LOCK,
    WEFT_PREMISE_FIX,
} WeftPremiseKind;

/* One change, as the option of `weft what-if` by that name takes it. */
typedef struct {
    WeftPremiseKind kind;
    char *name; /* of a function or a lock; NULL for a cause wherever it is */
    WeftCause cause;
    double factor;
} WeftPremise;

/* Change it freely, then call weft_what_if_update(). */
typedef struct {
    bool is_open;
    GArray *premises; /* WeftPremise */
    uint32_t cpus;    /* 0 for those that the run had */
    bool is_quiet;
    WeftRange range; /* what was selected when it was opened; empty for the whole trace */
} WeftPlan;

/* Stays at one address for the session's life. */
WeftPlan *weft_what_if_plan(WeftSession *session);

/* Opens the replay if it is closed, and announces WEFT_CHANGE_WHAT_IF. */
void weft_what_if_update(WeftSession *session);
void weft_what_if_dismiss(WeftSession *session);

/* Each adds a change to those that are there, unless it is one of them. */
void weft_what_if_try_function(WeftSession *session, uint32_t function);
void weft_what_if_try_lock(WeftSession *session, uint32_t lock);
void weft_what_if_try_fix(WeftSession *session, WeftCause cause, uint32_t function);
/* This one also quiets the machine, as the finding's prediction does. */
void weft_what_if_try_finding(WeftSession *session, const WeftFinding *finding);
/* Tries the highlighted function, or else weft_session_lock(), or else the chosen function. */
void weft_what_if_try_subject(WeftSession *session);

/* A finding about a delay has no cure to replay, unless it names a lock. */
bool weft_what_if_can_try(const WeftFinding *finding);

/* The copy has its own names. Free it with weft_plan_deinit(). */
WeftPlan weft_plan_copy(const WeftPlan *plan);
void weft_plan_deinit(WeftPlan *plan);
