#include "analysis/import/events/plan.h"

#include "analysis/import/machine/series/system_events.h"

typedef struct {
    const char *name;
    WeftSchedKind kind;
    const char *fields[ROLE_COUNT]; /* a leading ? marks one that some kernels lack */
} KnownEvent;

#define KERNEL_STACK "kernel_stack"

/* clang-format off */
#define WAKEUP_FIELDS {[OTHER_TID] = "pid", [OTHER_NAME] = "?comm", [OTHER_LEVEL] = "?prio", \
                       [TARGET_CPU] = "?target_cpu"}
#define FUTEX_FIELDS {[ADDRESS] = "uaddr", [VALUE] = "op", [EXPECTED] = "val"}

static const KnownEvent known_events[] = {
    {"sched_switch", WEFT_SCHED_SWITCH,
     {[TID] = "prev_pid", [NAME] = "?prev_comm", [STATE] = "prev_state", [LEVEL] = "?prev_prio",
      [OTHER_TID] = "next_pid", [OTHER_NAME] = "?next_comm", [OTHER_LEVEL] = "?next_prio"}},
    {"sched_waking", WEFT_SCHED_WAKING, WAKEUP_FIELDS},
    {"sched_wakeup", WEFT_SCHED_WAKEUP, WAKEUP_FIELDS},
    {"sched_wakeup_new", WEFT_SCHED_WAKEUP_NEW, WAKEUP_FIELDS},
    {"sched_process_fork", WEFT_SCHED_FORK,
     {[TID] = "parent_pid", [NAME] = "?parent_comm",
      [OTHER_TID] = "child_pid", [OTHER_NAME] = "?child_comm"}},
    {"task_newtask", WEFT_SCHED_NEW_TASK,
     {[OTHER_TID] = "pid", [OTHER_NAME] = "?comm", [VALUE] = "clone_flags"}},
    {"sched_process_exec", WEFT_SCHED_EXEC, {[TID] = "pid", [OTHER_TID] = "old_pid"}},
    {"sched_process_exit", WEFT_SCHED_EXIT, {[TID] = "pid", [NAME] = "?comm"}},
    {"task_rename", WEFT_SCHED_RENAME, {[OTHER_TID] = "?pid", [OTHER_NAME] = "newcomm"}},
    {"sched_migrate_task", WEFT_SCHED_MIGRATE,
     {[OTHER_TID] = "pid", [OTHER_NAME] = "?comm", [TARGET_CPU] = "dest_cpu"}},
    {"sched_pi_setprio", WEFT_SCHED_BOOST,
     {[OTHER_TID] = "pid", [OTHER_NAME] = "?comm", [LEVEL] = "oldprio", [OTHER_LEVEL] = "newprio"}},
    {"sys_enter_futex", WEFT_SCHED_FUTEX_ENTER, FUTEX_FIELDS},
    {"sys_enter_futex_time32", WEFT_SCHED_FUTEX_ENTER, FUTEX_FIELDS},
    {"sys_exit_futex", WEFT_SCHED_FUTEX_EXIT, {[VALUE] = "ret"}},
    {"sys_exit_futex_time32", WEFT_SCHED_FUTEX_EXIT, {[VALUE] = "ret"}},
    {"sys_enter_futex_wait", WEFT_SCHED_FUTEX_ENTER,
     {[ADDRESS] = "uaddr", [VALUE] = "flags", [EXPECTED] = "val"}},
    {"sys_enter_futex_wake", WEFT_SCHED_FUTEX_ENTER,
     {[ADDRESS] = "uaddr", [VALUE] = "flags", [EXPECTED] = "nr"}},
    {"sys_enter_futex_waitv", WEFT_SCHED_FUTEX_ENTER, {0}},
    {"sys_enter_futex_requeue", WEFT_SCHED_FUTEX_ENTER, {0}},
    {"sys_exit_futex_wait", WEFT_SCHED_FUTEX_EXIT, {[VALUE] = "ret"}},
    {"sys_exit_futex_wake", WEFT_SCHED_FUTEX_EXIT, {[VALUE] = "ret"}},
    {"sys_exit_futex_waitv", WEFT_SCHED_FUTEX_EXIT, {[VALUE] = "ret"}},
    {"sys_exit_futex_requeue", WEFT_SCHED_FUTEX_EXIT, {[VALUE] = "ret"}},
    {"sys_enter", WEFT_SCHED_FUTEX_ENTER, {[CALL_NUMBER] = "id", [WORDS] = "args"}},
    {"sys_exit", WEFT_SCHED_FUTEX_EXIT, {[CALL_NUMBER] = "id", [VALUE] = "ret"}},
    {"sys_exit_clock_nanosleep", WEFT_SCHED_SLEEP_EXIT, {0}},
    {"hrtimer_start", WEFT_SCHED_TIMER_START,
     {[ADDRESS] = "?hrtimer", [VALUE] = "?softexpires", [EXPECTED] = "?expires"}},
    {"hrtimer_expire_entry", WEFT_SCHED_TIMER_ENTER, {[ADDRESS] = "?hrtimer", [VALUE] = "?now"}},
    {"timer_expire_entry", WEFT_SCHED_TIMER_ENTER, {0}},
    {"irq_handler_entry", WEFT_SCHED_IRQ_ENTER, {[OTHER_NAME] = "?name"}},
    {"softirq_entry", WEFT_SCHED_SOFTIRQ_ENTER, {[VALUE] = "vec"}},
    {"hrtimer_expire_exit", WEFT_SCHED_HANDLER_EXIT, {0}},
    {"timer_expire_exit", WEFT_SCHED_HANDLER_EXIT, {0}},
    {"irq_handler_exit", WEFT_SCHED_HANDLER_EXIT, {0}},
    {"softirq_exit", WEFT_SCHED_HANDLER_EXIT, {0}},
    {KERNEL_STACK, WEFT_SCHED_NONE, {[VALUE] = "?size", [WORDS] = "caller"}},
    {"print", WEFT_SCHED_NONE, {[WORDS] = "buf"}},
};
/* clang-format on */

static const KnownEvent *find_known_event(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(known_events); i++)
        if (g_str_equal(known_events[i].name, name))
            return &known_events[i];
    return NULL;
}

static uint16_t find_system_event(const char *name)
{
    return weft_system_event_find((WeftName){name, (uint32_t)strlen(name)});
}

bool weft_plan_knows(const char *name)
{
    return find_known_event(name) || find_system_event(name);
}

static bool plan_field(Plan *plan, Role role, const struct tep_format_field *field)
{
    if (!field)
        return false;
    uint32_t size = (uint32_t)field->size;
    bool is_word = size == 1 || size == 2 || size == 4 || size == 8;
    bool is_text = role == NAME || role == OTHER_NAME;
    if (is_text ? (field->flags & TEP_FIELD_IS_DYNAMIC) && size != 4 : role != WORDS && !is_word)
        return false;
    /* An array of longs reaches to the end of the event, whatever its format says. */
    if (role == WORDS)
        size = 1;
    plan->fields[role] = (Field){(uint32_t)field->offset, size, (uint32_t)field->flags};
    if (role == ADDRESS)
        plan->fields[role].flags &= ~(uint32_t)TEP_FIELD_IS_SIGNED;
    plan->size = MAX(plan->size, (uint32_t)field->offset + (role == WORDS ? 0 : size));
    return true;
}

static WeftFutex2 find_futex2(const char *event)
{
    return g_str_equal(event, "sys_enter_futex_wait")      ? WEFT_FUTEX2_WAIT
           : g_str_equal(event, "sys_enter_futex_wake")    ? WEFT_FUTEX2_WAKE
           : g_str_equal(event, "sys_enter_futex_waitv")   ? WEFT_FUTEX2_WAITV
           : g_str_equal(event, "sys_enter_futex_requeue") ? WEFT_FUTEX2_REQUEUE
                                                           : 0;
}

/* An event that lacks a field feeds no series, and is otherwise sound. */
static void plan_system_event(Plan *plan, const char *name, struct tep_event *event)
{
    const uint16_t number = find_system_event(name);
    if (number == 0)
        return;
    const WeftSystemFields *wanted = &weft_system_event(number)->fields;
    const char *const names[ROLE_COUNT] = {
        [ADDRESS] = wanted->key,     [EXPECTED] = wanted->group, [VALUE] = wanted->value,
        [OTHER_NAME] = wanted->name, [NAME] = wanted->device,
    };
    for (Role role = 0; role < ROLE_COUNT; role++) {
        if (!names[role])
            continue;
        const bool is_optional = names[role][0] == '?';
        const struct tep_format_field *field = tep_find_field(event, names[role] + is_optional);
        /* A pointer to a string is of no use outside the kernel. */
        if (field && (role == NAME || role == OTHER_NAME) && !(field->flags & TEP_FIELD_IS_ARRAY))
            field = NULL;
        if (!plan_field(plan, role, field) && !is_optional)
            return;
    }
    plan->system = number;
}

bool weft_plan_init(Plan *plan, const char *name, struct tep_event *event)
{
    *plan = (Plan){0};
    if (!event || !plan_field(plan, TID, tep_find_common_field(event, "common_pid")))
        return false;
    plan_field(plan, FLAGS, tep_find_common_field(event, "common_flags"));
    plan_system_event(plan, name, event);
    const KnownEvent *known = find_known_event(name);
    if (!known)
        return true;

    for (Role role = 0; role < ROLE_COUNT; role++) {
        const char *field = known->fields[role];
        const bool is_optional = field && field[0] == '?';
        if (field && !plan_field(plan, role, tep_find_field(event, field + is_optional)) &&
            !is_optional)
            return false;
    }
    plan->kind = known->kind;
    plan->futex2 = find_futex2(name);
    if (g_str_equal(name, KERNEL_STACK))
        plan->result = WEFT_DECODED_KERNEL_STACK;
    return true;
}

static bool is_task_name(const Field *field)
{
    return field->size == WEFT_TASK_NAME_SIZE && !(field->flags & TEP_FIELD_IS_DYNAMIC);
}

WeftCompactLayout weft_plan_compact_layout(const Plan *plan)
{
    const WeftCompactLayout none = {.size = UINT32_MAX};
    if (!plan)
        return none;
    const Field *fields = plan->fields;
    const bool is_switch = plan->kind == WEFT_SCHED_SWITCH;
    const bool is_wakeup = plan->kind == WEFT_SCHED_WAKING || plan->kind == WEFT_SCHED_WAKEUP;
    const bool has_own_fields = is_switch ? is_task_name(&fields[NAME]) &&
                                                fields[STATE].size >= 4 && fields[LEVEL].size == 4
                                          : is_wakeup && fields[TARGET_CPU].size == 4;
    if (!has_own_fields || fields[FLAGS].size == 0 || fields[TID].size != 4 ||
        fields[OTHER_TID].size != 4 || fields[OTHER_LEVEL].size != 4 ||
        !is_task_name(&fields[OTHER_NAME]))
        return none;
    return (WeftCompactLayout){
        .size = plan->size,
        .flags = fields[FLAGS].offset,
        .tid = fields[TID].offset,
        .name = fields[NAME].offset,
        .other_tid = fields[OTHER_TID].offset,
        .other_name = fields[OTHER_NAME].offset,
        .state = fields[STATE].offset,
        .state_mask = is_switch ? UINT32_MAX : 0,
        .level = fields[LEVEL].offset,
        .other_level = fields[OTHER_LEVEL].offset,
        .target_cpu = fields[TARGET_CPU].offset,

        .kind = plan->kind,
    };
}
