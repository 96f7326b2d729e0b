/* Finds the objects that no address identifies, because each of their waiters sleeps on something
 * of its own.
 *
 * Call sites belong to one family if waits at them are ended from the same place. Within a family,
 * the threads that wake one another share one object. Waits on futexes of no known kind are
 * grouped in the same way, by their whole stacks, and kept together if they behave as a lock's do.
 */
#include "analysis/classify/blame.h"
#include "analysis/classify/runtimes/managed.h"
#include "analysis/classify/waits.h"
#include "analysis/import/machine/passes/passes.h"
#include "analysis/import/machine/passes/turns.h"

/* A member of a disjoint set. */
typedef struct {
    uint64_t place;  /* a site's frame, stack or line; a member's thread or process */
    uint64_t within; /* a site's reason; a member's family */
    uint64_t role;   /* Role */
    uint32_t parent;
    bool has_waker; /* of a family: some thread ends one of its waits */
} Node;

typedef enum {
    WAIT_SITE,
    WAKE_SITE,
    THREAD,
    PROCESS
} Role;

/* The sites in one function, by Role. */
typedef struct {
    uint32_t function;
    uint32_t reason;
    uint32_t sites[2];
    bool has_several;
} Caller;

typedef struct {
    WeftTrace *trace;
    WeftWaitClass *classes; /* by stack; of no reason until first needed */
    GArray *parked;         /* Parked */
    WeftRowSet nodes;       /* Node */
    WeftRowSet callers;     /* Caller */
} Pass;

static Node *node_at(const Pass *pass, uint32_t index)
{
    return &g_array_index(pass->nodes.rows, Node, index);
}

static uint32_t add_node(Pass *pass, Role role, uint64_t place, uint32_t within)
{
    const Node node = {place, within, role, .parent = pass->nodes.rows->len};
    return weft_row_set_add(&pass->nodes, &node);
}

static uint32_t find_root(const Pass *pass, uint32_t index)
{
    for (Node *node; (node = node_at(pass, index))->parent != index; index = node->parent)
        node->parent = node_at(pass, node->parent)->parent;
    return index;
}

static void unite(const Pass *pass, uint32_t a, uint32_t b)
{
    node_at(pass, find_root(pass, b))->parent = find_root(pass, a);
}

static const WeftWaitClass *class_of(const Pass *pass, uint32_t stack)
{
    if (pass->classes[stack].reason == WEFT_REASON_NONE)
        pass->classes[stack] = weft_classify_wait(&pass->trace->stacks, stack);
    return &pass->classes[stack];
}

static bool is_grouped(const WeftWaitClass *wait_class)
{
    if (!wait_class->primitive)
        return wait_class->reason == WEFT_REASON_FUTEX;
    return !wait_class->lock_name && weft_reason_is_futex(wait_class->reason) &&
           wait_class->reason != WEFT_REASON_JOIN;
}

static void collect(Pass *pass, uint32_t index)
{
    WeftThread *thread = &pass->trace->threads[index];
    const Parked *last = NULL;
    for (uint32_t w = 0; w < thread->wait_count; w++) {
        WeftWait *wait = &thread->waits[w];
        uint32_t stack = wait->stack;
        if (stack == WEFT_STACK_NONE && last && wait->lock != WEFT_NONE &&
            wait->lock == last->wait->lock)
            stack = last->stack;
        if (stack == WEFT_STACK_NONE)
            continue;
        const WeftWaitClass *wait_class = class_of(pass, stack);
        if (!is_grouped(wait_class) || wait_class->reason != thread->track.reason[wait->interval])
            continue;
        const Parked parked = {wait, index, stack, WEFT_NONE};
        g_array_append_val(pass->parked, parked);
        last = &g_array_index(pass->parked, Parked, pass->parked->len - 1);
    }
}

/* The call into the runtime. A stack that is cut short of it has the frame 0. */
static uint32_t add_site(Pass *pass, Role role, uint32_t stack, WeftReason reason)
{
    const WeftStacks *stacks = &pass->trace->stacks;
    /* Each thread and each tier of a compiler may have its own copy of generated code. */
    if (reason == WEFT_REASON_FUTEX && weft_stack_goes_by_name(stacks, stack)) {
        const WeftFrame *own = weft_stack_frame(stacks, weft_stack_blamed_part(stacks, stack));
        return add_node(pass, role, (uint64_t)own->function << 32 | own->line, reason);
    }
    /* Nothing says where an unknown runtime's frames end. */
    if (reason == WEFT_REASON_FUTEX && stack != WEFT_STACK_NONE)
        return add_node(pass, role, weft_stack_user_part(stacks, stack), reason);
    while (weft_stack_has_frame(stack) && weft_stack_function(stacks, stack)->is_runtime)
        stack = stacks->stacks[stack].caller;
    if (!weft_stack_has_frame(stack))
        return role == WAIT_SITE ? add_node(pass, role, 0, reason) : WEFT_NONE;

    const uint32_t site = add_node(pass, role, stacks->stacks[stack].frame, reason);
    const Caller first = {
        weft_stack_frame(stacks, stack)->function, reason, {WEFT_NONE, WEFT_NONE}, false};
    Caller *caller = weft_row_set_get(&pass->callers, &first);
    caller->has_several |= caller->sites[role] != WEFT_NONE && caller->sites[role] != site;
    caller->sites[role] = site;
    return site;
}

static void find_families(Pass *pass)
{
    for (guint i = 0; i < pass->parked->len; i++) {
        Parked *parked = &g_array_index(pass->parked, Parked, i);
        const WeftWait *wait = parked->wait;
        const WeftReason reason = class_of(pass, parked->stack)->reason;
        parked->node = add_site(pass, WAIT_SITE, parked->stack, reason);
        /* A borrowed stack may be that of another lock. */
        if (wait->stack == WEFT_STACK_NONE || (wait->flags & WEFT_WAIT_ESTIMATED))
            continue;
        const uint32_t release = add_site(pass, WAKE_SITE, wait->waker_stack, reason);
        if (release != WEFT_NONE)
            unite(pass, parked->node, release);
    }
    /* A function that takes one lock and releases one releases the lock that it took. */
    for (guint i = 0; i < pass->callers.rows->len; i++) {
        const Caller *caller = &g_array_index(pass->callers.rows, Caller, i);
        if (weft_reason_is_lock(caller->reason) && !caller->has_several &&
            caller->sites[WAIT_SITE] != WEFT_NONE && caller->sites[WAKE_SITE] != WEFT_NONE)
            unite(pass, caller->sites[WAIT_SITE], caller->sites[WAKE_SITE]);
    }
}

static void find_members(Pass *pass)
{
    for (guint i = 0; i < pass->parked->len; i++) {
        Parked *parked = &g_array_index(pass->parked, Parked, i);
        parked->node = find_root(pass, parked->node);
        node_at(pass, parked->node)->has_waker |= parked->wait->waker_kind == WEFT_WAKER_THREAD;
    }
    for (guint i = 0; i < pass->parked->len; i++) {
        Parked *parked = &g_array_index(pass->parked, Parked, i);
        const uint32_t family = parked->node;
        const uint32_t process = pass->trace->threads[parked->thread].process;
        parked->node = add_node(pass, THREAD, parked->thread, family);
        /* Threads that only sleep and try again show nothing of whom they wait for. */
        if (!node_at(pass, family)->has_waker)
            unite(pass, parked->node, add_node(pass, PROCESS, process, family));
        else if (parked->wait->waker_kind == WEFT_WAKER_THREAD)
            unite(pass, parked->node, add_node(pass, THREAD, parked->wait->waker, family));
    }
}

static int compare_nodes(gconstpointer a, gconstpointer b)
{
    return WEFT_COMPARE(((const Parked *)a)->node, ((const Parked *)b)->node);
}

static void assign_lock(const Pass *pass, const Parked *group, guint count, GArray *locks)
{
    WeftTrace *trace = pass->trace;
    const WeftWaitClass *wait_class = class_of(pass, group->stack);
    WeftLock lock = {wait_class->reason, wait_class->label,
                     .process = trace->threads[group->thread].process};
    if (!wait_class->primitive) {
        if (!weft_waiters_take_turns(trace, group, count))
            return;
        weft_claim_lock_functions(&trace->stacks, group, count);
        lock.kind = WEFT_REASON_MUTEX;
        lock.name = weft_way_to_park(&trace->stacks, group->stack);
    }
    /* A word that several threads sleep on is the object's own, and may have a name. */
    bool has_one_word = group->wait->lock != WEFT_NONE && group->thread != group[count - 1].thread;
    for (guint i = 1; i < count; i++)
        has_one_word &= group[i].wait->lock == group->wait->lock;
    if (has_one_word) {
        const WeftLock *word = &trace->locks[group->wait->lock];
        lock.name = word->name;
        lock.address = word->address;
        lock.region = word->region;
    }
    for (guint i = 0; i < count; i++) {
        group[i].wait->lock = locks->len;
        trace->threads[group[i].thread].track.reason[group[i].wait->interval] = (uint8_t)lock.kind;
    }
    g_array_append_val(locks, lock);
}

/* Returns whether there are new ones. */
static bool assign_locks(Pass *pass)
{
    WeftTrace *trace = pass->trace;
    Parked *parked = (Parked *)pass->parked->data;
    for (guint i = 0; i < pass->parked->len; i++)
        parked[i].node = find_root(pass, parked[i].node);
    /* This sort is stable, so each group stays in the order of its threads. */
    g_array_sort(pass->parked, compare_nodes);

    g_autoptr(GArray) locks = g_array_new(FALSE, FALSE, sizeof(WeftLock));
    g_array_append_vals(locks, trace->locks, trace->lock_count);
    for (guint first = 0, end = 0; first < pass->parked->len; first = end) {
        while (end < pass->parked->len && parked[end].node == parked[first].node)
            end++;
        assign_lock(pass, &parked[first], end - first, locks);
    }
    if (locks->len == trace->lock_count)
        return false;
    g_free(trace->locks);
    trace->lock_count = locks->len;
    trace->locks = g_array_steal(locks, NULL);
    return true;
}

static void drop_unused_locks(WeftTrace *trace)
{
    g_autofree WeftLock *old = trace->locks;
    g_autofree uint32_t *places = g_new0(uint32_t, trace->lock_count); /* one more than the index */
    trace->locks = g_new(WeftLock, trace->lock_count);
    trace->lock_count = 0;
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        const WeftThread *thread = &trace->threads[i];
        for (uint32_t w = 0; w < thread->wait_count; w++) {
            WeftWait *wait = &thread->waits[w];
            if (wait->lock == WEFT_NONE)
                continue;
            if (!places[wait->lock]) {
                trace->locks[trace->lock_count++] = old[wait->lock];
                places[wait->lock] = trace->lock_count;
            }
            wait->lock = places[wait->lock] - 1;
        }
    }
}

void weft_pass_group_by_call_site(WeftTrace *trace)
{
    if (!(trace->contents & WEFT_HAS_WAIT_STACKS))
        return;
    g_autofree WeftWaitClass *classes = g_new0(WeftWaitClass, trace->stacks.stack_count);
    g_autoptr(GArray) parked = g_array_new(FALSE, FALSE, sizeof(Parked));
    Pass pass = {.trace = trace, .classes = classes, .parked = parked};
    for (uint32_t i = 0; i < trace->thread_count; i++)
        collect(&pass, i);
    if (parked->len == 0)
        return;

    weft_row_set_init(&pass.nodes, sizeof(Node), offsetof(Node, parent));
    weft_row_set_init(&pass.callers, sizeof(Caller), offsetof(Caller, sites));
    find_families(&pass);
    find_members(&pass);
    if (assign_locks(&pass)) {
        drop_unused_locks(trace);
        weft_classify_blame(&trace->stacks);
    }
    weft_row_set_deinit(&pass.nodes);
    weft_row_set_deinit(&pass.callers);
}

void weft_pass_reclaim_lock_functions(WeftTrace *trace)
{
    g_autofree WeftWaitClass *classes = g_new0(WeftWaitClass, trace->stacks.stack_count);
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(Parked));
    const Pass pass = {.trace = trace, .classes = classes};
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        const WeftThread *thread = &trace->threads[i];
        for (uint32_t k = 0; k < thread->wait_count; k++) {
            const Parked parked = {&thread->waits[k], i, thread->waits[k].stack,
                                   thread->waits[k].lock};
            if (parked.node != WEFT_NONE && trace->locks[parked.node].kind == WEFT_REASON_MUTEX &&
                !trace->locks[parked.node].address &&
                class_of(&pass, parked.stack)->reason == WEFT_REASON_FUTEX)
                g_array_append_val(all, parked);
        }
    }
    g_array_sort(all, compare_nodes);
    const Parked *parked = (const Parked *)all->data;
    for (guint first = 0, end = 0; first < all->len; first = end) {
        while (end < all->len && parked[end].node == parked[first].node)
            end++;
        weft_claim_lock_functions(&trace->stacks, &parked[first], end - first);
    }
    if (all->len > 0)
        weft_classify_blame(&trace->stacks);
}
