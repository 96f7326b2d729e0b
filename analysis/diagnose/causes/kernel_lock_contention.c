/* Waiting or spinning for another thread inside the kernel. */
#include "analysis/diagnose/account/growth.h"
#include "analysis/diagnose/account/prose.h"

enum {
    OTHER,
    MAPPING,
    FAULT
};

typedef struct {
    bool claims_memory; /* all the time in page faults and mapping calls */
    bool has_queues;    /* threads are seen to wait or spin for each other in those */
    int64_t base_time;  /* in the same, of the base */
} State;

static int64_t measure_memory(const WeftStudy *study, int64_t *queued)
{
    int64_t time = 0;
    for (uint32_t i = 0; i < study->graph->step_count; i++) {
        const WeftStep *step = &study->graph->steps[i];
        const uint16_t operations = study->operations[weft_step_stack(step)];
        if (!(operations & WEFT_OP_MEMORY) || step->kind == WEFT_STEP_DENIED)
            continue;
        time += step->sample ? step->duration : 0;
        if (step->sample ? operations & WEFT_OP_KERNEL_SPIN
                         : step->reason == WEFT_REASON_KERNEL_LOCK)
            *queued += step->duration;
    }
    return time;
}

/* Only a second run can show how much of the memory calls' time is due to the other threads. */
static void *prepare(const WeftStudy *study)
{
    State *state = g_new0(State, 1);
    int64_t queued = 0;
    int64_t base_queued = 0;
    const int64_t time = measure_memory(study, &queued);
    state->has_queues = (double)queued > 2 * WEFT_NOTICEABLE * (double)time;
    if (study->base && study->cpus > 1) {
        state->base_time =
            (int64_t)((double)measure_memory(study->base, &base_queued) * study->work);
        state->claims_memory =
            state->has_queues || weft_has_grown((double)state->base_time, (double)time, 1,
                                                (double)weft_study_sample_time(study));
    }
    return state;
}

static int64_t base_cost(const void *data)
{
    const State *state = data;
    return state->claims_memory ? state->base_time : 0;
}

static bool claim_wait(const WeftStudy *study, const WeftStep *step, WeftCharge *charge)
{
    const uint32_t lock = weft_step_lock(step);
    const WeftLockUse *use = lock == WEFT_NONE ? NULL : study->locks->use_of_lock[lock];
    if (use) {
        charge->object = lock;
        charge->stack = weft_shares_top(use->holder_stacks, charge->stack);
        return study->trace->locks[lock].kind == WEFT_REASON_KERNEL_LOCK;
    }
    return weft_step_is_of_wait(step) && step->reason == WEFT_REASON_KERNEL_LOCK;
}

static bool claim(const WeftStudy *study, const void *state, const WeftStep *step,
                  WeftCharge *charge)
{
    const bool is_wait = !step->sample && claim_wait(study, step, charge);
    const uint16_t operations = study->operations[charge->stack];
    charge->detail = !(operations & WEFT_OP_MEMORY) ? OTHER
                     : operations & WEFT_OP_FAULT   ? FAULT
                                                    : MAPPING;
    if (!step->sample || (operations & WEFT_OP_FUTEX))
        return is_wait;
    /* Every wakeup ends in such an unlock too, contended or not. */
    const bool hides_spinning = (operations & WEFT_OP_IRQ_UNLOCK) && study->cpus > 1 &&
                                !(operations & (WEFT_OP_SCHEDULING | WEFT_OP_THREAD_LIFE));
    return (operations & WEFT_OP_KERNEL_SPIN) || hides_spinning ||
           (charge->detail != OTHER && ((const State *)state)->claims_memory);
}

/* The call that maps or unmaps the memory is the one to change, wherever it is then touched. */
static uint32_t find_mapping_call(const WeftStudy *study)
{
    WeftTally tally;
    weft_tally_init(&tally);
    for (uint32_t i = 0; i < study->graph->step_count; i++) {
        const WeftStep *step = &study->graph->steps[i];
        if ((weft_study_operations(study, step) & (WEFT_OP_MEMORY | WEFT_OP_FAULT)) ==
                WEFT_OP_MEMORY &&
            weft_study_culprit(study, step->sample->stack))
            weft_tally_add(&tally, step->sample->stack, step->duration, 1);
    }
    g_autoptr(GArray) stacks = weft_tally_finish(&tally);
    g_autoptr(GArray) functions = weft_shares_by_culprit(&study->trace->stacks, stacks);
    const bool is_repeated = functions->len > 0 && g_array_index(functions, WeftShare, 0).time >
                                                       2 * weft_study_sample_time(study);
    return is_repeated ? weft_shares_top(functions, 0) : WEFT_STACK_NONE;
}

static void describe_memory(const WeftStudy *study, const WeftCase *found, const char *which,
                            WeftFinding *finding)
{
    const State *state = found->state;
    GString *text = g_string_new(NULL);
    if (state->has_queues)
        g_string_printf(
            text,
            "Threads hold each other up in the kernel%s, because they share one address space.",
            which);
    else
        g_string_assign(text, "With more threads, the kernel takes longer to supply memory.");
    if (state->claims_memory)
        g_string_append_printf(text, " Page faults and mapping calls take %s, up from %s.",
                               weft_format_duration(found->cpu_time).text,
                               weft_format_duration(state->base_time).text);
    const uint32_t mapping = find_mapping_call(study);
    if (found->detail == FAULT) {
        g_autofree char *place = weft_prose_mostly_in(study, found, finding->stack);
        g_string_append_printf(text, " The page faults are %s.", place);
    }
    if (mapping || found->detail == MAPPING) {
        finding->stack = mapping ? mapping : finding->stack;
        g_autofree char *place = weft_prose_place(study, finding->stack, "The program");
        const char *call = weft_prose_call(study, finding->stack);
        g_string_append_printf(text,
                               " %s keeps getting memory from the kernel or giving it back%s%s.",
                               place, call ? ", through " : "", call ? call : "");
    }
    finding->summary = g_string_free(text, FALSE);
    finding->advice = g_strdup(
        "Keep one such object or buffer for each thread and reuse it, which speeds up one thread "
        "too. For malloc, raising M_TRIM_THRESHOLD, M_TOP_PAD and M_MMAP_THRESHOLD with mallopt "
        "has much the same effect.");
}

static void describe(const WeftStudy *study, const WeftCase *found, WeftFinding *finding)
{
    finding->lock = weft_shares_top(found->objects, WEFT_NONE);
    if (finding->lock != WEFT_NONE)
        finding->object = weft_lock_label(&study->trace->locks[finding->lock]);
    g_autofree char *which =
        finding->object ? g_strdup_printf(" (%s)", finding->object) : g_strdup("");
    if (found->detail != OTHER) {
        describe_memory(study, found, which, finding);
        return;
    }
    g_autofree char *place = weft_prose_place(study, finding->stack, "the program");
    const char *call = weft_prose_call(study, finding->stack);
    finding->summary =
        g_strdup_printf("Threads queue for a lock in the kernel%s, which %s needs%s%s.", which,
                        place, call ? ", through " : "", call ? call : "");
    finding->advice = g_strdup(
        "Make fewer and larger system calls, or give each thread a file or socket of its own.");
}

const WeftCauseRules weft_cause_kernel_lock_contention = {
    .cause = WEFT_CAUSE_KERNEL_LOCK_CONTENTION,
    .needs_overlap = true,
    .names_majority = true,
    .side_effect = 1,
    .prepare = prepare,
    .claim = claim,
    .base_cost = base_cost,
    .describe = describe,
};
