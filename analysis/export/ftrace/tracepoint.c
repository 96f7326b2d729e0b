#include "analysis/export/ftrace/tracepoint.h"

#include "format/cursor.h"

#include <string.h>

typedef enum {
    SOURCE_ZERO,
    SOURCE_TID,
    SOURCE_NAME,
    SOURCE_OTHER_TID,
    SOURCE_OTHER_NAME,
    SOURCE_LEVEL,
    SOURCE_OTHER_LEVEL,
    SOURCE_STATE,
    SOURCE_TARGET_CPU,
    SOURCE_ADDRESS,
    SOURCE_VALUE,
    SOURCE_EXPECTED,
    SOURCE_DEVICE, /* these two are strings of any length, stored after the fields */
    SOURCE_TEXT,
} Source;

enum {
    MAX_FIELDS = 7,
    COMMON_SIZE = 8,
    FLAGS_OFFSET = 2,
    PID_OFFSET = 4,
    MAX_TEXT_SIZE = 1024, /* leaves any page room for the event */
};

typedef struct {
    const char *declaration;
    uint32_t size;
    Source source;
} Field;

struct WeftTracepoint {
    const char *system;
    const char *name;
    Field fields[MAX_FIELDS + 1];
    const char *print;
};

/* clang-format off */
#define COMM(name, source) {"char " name "[16]", WEFT_COMM_SIZE, source}
#define INT(name, source) {"int " name, 4, source}
#define LONG(name, source) {"s64 " name, 8, source}
#define STRING(name, source) {"__data_loc char[] " name, 4, source}
#define WAKEUP(name)                                                                               \
    {"sched", name,                                                                                \
     {COMM("comm", SOURCE_OTHER_NAME), INT("pid", SOURCE_OTHER_TID),               \
      INT("prio", SOURCE_OTHER_LEVEL), INT("target_cpu", SOURCE_TARGET_CPU)},                                                       \
     "\"comm=%s pid=%d prio=%d target_cpu=%03d\", REC->comm, REC->pid, REC->prio, REC->target_cpu"}

static const WeftTracepoint tracepoints[] = {
    [WEFT_SCHED_NONE] = {NULL, NULL, {STRING("text", SOURCE_TEXT)}, "\"%s\", __get_str(text)"},
    [WEFT_SCHED_SWITCH] = {"sched", "sched_switch",
        {COMM("prev_comm", SOURCE_NAME), INT("prev_pid", SOURCE_TID),
         INT("prev_prio", SOURCE_LEVEL), LONG("prev_state", SOURCE_STATE),
         COMM("next_comm", SOURCE_OTHER_NAME), INT("next_pid", SOURCE_OTHER_TID),
         INT("next_prio", SOURCE_OTHER_LEVEL)},
        "\"prev_comm=%s prev_pid=%d prev_prio=%d prev_state=%s ==> next_comm=%s next_pid=%d "
        "next_prio=%d\", REC->prev_comm, REC->prev_pid, REC->prev_prio, REC->prev_state ? "
        "__print_flags(REC->prev_state, \"|\", { 0x01, \"S\" }, { 0x02, \"D\" }, { 0x04, \"T\" }, "
        "{ 0x10, \"X\" }, { 0x80, \"I\" }, { 0x200, \"W\" }) : \"R\", REC->next_comm, "
        "REC->next_pid, REC->next_prio"},
    [WEFT_SCHED_WAKING] = WAKEUP("sched_waking"),
    [WEFT_SCHED_WAKEUP] = WAKEUP("sched_wakeup"),
    [WEFT_SCHED_WAKEUP_NEW] = WAKEUP("sched_wakeup_new"),
    [WEFT_SCHED_FORK] = {"sched", "sched_process_fork",
        {COMM("parent_comm", SOURCE_NAME), INT("parent_pid", SOURCE_TID),
         COMM("child_comm", SOURCE_OTHER_NAME), INT("child_pid", SOURCE_OTHER_TID)},
        "\"comm=%s pid=%d child_comm=%s child_pid=%d\", REC->parent_comm, REC->parent_pid, "
        "REC->child_comm, REC->child_pid"},
    [WEFT_SCHED_NEW_TASK] = {"task", "task_newtask",
        {INT("pid", SOURCE_OTHER_TID), COMM("comm", SOURCE_OTHER_NAME),
         LONG("clone_flags", SOURCE_VALUE)},
        "\"pid=%d comm=%s clone_flags=%llx\", REC->pid, REC->comm, REC->clone_flags"},
    [WEFT_SCHED_EXEC] = {"sched", "sched_process_exec",
        {INT("pid", SOURCE_TID), INT("old_pid", SOURCE_OTHER_TID)},
        "\"filename=? pid=%d old_pid=%d\", REC->pid, REC->old_pid"},
    [WEFT_SCHED_EXIT] = {"sched", "sched_process_exit",
        {COMM("comm", SOURCE_NAME), INT("pid", SOURCE_TID), INT("prio", SOURCE_LEVEL)},
        "\"comm=%s pid=%d prio=%d\", REC->comm, REC->pid, REC->prio"},
    [WEFT_SCHED_RENAME] = {"task", "task_rename",
        {INT("pid", SOURCE_OTHER_TID), COMM("newcomm", SOURCE_OTHER_NAME)},
        "\"pid=%d oldcomm=? newcomm=%s oom_score_adj=0\", REC->pid, REC->newcomm"},
    [WEFT_SCHED_MIGRATE] = {"sched", "sched_migrate_task",
        {COMM("comm", SOURCE_OTHER_NAME), INT("pid", SOURCE_OTHER_TID),
         INT("prio", SOURCE_OTHER_LEVEL), INT("dest_cpu", SOURCE_TARGET_CPU)},
        "\"comm=%s pid=%d prio=%d dest_cpu=%d\", REC->comm, REC->pid, REC->prio, REC->dest_cpu"},
    [WEFT_SCHED_BOOST] = {"sched", "sched_pi_setprio",
        {COMM("comm", SOURCE_OTHER_NAME), INT("pid", SOURCE_OTHER_TID),
         INT("oldprio", SOURCE_LEVEL), INT("newprio", SOURCE_OTHER_LEVEL)},
        "\"comm=%s pid=%d oldprio=%d newprio=%d\", REC->comm, REC->pid, REC->oldprio, REC->newprio"},
    [WEFT_SCHED_FUTEX_ENTER] = {"syscalls", "sys_enter_futex",
        {LONG("uaddr", SOURCE_ADDRESS), LONG("op", SOURCE_VALUE), LONG("val", SOURCE_EXPECTED),
         LONG("utime", SOURCE_ZERO), LONG("uaddr2", SOURCE_ZERO), LONG("val3", SOURCE_ZERO)},
        "\"uaddr: 0x%08llx, op: 0x%08llx, val: 0x%08llx\", REC->uaddr, REC->op, REC->val"},
    [WEFT_SCHED_FUTEX_EXIT] = {"syscalls", "sys_exit_futex",
        {LONG("ret", SOURCE_VALUE)}, "\"0x%llx\", REC->ret"},
    [WEFT_SCHED_TIMER_START] = {NULL, NULL, {STRING("text", SOURCE_TEXT)}, "\"%s\", __get_str(text)"},
    [WEFT_SCHED_SLEEP_EXIT] = {"syscalls", "sys_exit_clock_nanosleep",
        {LONG("ret", SOURCE_ZERO)}, "\"0x%llx\", REC->ret"},
    [WEFT_SCHED_TIMER_ENTER] = {"timer", "timer_expire_entry",
        {LONG("timer", SOURCE_ZERO)}, "\"timer=%llx\", REC->timer"},
    [WEFT_SCHED_IRQ_ENTER] = {"irq", "irq_handler_entry",
        {STRING("name", SOURCE_DEVICE)}, "\"name=%s\", __get_str(name)"},
    [WEFT_SCHED_SOFTIRQ_ENTER] = {"irq", "softirq_entry",
        {INT("vec", SOURCE_VALUE)}, "\"vec=%d\", REC->vec"},
    [WEFT_SCHED_HANDLER_EXIT] = {NULL, NULL, {STRING("text", SOURCE_TEXT)}, "\"%s\", __get_str(text)"},
};
/* clang-format on */

/* The bits that sched_switch's print format above names. */
static const uint64_t state_bits[] = {
    [WEFT_LEAVE_PREEMPTED] = 0,   [WEFT_LEAVE_SLEEPING] = 0x01, [WEFT_LEAVE_UNINTERRUPTIBLE] = 0x02,
    [WEFT_LEAVE_STOPPED] = 0x04,  [WEFT_LEAVE_DEAD] = 0x10,     [WEFT_LEAVE_IDLE] = 0x80,
    [WEFT_LEAVE_UNKNOWN] = 0x200,
};

static const uint8_t context_flags[] = {
    [WEFT_CONTEXT_SOFTIRQ] = 0x10, [WEFT_CONTEXT_HARDIRQ] = 0x08};

const WeftTracepoint *weft_tracepoint_for(const WeftSchedEvent *event)
{
    return &tracepoints[event->kind < G_N_ELEMENTS(tracepoints) ? event->kind : WEFT_SCHED_NONE];
}

const char *weft_tracepoint_system(const WeftTracepoint *tracepoint)
{
    return tracepoint->system;
}

const char *weft_tracepoint_name(const WeftTracepoint *tracepoint)
{
    return tracepoint->name;
}

static uint32_t align(uint32_t offset, const Field *field)
{
    return field->size == 8 ? (offset + 7) & ~7U : offset;
}

char *weft_tracepoint_format(const WeftTracepoint *tracepoint)
{
    GString *text =
        g_string_new("format:\n"
                     "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
                     "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
                     "\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
                     "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n");
    uint32_t offset = COMMON_SIZE;
    for (const Field *field = tracepoint->fields; field->declaration; offset += field++->size) {
        offset = align(offset, field);
        g_string_append_printf(text, "\tfield:%s;\toffset:%u;\tsize:%u;\tsigned:%d;\n",
                               field->declaration, offset, field->size,
                               !strstr(field->declaration, "char"));
    }
    g_string_append_printf(text, "\nprint fmt: %s\n", tracepoint->print);
    return g_string_free(text, FALSE);
}

static uint64_t read_number(const WeftSchedEvent *event, Source source)
{
    switch (source) {
    case SOURCE_TID:
        return (uint64_t)event->tid;
    case SOURCE_OTHER_TID:
        return (uint64_t)event->other_tid;
    case SOURCE_LEVEL:
        return (uint64_t)weft_level_to_kernel(event->level);
    case SOURCE_OTHER_LEVEL:
        return (uint64_t)weft_level_to_kernel(event->other_level);
    case SOURCE_STATE:
        return state_bits[event->leave];
    case SOURCE_TARGET_CPU:
        return event->target_cpu;
    case SOURCE_ADDRESS:
        return event->address;
    case SOURCE_VALUE:
        return (uint64_t)event->value;
    case SOURCE_EXPECTED:
        return event->expected;
    default:
        return 0;
    }
}

static guint grow(GByteArray *bytes, guint size)
{
    const guint start = bytes->len;
    memset(g_byte_array_set_size(bytes, start + size)->data + start, 0, size);
    return start;
}

static guint measure(WeftName name, guint limit)
{
    return name.size ? (guint)strnlen(name.text, MIN(name.size, limit)) : 0;
}

static void put_name(GByteArray *bytes, guint offset, WeftName name, guint limit)
{
    if (name.size > 0)
        memcpy(bytes->data + offset, name.text, measure(name, limit));
}

/* A layout with such a string has no other field, so the string can follow at once. */
static void put_string(GByteArray *bytes, guint offset, WeftName string)
{
    const guint size = measure(string, MAX_TEXT_SIZE) + 1;
    const guint start = grow(bytes, size);
    put_name(bytes, start, string, MAX_TEXT_SIZE);
    weft_store(bytes->data + offset, size << 16 | start, 4);
}

void weft_tracepoint_encode(const WeftTracepoint *tracepoint, const WeftSchedEvent *event,
                            WeftName text, GByteArray *bytes)
{
    grow(g_byte_array_set_size(bytes, 0), COMMON_SIZE);
    bytes->data[FLAGS_OFFSET] = context_flags[event->context];
    weft_store(bytes->data + PID_OFFSET, (uint64_t)event->tid, 4);
    for (const Field *field = tracepoint->fields; field->declaration; field++) {
        const guint offset = align(bytes->len, field);
        grow(bytes, offset + field->size - bytes->len);
        if (field->source == SOURCE_NAME || field->source == SOURCE_OTHER_NAME)
            put_name(bytes, offset, field->source == SOURCE_NAME ? event->name : event->other_name,
                     WEFT_COMM_SIZE - 1);
        else if (field->source == SOURCE_DEVICE || field->source == SOURCE_TEXT)
            put_string(bytes, offset, field->source == SOURCE_TEXT ? text : event->other_name);
        else
            weft_store(bytes->data + offset, read_number(event, field->source), field->size);
    }
}
