#include "analysis/import/events/feed.h"

/* A CPU's last scheduler event. */
typedef struct {
    int64_t time;
    WeftSchedKind kind;
    int32_t tid;
    int32_t other_tid;
    uint32_t buffer;
    uint64_t switch_buffers; /* a bit for each buffer that has given this CPU a switch */
    bool wants_stack;
} Cpu;

struct WeftFeed {
    WeftMachine *machine;
    uint32_t kernel_module; /* 0 until the first frame */
    Cpu cpus[WEFT_MAX_CPUS];
};

/* Nanoseconds. Two buffers stamp the same event one after the other, with a stack dump at most in
 * between; even in an emulator that takes less than this. */
#define MAX_COPY_DELAY 1000000

WeftFeed *weft_feed_create(WeftMachine *machine)
{
    WeftFeed *feed = g_new0(WeftFeed, 1);
    feed->machine = machine;
    return feed;
}

void weft_feed_destroy(WeftFeed *feed)
{
    g_free(feed);
}

static bool is_copy(const Cpu *last, uint32_t buffer, const WeftSchedEvent *event)
{
    return buffer != last->buffer && event->kind == last->kind && event->tid == last->tid &&
           event->other_tid == last->other_tid &&
           (uint64_t)event->time - (uint64_t)last->time < MAX_COPY_DELAY;
}

static bool deserves_stack(const WeftSchedEvent *event)
{
    if (event->kind == WEFT_SCHED_SWITCH)
        return event->leave != WEFT_LEAVE_PREEMPTED && event->leave != WEFT_LEAVE_DEAD;
    return event->kind == WEFT_SCHED_WAKING || event->kind == WEFT_SCHED_WAKEUP;
}

void weft_feed_event(WeftFeed *feed, uint32_t buffer, const WeftSchedEvent *event)
{
    Cpu *cpu = &feed->cpus[event->cpu];
    if (event->kind == WEFT_SCHED_NONE) {
        cpu->wants_stack = false;
        weft_machine_feed(feed->machine, event);
        return;
    }
    if (G_UNLIKELY(is_copy(cpu, buffer, event)))
        return;

    /* Where one buffer's switches take over from another's, nothing was recorded in between. */
    uint64_t bit = UINT64_C(1) << buffer % 64;
    if (G_UNLIKELY(!(cpu->switch_buffers & bit)) && event->kind == WEFT_SCHED_SWITCH) {
        if (cpu->switch_buffers)
            weft_machine_lose(feed->machine, event->cpu, 0);
        cpu->switch_buffers |= bit;
    }
    cpu->time = event->time;
    cpu->kind = event->kind;
    cpu->tid = event->tid;
    cpu->other_tid = event->other_tid;
    cpu->buffer = buffer;
    cpu->wants_stack = deserves_stack(event);
    weft_machine_feed(feed->machine, event);
}

void weft_feed_loss(WeftFeed *feed, uint32_t cpu, uint64_t count)
{
    feed->cpus[cpu].wants_stack = false;
    weft_machine_lose(feed->machine, cpu, count);
}

bool weft_feed_wants_stack(const WeftFeed *feed, uint32_t cpu)
{
    return feed->cpus[cpu].wants_stack;
}

uint32_t weft_feed_add_frame(WeftFeed *feed, WeftName function, uint64_t address)
{
    WeftStacks *stacks = weft_machine_stacks(feed->machine);
    if (!feed->kernel_module)
        feed->kernel_module = weft_stacks_add_module(
            stacks, &(WeftModuleRecord){.flags = WEFT_MODULE_KERNEL, .path = "[kernel]"});

    char name[512]; /* the kernel's own limit on a symbol */
    size_t size = MIN(function.size, sizeof name - 1);
    *(char *)mempcpy(name, function.text, size) = '\0';
    uint64_t offset = size > 0 ? 0 : address;
    WeftFrameRecord frame = {
        .module = feed->kernel_module,
        .function = name,
        .offset = offset,
        .function_offset = offset,
    };
    return weft_stacks_add_frame(stacks, &frame);
}

void weft_feed_stack(WeftFeed *feed, uint32_t cpu, const uint32_t *frames, size_t count)
{
    Cpu *last = &feed->cpus[cpu];
    if (!last->wants_stack || count == 0)
        return;
    last->wants_stack = false;

    uint32_t stack = WEFT_STACK_NONE;
    while (count > 0)
        stack = weft_stacks_add_stack(weft_machine_stacks(feed->machine), stack, frames[--count]);
    WeftRecord record;
    if (last->kind == WEFT_SCHED_SWITCH)
        record = (WeftRecord){WEFT_RECORD_BLOCK,
                              .block = {.time = last->time, .tid = last->tid, .stack = stack}};
    else
        record = (WeftRecord){WEFT_RECORD_WAKE,
                              .wake = {last->time, last->tid, last->other_tid, .stack = stack}};
    weft_machine_add(feed->machine, &record);
}
