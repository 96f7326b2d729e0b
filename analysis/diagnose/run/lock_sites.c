/* A hold that nobody waits for leaves no event, so the code inside a lock is found from its
 * samples: by where they lie between the calls that take and release it, and by whether they are
 * ever taken while another thread holds it. */
#include "analysis/diagnose/run/lock_sites.h"

#include "analysis/classify/operations.h"
#include "analysis/model/index/search.h"

/* Each lock that is examined costs a pass over the samples. */
#define MOST_EXAMINED 4

/* The ends of a hold are known only roughly, so up to one in this many samples of the code inside a
 * lock may fall in another thread's hold. */
#define STRAY_PARTS 8

/* The samples of one call, during its own thread's holds and during those of others. */
typedef struct {
    uint32_t caller;
    uint32_t function;
    uint32_t inside;
    uint32_t outside;
} Call;

static void map_functions(WeftLockSites *sites, const WeftStacks *stacks, const WeftLockUse *use,
                          const GArray *shares)
{
    for (guint i = 0; i < shares->len; i++) {
        const uint32_t function =
            weft_stack_inner_function(stacks, g_array_index(shares, WeftShare, i).index);
        if (function && !sites->use_of_function[function])
            sites->use_of_function[function] = use;
    }
}

/* In the function that takes the lock, each line is a call of its own. */
static Call call_of(const WeftLockSites *sites, const WeftStacks *stacks, uint32_t stack)
{
    const uint32_t own = weft_stack_inner_part(stacks, stack);
    const uint32_t function = weft_stack_frame(stacks, own)->function;
    return (Call){sites->use_of_function[function] ? own : stacks->stacks[own].caller, function, 0,
                  0};
}

static void count_calls(const WeftLockSites *sites, const WeftScope *scope, const WeftLockUse *use,
                        WeftRowSet *calls)
{
    const WeftHold *holds = (const WeftHold *)use->holds->data;
    for (uint32_t i = 0; i < scope->thread_count; i++) {
        const WeftThread *thread = &scope->trace->threads[scope->threads[i]];
        const WeftSlice slice = weft_thread_samples(thread, scope->range);
        for (uint32_t k = slice.first; k < slice.end; k++) {
            const WeftSample *sample = &thread->samples[k];
            const uint32_t hold =
                WEFT_BISECT(n, use->holds->len, holds[n].range.to <= sample->time);
            if (hold == use->holds->len || holds[hold].range.from > sample->time)
                continue;
            const Call key = call_of(sites, &scope->trace->stacks, sample->stack);
            Call *call = weft_row_set_get(calls, &key);
            *(holds[hold].wait->waker == scope->threads[i] ? &call->inside : &call->outside) += 1;
        }
    }
}

/* By source line, or in a program without lines by address. */
static bool lies_between(const WeftStacks *stacks, uint32_t stack, const WeftFrame *take,
                         const WeftFrame *release)
{
    for (; weft_stack_has_frame(stack); stack = stacks->stacks[stack].caller) {
        const WeftFrame *frame = weft_stack_frame(stacks, stack);
        if (frame->function != take->function || frame->function != release->function)
            continue;
        if (take->line > 0 ? frame->line > take->line && frame->line <= release->line
                           : frame->offset > take->offset && frame->offset <= release->offset)
            return true;
    }
    return false;
}

static void mark_code_inside(WeftLockSites *sites, const WeftScope *scope,
                             const uint16_t *operations, const WeftLockUse *use)
{
    const WeftStacks *stacks = &scope->trace->stacks;
    const WeftFrame *take = weft_stack_frame(
        stacks, weft_stack_inner_part(stacks, weft_shares_top(use->waiter_stacks, 0)));
    const WeftFrame *release = weft_stack_frame(
        stacks, weft_stack_inner_part(stacks, weft_shares_top(use->holder_stacks, 0)));
    g_auto(WeftRowSet) calls;
    weft_row_set_init(&calls, sizeof(Call), offsetof(Call, inside));
    count_calls(sites, scope, use, &calls);
    for (uint32_t stack = WEFT_STACK_CUT + 1; stack < stacks->stack_count; stack++) {
        const Call key = call_of(sites, stacks, stack);
        const uint32_t row = weft_row_set_find(&calls, &key);
        const Call *call = row == WEFT_NONE ? &key : &g_array_index(calls.rows, Call, row);
        const bool is_exclusive = call->inside >= STRAY_PARTS * call->outside;
        if (sites->lock_around[stack] == WEFT_NONE && is_exclusive &&
            !(operations[stack] & (WEFT_OP_LOCKING | WEFT_OP_FUTEX)) &&
            (call->inside > 2 || lies_between(stacks, stack, take, release)))
            sites->lock_around[stack] = use->lock;
    }
}

/* One of many locks that are taken in one place keeps no other thread out of that code. */
static bool guards_its_site(const WeftLockSites *sites, const WeftTrace *trace,
                            const WeftLockUse *use)
{
    const uint32_t site = weft_stack_inner_function(&trace->stacks, weft_lock_use_site(use));
    uint64_t waits = 0;
    for (guint i = 0; i < sites->uses->len; i++) {
        const WeftLockUse *other = &g_array_index(sites->uses, WeftLockUse, i);
        if (weft_stack_inner_function(&trace->stacks, weft_lock_use_site(other)) == site)
            waits += other->waits.count;
    }
    return trace->locks[use->lock].kind == WEFT_REASON_MUTEX && use->waits.count > waits / 4 * 3;
}

WeftLockSites *weft_lock_sites_create(const WeftScope *scope, const uint16_t *operations)
{
    const WeftTrace *trace = scope->trace;
    WeftLockSites *sites = g_new0(WeftLockSites, 1);
    sites->uses = weft_scope_locks(scope, WEFT_LOCKS_HELD);
    sites->use_of_lock = g_new0(const WeftLockUse *, trace->lock_count + 1);
    sites->use_of_function = g_new0(const WeftLockUse *, trace->stacks.function_count);
    sites->use_at_address = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < sites->uses->len; i++) {
        const WeftLockUse *use = &g_array_index(sites->uses, WeftLockUse, i);
        sites->use_of_lock[use->lock] = use;
        if (trace->locks[use->lock].kind == WEFT_REASON_KERNEL_LOCK)
            continue;
        const uint64_t *address = &trace->locks[use->lock].address;
        if (!g_hash_table_contains(sites->use_at_address, address))
            g_hash_table_insert(sites->use_at_address, (gpointer)address, (gpointer)use);
        map_functions(sites, &trace->stacks, use, use->holder_stacks);
        map_functions(sites, &trace->stacks, use, use->waiter_stacks);
    }

    sites->lock_around = g_new(uint32_t, trace->stacks.stack_count);
    for (uint32_t stack = 0; stack < trace->stacks.stack_count; stack++)
        sites->lock_around[stack] = WEFT_NONE;
    for (guint i = 0; i < MIN(sites->uses->len, MOST_EXAMINED); i++) {
        const WeftLockUse *use = &g_array_index(sites->uses, WeftLockUse, i);
        if (guards_its_site(sites, trace, use))
            mark_code_inside(sites, scope, operations, use);
    }
    return sites;
}

void weft_lock_sites_destroy(WeftLockSites *sites)
{
    g_free(sites->lock_around);
    g_hash_table_unref(sites->use_at_address);
    g_free(sites->use_of_function);
    g_free(sites->use_of_lock);
    g_array_unref(sites->uses);
    g_free(sites);
}
