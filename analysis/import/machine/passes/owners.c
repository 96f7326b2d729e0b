/* Decides whose code each frame is, and which locks belong to a library. */
#include "analysis/classify/blame.h"
#include "analysis/classify/functions.h"
#include "analysis/classify/names.h"
#include "analysis/classify/origin.h"
#include "analysis/classify/outlined.h"
#include "analysis/import/machine/passes/passes.h"

typedef struct {
    uint32_t lock;
    uint32_t stack;
    uint64_t count;
} Site;

/* What the waits for one lock say about it. */
typedef struct {
    uint64_t waits;
    uint64_t library_waits;
    Site top; /* of those in a library */
} Votes;

void weft_pass_classify_code(WeftMachine *machine)
{
    WeftStacks *stacks = &machine->trace->stacks;
    weft_classify_functions(stacks);
    g_autofree char *unused =
        machine->declarations ? weft_declarations_apply(machine->declarations, stacks) : NULL;
    if (unused)
        weft_machine_warn(machine,
                          "No function in the trace's stacks matches these primitives: %s. "
                          "Separate names with semicolons, and write them as reports do.",
                          unused);
    weft_classify_origins(stacks);
    weft_merge_outlined_functions(stacks);
    for (const char *const *pattern = machine->own_patterns; pattern && *pattern; pattern++) {
        if (!weft_claim_functions(stacks, *pattern))
            weft_machine_warn(machine,
                              "--own `%s` matches no function, library or source file outside the "
                              "runtimes. `weft report --flat` lists names.",
                              weft_trace_intern(machine->trace, *pattern));
    }
    weft_classify_blame(stacks);
}

static GArray *count_sites(const WeftTrace *trace)
{
    WeftRowSet sites;
    weft_row_set_init(&sites, sizeof(Site), offsetof(Site, count));
    for (uint32_t i = 0; trace->lock_count > 0 && i < trace->thread_count; i++) {
        const WeftThread *thread = &trace->threads[i];
        Site *site = NULL;
        for (uint32_t k = 0; k < thread->wait_count; k++) {
            const WeftWait *wait = &thread->waits[k];
            if (wait->lock == WEFT_NONE || wait->stack == WEFT_STACK_NONE)
                continue;
            if (!site || site->lock != wait->lock || site->stack != wait->stack)
                site = weft_row_set_get(&sites, &(Site){wait->lock, wait->stack, 0});
            site->count++;
        }
    }
    return weft_row_set_steal(&sites);
}

static void give_to_library(const WeftStacks *stacks, uint32_t stack, WeftLock *lock)
{
    const WeftFunction *taker =
        weft_stack_function(stacks, weft_classify_library_lock(stacks, stack));
    const WeftModule *module = &stacks->modules[taker->module];
    lock->inside = weft_stack_via_name(stacks, stack);
    lock->taker = taker->name;
    lock->library = weft_module_is_program(module) ? NULL : module->name;
}

void weft_pass_find_library_locks(WeftMachine *machine)
{
    WeftTrace *trace = machine->trace;
    g_autoptr(GArray) sites = count_sites(trace);
    g_autofree Votes *votes = g_new0(Votes, trace->lock_count + 1);
    for (guint i = 0; i < sites->len; i++) {
        const Site *site = &g_array_index(sites, Site, i);
        Votes *vote = &votes[site->lock];
        vote->waits += site->count;
        if (weft_classify_library_lock(&trace->stacks, site->stack)) {
            vote->library_waits += site->count;
            vote->top = site->count > vote->top.count ? *site : vote->top;
        }
    }
    for (uint32_t i = 0; i < trace->lock_count; i++) {
        WeftLock *lock = &trace->locks[i];
        const bool is_in_user_space =
            lock->kind == WEFT_REASON_MUTEX || lock->kind == WEFT_REASON_RWLOCK;
        /* A runtime's own lock stays that, whichever library has called the runtime. */
        if (is_in_user_space && !lock->inside && !weft_lock_known_advice(lock) &&
            votes[i].library_waits > votes[i].waits / 2)
            give_to_library(&trace->stacks, votes[i].top.stack, lock);
    }
}
