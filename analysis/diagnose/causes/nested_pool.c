/* Several threads call a library that has a pool of its own, so there are more threads than CPUs.
 * The library's threads then spin for, and queue behind, peers that have no CPU. */
#include "analysis/classify/names.h"
#include "analysis/diagnose/account/prose.h"

/* A thread uses a library if this share of its samples is in it. */
#define MIN_USE 0.25

typedef struct {
    const WeftPool *pool;
    uint32_t callers;
    uint32_t members;
    uint32_t call;     /* a whole stack in which a caller is in the library */
    bool has_module[]; /* by module: it is the library */
} State;

/* Whether the innermost frame outside the other runtimes is the library's. */
static bool is_in_library(const WeftStacks *stacks, const State *state, uint32_t stack)
{
    for (; weft_stack_has_frame(stack); stack = stacks->stacks[stack].caller) {
        const WeftFunction *function = weft_stack_function(stacks, stack);
        if (state->has_module[function->module] || !function->is_runtime)
            return state->has_module[function->module];
    }
    return false;
}

static void count_thread(const WeftStudy *study, const WeftThread *thread, State *state)
{
    const WeftStacks *stacks = &study->trace->stacks;
    const WeftSlice samples = weft_thread_samples(thread, study->scope->range);
    uint32_t uses = 0;
    uint32_t call = WEFT_STACK_NONE;
    for (uint32_t i = samples.first; i < samples.end; i++) {
        bool is_used = false;
        bool is_called = false;
        for (uint32_t s = thread->samples[i].stack; weft_stack_has_frame(s);
             s = stacks->stacks[s].caller) {
            const WeftFunction *function = weft_stack_function(stacks, s);
            const bool is_librarys = state->has_module[function->module];
            is_called = !is_librarys && (is_called || (is_used && !function->is_runtime));
            is_used |= is_librarys;
        }
        uses += is_used;
        call = is_called ? thread->samples[i].stack : call;
    }
    if (uses < WEFT_MIN_SAMPLES || uses < MIN_USE * (samples.end - samples.first))
        return;
    *(call ? &state->callers : &state->members) += 1;
    state->call = call ? call : state->call;
}

static State *measure_pool(const WeftStudy *study, const WeftPool *pool)
{
    const WeftStacks *stacks = &study->trace->stacks;
    State *state = g_malloc0(sizeof *state + stacks->module_count * sizeof(bool));
    state->pool = pool;
    for (uint32_t i = 0; i < stacks->module_count; i++)
        state->has_module[i] = weft_module_pool(stacks->modules[i].name) == pool;
    /* Threads that follow one another do not add up. */
    const int64_t middle = study->scope->range.from + study->wall / 2;
    for (uint32_t i = 0; i < study->scope->thread_count; i++) {
        const WeftThread *thread = &study->trace->threads[study->scope->threads[i]];
        if (weft_track_find(&thread->track, middle) != WEFT_NONE)
            count_thread(study, thread, state);
    }
    return state;
}

static void *prepare(const WeftStudy *study)
{
    const WeftStacks *stacks = &study->trace->stacks;
    for (uint32_t i = 0; i < stacks->module_count; i++) {
        const WeftPool *pool = weft_module_pool(stacks->modules[i].name);
        g_autofree State *state = pool ? measure_pool(study, pool) : NULL;
        if (state && state->callers > 1 && state->members > 0 &&
            state->callers + state->members > study->usable_cpus)
            return g_steal_pointer(&state);
    }
    return NULL;
}

static bool claim(const WeftStudy *study, const void *data, const WeftStep *step,
                  WeftCharge *charge)
{
    const State *state = data;
    const bool is_waiting =
        step->sample ? weft_study_is_spin(study, step) ||
                           (weft_study_operations(study, step) & (WEFT_OP_LOCKING | WEFT_OP_FUTEX))
                     : weft_step_is_of_wait(step) && weft_reason_is_lock(step->reason);
    charge->stack = state->call;
    return is_waiting && is_in_library(&study->trace->stacks, state, weft_step_stack(step));
}

static void describe(const WeftStudy *study, const WeftCase *found, WeftFinding *finding)
{
    const State *state = found->state;
    g_autofree char *place = weft_prose_place(study, finding->stack, "code without symbols");
    finding->object = g_strdup(state->pool->name);
    finding->summary = g_strdup_printf(
        "%u threads call %s, from %s, and its own pool adds %u more, on %u CPU%s. They wait for "
        "each other inside it for %s of the CPUs' time.",
        state->callers, state->pool->name, place, state->members, study->usable_cpus,
        weft_plural(study->usable_cpus), weft_prose_share_of_cpus(study, found).text);
    finding->advice = g_strdup_printf(
        "Set %s=1, so that each call runs on its caller's thread; or call it from one thread only.",
        state->pool->variable);
}

const WeftCauseRules weft_cause_nested_pool = {
    .cause = WEFT_CAUSE_OVERSUBSCRIPTION,
    .side_effect = 1,
    .prepare = prepare,
    .claim = claim,
    .describe = describe,
};
