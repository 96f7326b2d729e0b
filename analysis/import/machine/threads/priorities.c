#include "analysis/import/machine/threads/priorities.h"

#include "analysis/import/machine/tasks.h"

static WeftPriority *last_step(const GArray *steps)
{
    return steps && steps->len ? &g_array_index(steps, WeftPriority, steps->len - 1) : NULL;
}

/* Time never runs backwards, and no step is empty or repeats the one before. */
static void append_step(GArray *steps, WeftPriority step)
{
    const WeftPriority *last = last_step(steps);
    if (last && step.since <= last->since) {
        step.since = last->since;
        last = last_step(g_array_set_size(steps, steps->len - 1));
    }
    if (!last || last->level != step.level || last->own_level != step.own_level ||
        last->policy != step.policy)
        g_array_append_val(steps, step);
}

static void set_levels(Task *task, int64_t time, WeftLevel level, WeftLevel own_level)
{
    if (!task->priorities)
        task->priorities = g_array_sized_new(FALSE, FALSE, sizeof(WeftPriority), 1);
    task->level = level;
    append_step(task->priorities, (WeftPriority){time, level, own_level, WEFT_POLICY_UNKNOWN});
}

void weft_task_change_level(Task *task, int64_t time, WeftLevel level)
{
    if (level == WEFT_LEVEL_UNKNOWN || level > WEFT_LEVEL_LAST)
        return;
    const WeftPriority *last = last_step(task->priorities);
    const bool is_boosted = last && weft_priority_is_boosted(*last);
    set_levels(task, time, level, is_boosted ? MAX(level, last->own_level) : level);
}

void weft_handle_boost(WeftMachine *machine, Cpu *cpu, const WeftSchedEvent *event)
{
    (void)cpu;
    Task *task = weft_task_get_unless_ended(machine, event->other_tid, event->time);
    if (!task || event->level == WEFT_LEVEL_UNKNOWN || event->other_level == WEFT_LEVEL_UNKNOWN)
        return;
    weft_task_see_level(task, task->since, event->level);
    WeftPriority *last = last_step(task->priorities);
    if (!last || event->other_level > WEFT_LEVEL_LAST)
        return;
    /* A boost ends whose start the trace lacks. */
    if (!weft_priority_is_boosted(*last) && event->other_level > last->level)
        last->own_level = event->other_level;
    set_levels(task, event->time, event->other_level, MAX(event->other_level, last->own_level));
}

typedef struct {
    uint32_t thread;
    bool is_exact;
    WeftPriority priority;
} Statement;

typedef struct {
    const Statement *next;
    const Statement *end;
} Statements;

static int compare_statements(gconstpointer a, gconstpointer b)
{
    const Statement *left = a, *right = b;
    return left->thread != right->thread
               ? WEFT_COMPARE(left->thread, right->thread)
               : WEFT_COMPARE(left->priority.since, right->priority.since);
}

static bool suits(WeftPolicy policy, WeftLevel level)
{
    return weft_policy_class(policy) == weft_level_policy(level);
}

static GArray *list_statements(const WeftMachine *machine)
{
    GArray *statements = g_array_new(FALSE, FALSE, sizeof(Statement));
    for (guint i = 0; i < machine->priorities->len; i++) {
        const WeftPriorityRecord *record =
            &g_array_index(machine->priorities, WeftPriorityRecord, i);
        const uint32_t thread = weft_trace_find_thread(machine->trace, record->tid, record->time);
        if (thread == WEFT_NONE || record->policy > WEFT_POLICY_DEADLINE ||
            record->level > WEFT_LEVEL_LAST || record->boosted_level > record->level)
            continue;
        const WeftLevel own = (WeftLevel)record->level;
        const Statement statement = {
            thread,
            record->flags & WEFT_PRIORITY_EXACT,
            {record->time, record->boosted_level ? (WeftLevel)record->boosted_level : own, own,
             !own || suits(record->policy, own) ? (uint8_t)record->policy : WEFT_POLICY_UNKNOWN},
        };
        g_array_append_val(statements, statement);
    }
    g_array_sort(statements, compare_statements);
    return statements;
}

/* A policy is read some time after it was set, so after a change of class the first reading that
 * suits the new level holds from that change on. */
static void add_policies(GArray *steps, const GArray *seen, Statements stated, WeftPolicy policy)
{
    WeftPolicy class = weft_policy_class(policy);
    for (guint i = 0; i < seen->len; i++) {
        WeftPriority step = g_array_index(seen, WeftPriority, i);
        const int64_t end =
            i + 1 < seen->len ? g_array_index(seen, WeftPriority, i + 1).since : INT64_MAX;
        bool is_new_class = class != weft_level_policy(step.own_level);
        class = weft_level_policy(step.own_level);
        if (class == WEFT_POLICY_DEADLINE)
            policy = class;
        step.policy = suits(policy, step.own_level) ? (uint8_t)policy : WEFT_POLICY_UNKNOWN;
        append_step(steps, step);
        for (; stated.next < stated.end && stated.next->priority.since < end; stated.next++) {
            policy = stated.next->priority.policy;
            if (!suits(policy, step.own_level))
                continue;
            step.since = is_new_class ? step.since : MAX(step.since, stated.next->priority.since);
            step.policy = (uint8_t)policy;
            is_new_class = false;
            append_step(steps, step);
        }
    }
}

static void settle_thread(WeftTrace *trace, uint32_t index, GArray *seen, Statements stated)
{
    WeftThread *thread = &trace->threads[index];
    const int64_t birth = weft_thread_life(thread).from;
    const WeftPriority inherited =
        thread->creator < index
            ? weft_priorities_at(&trace->threads[thread->creator].priorities, birth)
            : (WeftPriority){0};
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(WeftPriority));
    if (seen && !(stated.next < stated.end && stated.next->is_exact)) {
        add_policies(steps, seen, stated, inherited.policy);
    } else {
        for (; stated.next < stated.end; stated.next++) {
            if (stated.next->priority.level != WEFT_LEVEL_UNKNOWN)
                append_step(steps, stated.next->priority);
        }
    }
    if (steps->len == 0)
        return;
    WeftPriorities all = {(WeftPriority *)steps->data, steps->len};
    const WeftSlice kept = weft_priorities_slice(&all, weft_thread_life(thread));
    all.steps[kept.first].since = birth;
    thread->priorities.count = kept.end - kept.first;
    thread->priorities.steps =
        g_memdup2(all.steps + kept.first, thread->priorities.count * sizeof(WeftPriority));
}

void weft_pass_settle_priorities(WeftMachine *machine)
{
    g_autoptr(GArray) statements = list_statements(machine);
    const Statement *rows = (const Statement *)statements->data;
    guint next = 0;
    for (uint32_t i = 0; i < machine->trace->thread_count; i++) {
        const guint first = next;
        while (next < statements->len && rows[next].thread == i)
            next++;
        settle_thread(machine->trace, i, machine_task(machine, i)->priorities,
                      rows ? (Statements){rows + first, rows + next} : (Statements){0});
    }
}
