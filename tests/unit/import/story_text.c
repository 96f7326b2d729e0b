/* A story as the kernel, trace-cmd and Android's tools would print it. */
#include "tests/unit/import/story.h"

#include <inttypes.h>

typedef struct {
    const StoryKernel *kernel;
    StoryText form;
    GString *out;
    const char *newline;
} Printer;

#define PRINT(...) g_string_append_printf(printer->out, __VA_ARGS__)

static bool is_report(const Printer *printer)
{
    return printer->form == STORY_TEXT_REPORT || printer->form == STORY_TEXT_RAW_REPORT;
}

static void print_head(const Printer *printer, const StoryEvent *event)
{
    const char *name = event->tid == 0 ? "<idle>" : story_name(event->tid);
    char context = event->in_interrupt ? 'h' : '.';
    int64_t seconds = event->time / 1000000000;
    int64_t ns = event->time % 1000000000;
    if (printer->form == STORY_TEXT_RAW_REPORT) {
        PRINT("name: %16s-%-5d [%03u] d.%c2. %5" PRId64 ".%09" PRId64 ": (+120)    ", name,
              event->tid, event->cpu, context, seconds, ns);
        return;
    }
    if (printer->form == STORY_TEXT_KERNEL)
        PRINT("%16s-%-7d [%03u] d.%c2.", name, event->tid, event->cpu, context);
    else if (printer->form == STORY_TEXT_OLD_KERNEL)
        PRINT("%16s-%-5d [%03u] d.%c2", "<...>", event->tid, event->cpu, context);
    else if (printer->form == STORY_TEXT_REPORT)
        PRINT("%8.8s-%-5d %3ud.%c2.", name, event->tid, event->cpu, context);
    else
        PRINT("com.example.app-%d (-----) [%03u] dn%c2", event->tid, event->cpu, context);
    PRINT(" %5" PRId64 ".%06" PRId64 ": ", seconds, ns / 1000);
}

static void print_switch(const Printer *printer, const StoryEvent *event)
{
    const char *name = story_name(event->tid);
    const char *next = story_name(event->other_tid);
    uint32_t bits = story_state_bits(printer->kernel, event->state);
    int bit = g_bit_nth_lsf(bits & 0xff, -1) + 1;
    if (printer->form == STORY_TEXT_REPORT) {
        PRINT("sched_switch:         %s:%d [120] %c ==> %s:%d [-1]", name, event->tid,
              "RSDTtZXxW"[bit], next, event -> other_tid);
        return;
    }
    PRINT("sched_switch: prev_comm=%s prev_pid=%d prev_prio=120 prev_state=", name, event->tid);
    if (printer->form == STORY_TEXT_RAW_REPORT)
        PRINT(event->tid % 2 ? "%u" : "0x%x", bits);
    else if (printer->form == STORY_TEXT_ATRACE && bits == 2)
        PRINT("D|K ==>");
    else
        PRINT("%c%s ==>",
              (printer->kernel->preempted_bit == 0x100 ? "RSDTtXZPI" : "RSDTtZXxK")[bit],
              event->state == '+' ? "+" : "");
    PRINT(" next_comm=%s next_pid=%d next_prio=120", next, event->other_tid);
}

static void print_waking(const Printer *printer, const StoryEvent *event)
{
    const char *name = story_name(event->other_tid);
    if (printer->form == STORY_TEXT_REPORT)
        PRINT("sched_waking:         %s:%d [120] CPU:%03u", name, event->other_tid, event->cpu);
    else
        PRINT("sched_waking: comm=%s pid=%d prio=120 %scpu=%03u", name, event->other_tid,
              printer->form == STORY_TEXT_OLD_KERNEL ? "success=1 " : "target_", event->cpu);
}

static void print_futex(const Printer *printer, const StoryEvent *event)
{
    bool is_exit = event->kind == STORY_FUTEX_EXIT;
    uint64_t address = event->value;
    if (printer->kernel->has_raw_calls && is_exit)
        PRINT("sys_exit: NR 98 = 0");
    else if (printer->kernel->has_raw_calls)
        PRINT("sys_enter: NR 98 (%" PRIx64 ", 80, 12, 0, 0, 0)", address);
    else if (is_exit)
        PRINT("%s", printer->form == STORY_TEXT_RAW_REPORT ? "sys_exit_futex: nr=202 ret=0x0"
                    : is_report(printer)                   ? "sys_exit_futex:       0x0"
                                                           : "sys_futex -> 0x0");
    else if (printer->form == STORY_TEXT_RAW_REPORT)
        PRINT("sys_enter_futex: nr=202 uaddr=0x%" PRIx64 " op=0x00000080 val=0x00000012", address);
    else if (printer->form == STORY_TEXT_REPORT)
        PRINT("sys_enter_futex: op=FUTEX_WAIT|FUTEX_PRIVATE_FLAG uaddr=0x%" PRIx64 " val=0x12",
              address);
    else if (printer->form == STORY_TEXT_KERNEL)
        PRINT("sys_futex(uaddr: 0x%" PRIx64 ", op: 0x80, val: 0x12, utime: 0)", address);
    else
        PRINT("sys_futex(uaddr: %" PRIx64 ", op: 80, val: 12, utime: 0)", address);
}

static void print_stack(const Printer *printer)
{
    bool is_raw = printer->form == STORY_TEXT_RAW_REPORT;
    PRINT("%s%s", is_report(printer) ? "kernel_stack:         " : "",
          is_raw ? "" : "<stack trace>");
    for (size_t i = 0; i < G_N_ELEMENTS(story_functions); i++)
        PRINT(is_raw                               ? "%s\t=> %s"
              : is_report(printer)                 ? "%s=> %s (ffffffffc0001010)"
              : printer->form == STORY_TEXT_KERNEL ? "%s => %s+0x10/0x90 [module]"
                                                   : "%s => %s",
              is_raw && i == 0 ? "" : printer->newline, story_functions[i]);
}

static void print_event(const Printer *printer, const StoryEvent *event)
{
    const char *parent = printer->form == STORY_TEXT_RAW_REPORT ? "parent_" : "";
    print_head(printer, event);
    if (event->kind == STORY_SWITCH)
        print_switch(printer, event);
    else if (event->kind == STORY_WAKING)
        print_waking(printer, event);
    else if (event->kind == STORY_FORK)
        PRINT("sched_process_fork: %scomm=%s %spid=%d child_comm=%s child_pid=%d", parent,
              story_name(event->tid), parent, event->tid, story_name(event->other_tid),
              event->other_tid);
    else if (event->kind == STORY_FUTEX_ENTER || event->kind == STORY_FUTEX_EXIT)
        print_futex(printer, event);
    else if (event->kind == STORY_TIMER)
        PRINT("hrtimer_expire_entry: hrtimer=00000000 function=hrtimer_wakeup now=1");
    else if (event->kind == STORY_STACK)
        print_stack(printer);
    else if (printer->form == STORY_TEXT_OLD_KERNEL)
        PRINT("rcu_read_lock <-do_idle");
    else
        PRINT("cpu_idle: state=2");
}

GBytes *story_as_text(const Story *story, const StoryKernel *kernel, StoryText form)
{
    const Printer *printer = &(Printer){kernel, form, g_string_new(NULL),
                                        form == STORY_TEXT_LEGACY_HTML ? "\\n\\\n" : "\n"};
    if (form == STORY_TEXT_HTML)
        PRINT("<!DOCTYPE html>\n<script>\nlet a = b-1;\n</script>\n"
              "<script class=\"trace-data\" type=\"application/text\">\n");
    else if (form == STORY_TEXT_LEGACY_HTML)
        PRINT("<!DOCTYPE HTML>\n<script>\nvar linuxPerfData = \"\\\n");
    if (is_report(printer))
        PRINT("version = 6\nCPU 9 is empty\ncpus=%u\n", story->cpu_count);
    else
        PRINT("# tracer: nop%s# entries-in-buffer/entries-written: 9/9   #P:%u%s", printer->newline,
              story->cpu_count, printer->newline);

    for (guint i = 0; i < story->events->len; i++) {
        const StoryEvent *event = &g_array_index(story->events, StoryEvent, i);
        if (event->kind != STORY_LOSS)
            print_event(printer, event);
        else
            PRINT(is_report(printer) ? "CPU:%u [%" PRIu64 " EVENTS DROPPED]"
                                     : "CPU:%u [LOST %" PRIu64 " EVENTS]",
                  event->cpu, event->value);
        PRINT("%s", printer->newline);
    }
    if (form == STORY_TEXT_HTML || form == STORY_TEXT_LEGACY_HTML)
        PRINT("  </script>\n<script class=\"trace-data\">\n{\"traceEvents\": []}\n</script>\n");
    return g_string_free_to_bytes(printer->out);
}
