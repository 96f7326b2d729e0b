/* A story as tracepoint formats and ring-buffer pages. One description of each event's fields makes
 * both its format and its bytes. */
#include "tests/unit/import/story.h"

#include "format/page_builder.h"

enum {
    FIRST_ID = 300,
    NAME_SIZE = 16,
    X86_64_FUTEX = 202
};

typedef struct {
    const StoryKernel *kernel;
    GString *format; /* or NULL */
    uint8_t bytes[256];
    uint32_t size;
} Packer;

static uint8_t *put_field(Packer *packer, const char *declaration, uint32_t size, uint32_t align)
{
    packer->size = (packer->size + align - 1) / align * align;
    if (packer->format)
        g_string_append_printf(packer->format, "\tfield:%s;\toffset:%u;\tsize:%u;\tsigned:%d;\n",
                               declaration, packer->size, size, !strstr(declaration, "unsigned"));
    packer->size += size;
    return packer->bytes + packer->size - size;
}

static void put_number(Packer *packer, const char *declaration, uint32_t size, uint64_t value)
{
    weft_store(put_field(packer, declaration, size, size), value, size);
}

static void put_int(Packer *packer, const char *declaration, int32_t value)
{
    put_number(packer, declaration, 4, (uint64_t)value);
}

static void put_long(Packer *packer, const char *declaration, uint64_t value)
{
    put_number(packer, declaration, packer->kernel->long_size, value);
}

static void put_longs(Packer *packer, const char *declaration, const uint64_t values[3])
{
    uint32_t size = packer->kernel->long_size;
    uint8_t *bytes = put_field(packer, declaration, 3 * size, size);
    for (size_t i = 0; i < 3; i++)
        weft_store(bytes + i * size, values[i], size);
}

static void put_name(Packer *packer, const char *declaration, int32_t tid)
{
    g_strlcpy((char *)put_field(packer, declaration, NAME_SIZE, 1), story_name(tid), NAME_SIZE);
}

static void put_dynamic_name(Packer *packer, uint8_t *location, int32_t tid)
{
    size_t size = g_strlcpy((char *)packer->bytes + packer->size, story_name(tid), NAME_SIZE) + 1;
    weft_store(location, size << 16 | packer->size, 4);
    packer->size += (uint32_t)size;
}

static void put_fork(Packer *packer, const StoryEvent *event)
{
    if (!packer->kernel->has_dynamic_names) {
        put_name(packer, "char parent_comm[16]", event->tid);
        put_int(packer, "pid_t parent_pid", event->tid);
        put_name(packer, "char child_comm[TASK_COMM_LEN]", event->other_tid);
        put_int(packer, "pid_t child_pid", event->other_tid);
        return;
    }
    uint8_t *parent = put_field(packer, "__data_loc char[] parent_comm", 4, 4);
    put_int(packer, "pid_t parent_pid", event->tid);
    uint8_t *child = put_field(packer, "__data_loc char[] child_comm", 4, 4);
    put_int(packer, "pid_t child_pid", event->other_tid);
    put_dynamic_name(packer, parent, event->tid);
    put_dynamic_name(packer, child, event->other_tid);
}

static const char *put_futex(Packer *packer, const StoryEvent *event)
{
    bool is_raw = packer->kernel->has_raw_calls;
    if (is_raw)
        put_long(packer, "long id", X86_64_FUTEX);
    else
        put_int(packer, "int __syscall_nr", X86_64_FUTEX);
    if (event->kind == STORY_FUTEX_EXIT) {
        put_long(packer, "long ret", 0);
        return is_raw ? "sys_exit" : "sys_exit_futex";
    }
    if (is_raw) {
        put_longs(packer, "unsigned long args[3]",
                  (uint64_t[]){event->value, STORY_FUTEX_OPERATION, STORY_FUTEX_VALUE});
        return "sys_enter";
    }
    const char *field = packer->kernel->futex_field;
    put_long(packer, field ? field : "u32 * uaddr", event->value);
    put_long(packer, "int op", STORY_FUTEX_OPERATION);
    put_long(packer, "u32 val", packer->kernel->has_mutex_waits ? 2 : STORY_FUTEX_VALUE);
    put_long(packer, "const struct __kernel_timespec * utime", 0);
    return "sys_enter_futex";
}

/* Returns the event's name. */
static const char *put_own_fields(Packer *packer, const StoryEvent *event)
{
    switch (event->kind) {
    case STORY_SWITCH:
        put_name(packer, "char prev_comm[16]", event->tid);
        put_int(packer, "pid_t prev_pid", event->tid);
        put_int(packer, "int prev_prio", 120);
        put_long(packer, "long prev_state", story_state_bits(packer->kernel, event->state));
        put_name(packer, "char next_comm[16]", event->other_tid);
        put_int(packer, "pid_t next_pid", event->other_tid);
        put_int(packer, "int next_prio", 120);
        return "sched_switch";
    case STORY_WAKING:
        put_name(packer, "char comm[16]", event->other_tid);
        put_int(packer, "pid_t pid", event->other_tid);
        put_int(packer, "int prio", 120);
        put_int(packer, "int target_cpu", (int32_t)event->cpu);
        return "sched_waking";
    case STORY_FORK:
        put_fork(packer, event);
        return "sched_process_fork";
    case STORY_FUTEX_ENTER:
    case STORY_FUTEX_EXIT:
        return put_futex(packer, event);
    case STORY_TIMER:
        put_long(packer, "void * hrtimer", 0);
        return "hrtimer_expire_entry";
    case STORY_STACK:
        put_int(packer, "int size", 3);
        put_longs(packer, "unsigned long caller[3]",
                  (uint64_t[]){0xc0001010, 0xc0002020, 0xc0003030});
        return "kernel_stack";
    default:
        put_int(packer, "int state", 2);
        return "cpu_idle";
    }
}

static const char *put_event(Packer *packer, const StoryEvent *event)
{
    put_number(packer, "unsigned short common_type", 2, FIRST_ID + event->kind);
    put_number(packer, "unsigned char common_flags", 1, event->in_interrupt ? 0x09 : 0x01);
    put_number(packer, "unsigned char common_preempt_count", 1, 0);
    put_int(packer, "int common_pid", event->tid);
    while (packer->size < packer->kernel->common_size)
        put_int(packer, "int common_padding", -1);
    if (packer->format)
        g_string_append_c(packer->format, '\n');
    return put_own_fields(packer, event);
}

static void append_state_format(GString *format, uint32_t preempted_bit)
{
    const char *letters = preempted_bit == 0x100 ? "SDTtXZPI" : "SDTtZXxKWPN";
    g_string_append_printf(format, "\"%%s%%s\", __print_flags(REC->prev_state & (%u-1), \"|\"",
                           preempted_bit);
    for (uint32_t bit = 1; *letters && bit < preempted_bit; bit <<= 1)
        g_string_append_printf(format,
                               preempted_bit == 0x100 ? ", { 0x%04x, \"%c\" }" : ", { %u, \"%c\"} ",
                               bit, *letters++);
    g_string_append_printf(format, "), REC->prev_state & %u ? \"+\" : \"\"\n", preempted_bit);
}

GPtrArray *story_formats(const StoryKernel *kernel)
{
    GPtrArray *formats = g_ptr_array_new_with_free_func(g_free);
    for (StoryKind kind = 0; kind < STORY_LOSS; kind++) {
        g_autoptr(GString) fields = g_string_new(NULL);
        Packer packer = {.kernel = kernel, .format = fields};
        const char *name = put_event(&packer, &(StoryEvent){.kind = kind});
        g_string_append(fields, "\nprint fmt: ");
        if (kind == STORY_SWITCH)
            append_state_format(fields, kernel->preempted_bit);
        else
            g_string_append(fields, "\"\"\n");
        g_ptr_array_add(formats, g_strdup_printf("name: %s\nID: %u\nformat:\n%s", name,
                                                 FIRST_ID + kind, fields->str));
    }
    return formats;
}

static void keep_page(G_GNUC_UNUSED uint32_t cpu, const void *page, size_t size, void *data)
{
    g_byte_array_append(data, page, (guint)size);
}

GByteArray *story_pages(const Story *story, const StoryKernel *kernel, uint32_t cpu, int64_t from,
                        int64_t to, uint32_t kinds)
{
    GByteArray *pages = g_byte_array_new();
    g_autoptr(WeftPageBuilder) builder =
        weft_page_builder_create(cpu, kernel->page_size, kernel->long_size, keep_page, pages);
    for (guint i = 0; i < story->events->len; i++) {
        const StoryEvent *event = &g_array_index(story->events, StoryEvent, i);
        if (event->cpu != cpu || event->time < from || event->time >= to ||
            !(kinds >> event->kind & 1))
            continue;
        if (event->kind == STORY_LOSS) {
            weft_page_builder_lose(builder, event->value);
            continue;
        }
        Packer packer = {.kernel = kernel};
        put_event(&packer, event);
        g_assert_true(weft_page_builder_add(builder, event->time, packer.bytes, packer.size));
    }
    weft_page_builder_flush(builder);
    return pages;
}
