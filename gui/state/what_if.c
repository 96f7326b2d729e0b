#include "gui/state/what_if.h"

#include "analysis/query/locks.h"
#include "gui/state/session_private.h"

/* What `weft what-if` ranks functions by. */
#define FIRST_FACTOR 2

static void clear_premise(void *premise)
{
    g_free(((WeftPremise *)premise)->name);
}

static void append_copy(WeftPlan *plan, WeftPremise premise)
{
    premise.name = g_strdup(premise.name);
    g_array_append_val(plan->premises, premise);
}

WeftPlan weft_plan_copy(const WeftPlan *plan)
{
    WeftPlan copy = *plan;
    copy.premises = g_array_new(false, false, sizeof(WeftPremise));
    g_array_set_clear_func(copy.premises, clear_premise);
    for (guint i = 0; plan->premises && i < plan->premises->len; i++)
        append_copy(&copy, g_array_index(plan->premises, WeftPremise, i));
    return copy;
}

void weft_plan_deinit(WeftPlan *plan)
{
    g_clear_pointer(&plan->premises, g_array_unref);
}

static void destroy_plan(void *plan)
{
    weft_plan_deinit(plan);
    g_free(plan);
}

WeftPlan *weft_what_if_plan(WeftSession *session)
{
    WeftPlan *plan = g_object_get_data(G_OBJECT(session), "what-if");
    if (!plan) {
        plan = g_new(WeftPlan, 1);
        *plan = weft_plan_copy(&(WeftPlan){0});
        g_object_set_data_full(G_OBJECT(session), "what-if", plan, destroy_plan);
    }
    return plan;
}

void weft_what_if_update(WeftSession *session)
{
    WeftPlan *plan = weft_what_if_plan(session);
    if (!plan->is_open)
        plan->range = session->state.selection;
    plan->is_open = true;
    weft_session_announce(session, WEFT_CHANGE_WHAT_IF);
}

void weft_what_if_dismiss(WeftSession *session)
{
    WeftPlan *plan = weft_what_if_plan(session);
    *plan = (WeftPlan){.premises = g_array_set_size(plan->premises, 0)};
    weft_session_announce(session, WEFT_CHANGE_WHAT_IF);
}

static void try_premise(WeftSession *session, WeftPremise premise)
{
    WeftPlan *plan = weft_what_if_plan(session);
    bool is_new = true;
    for (guint i = 0; i < plan->premises->len; i++) {
        const WeftPremise *old = &g_array_index(plan->premises, WeftPremise, i);
        is_new &= old->kind != premise.kind || old->cause != premise.cause ||
                  g_strcmp0(old->name, premise.name) != 0;
    }
    if (is_new)
        append_copy(plan, premise);
    /* A faded recording could not be compared with its replay. */
    weft_session_set_highlight(session, (WeftHighlight){0});
    weft_what_if_update(session);
}

static char *name_of(const WeftSession *session, uint32_t function)
{
    return function ? (char *)session->state.trace->stacks.functions[function].name : NULL;
}

void weft_what_if_try_function(WeftSession *session, uint32_t function)
{
    if (function == 0 || weft_profile_is_placeholder(&session->state.trace->stacks, function))
        weft_what_if_update(session);
    else
        try_premise(session, (WeftPremise){WEFT_PREMISE_FASTER, name_of(session, function),
                                           .factor = FIRST_FACTOR});
}

void weft_what_if_try_lock(WeftSession *session, uint32_t lock)
{
    g_autofree char *name = weft_lock_label(&session->state.trace->locks[lock]);
    try_premise(session, (WeftPremise){WEFT_PREMISE_WITHOUT_LOCK, .name = name});
}

void weft_what_if_try_fix(WeftSession *session, WeftCause cause, uint32_t function)
{
    try_premise(session,
                (WeftPremise){WEFT_PREMISE_FIX, name_of(session, function), .cause = cause});
}

bool weft_what_if_can_try(const WeftFinding *finding)
{
    return finding->delay == 0 || finding->lock != WEFT_NONE;
}

void weft_what_if_try_finding(WeftSession *session, const WeftFinding *finding)
{
    if (finding->delay > 0) {
        weft_what_if_try_lock(session, finding->lock);
        return;
    }
    weft_what_if_plan(session)->is_quiet = true;
    weft_what_if_try_fix(session, finding->cause, finding->function);
}

void weft_what_if_try_subject(WeftSession *session)
{
    const WeftSessionState *state = &session->state;
    const uint32_t lock = weft_session_lock(state);
    if (state->highlight.kind != WEFT_HIGHLIGHT_FUNCTION && lock != WEFT_NONE)
        weft_what_if_try_lock(session, lock);
    else
        weft_what_if_try_function(session, state->function == WEFT_NONE ? 0 : state->function);
}
