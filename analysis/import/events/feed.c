#include "analysis/import/events/feed.h"

#include "analysis/import/events/event_stack.h"

typedef struct {
    /* Of its last scheduler event, the members before `cpu`. */
    WeftCompactEvent last;
    uint64_t switch_buffers; /* a bit for each buffer that has given this CPU a switch */
    uint64_t settled_buffer; /* 1 more than that of `last`, if it has given a switch; or else 0 */
    bool is_stack_due;       /* a stack that came now would be that of `last` */
} Cpu;

struct WeftFeed {
    WeftMachine *machine;
    uint32_t kernel_module; /* 0 until the first frame */
    Cpu cpus[WEFT_MAX_CPUS];
};

/* Nanoseconds. Two buffers stamp the same event one after the other, with a stack dump at most in
 * between; even in an emulator that takes less than this. */
#define MAX_COPY_DELAY 1000000

/* Events: as many as stay in the first-level cache until the machine takes them. */
#define NOTED_AT_ONCE 128

/* Events. Another thread has written them, and they are slow to come from its cache. */
#define READ_AHEAD 48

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

static bool is_copy(const WeftCompactEvent *last, uint32_t buffer, const WeftSchedEvent *event)
{
    return buffer != last->buffer && event->kind == last->kind && event->tid == last->tid &&
           event->other_tid == last->other_tid &&
           (uint64_t)event->time - (uint64_t)last->time < MAX_COPY_DELAY;
}

void weft_feed_event(WeftFeed *feed, uint32_t buffer, const WeftSchedEvent *event)
{
    Cpu *cpu = &feed->cpus[event->cpu];
    if (event->kind == WEFT_SCHED_NONE) {
        cpu->is_stack_due = false;
        weft_machine_feed(feed->machine, event);
        return;
    }
    if (G_UNLIKELY(is_copy(&cpu->last, buffer, event)))
        return;

    /* Where one buffer's switches take over from another's, nothing was recorded in between. */
    const uint64_t bit = UINT64_C(1) << buffer % 64;
    if (G_UNLIKELY(!(cpu->switch_buffers & bit)) && event->kind == WEFT_SCHED_SWITCH) {
        if (cpu->switch_buffers)
            weft_machine_lose(feed->machine, event->cpu, 0);
        cpu->switch_buffers |= bit;
    }
    cpu->last.time = event->time;
    cpu->last.tid = event->tid;
    cpu->last.other_tid = event->other_tid;
    cpu->last.kind = (uint8_t)event->kind;
    cpu->last.leave = (uint8_t)event->leave;
    cpu->last.buffer = buffer;
    cpu->settled_buffer = cpu->switch_buffers & bit ? buffer + UINT64_C(1) : 0;
    cpu->is_stack_due = true;
    weft_machine_feed(feed->machine, event);
}

/* Takes note of the events up to the first that comes from another buffer than before. */
static size_t note_compact(WeftFeed *feed, const WeftCompactEvent *events, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&events[i] + READ_AHEAD);
        Cpu *cpu = &feed->cpus[events[i].cpu];
        if (events[i].buffer + UINT64_C(1) != cpu->settled_buffer)
            return i;
        memcpy(&cpu->last, &events[i], offsetof(WeftCompactEvent, cpu));
        cpu->is_stack_due = true;
    }
    return count;
}

void weft_feed_compact(WeftFeed *feed, const WeftCompactEvent *events, size_t count)
{
    for (size_t done = 0; done < count;) {
        const size_t wanted = MIN(count - done, NOTED_AT_ONCE);
        const size_t noted = note_compact(feed, &events[done], wanted);
        weft_machine_feed_compact(feed->machine, &events[done], noted);
        done += noted;
        if (noted < wanted) {
            const WeftSchedEvent event = weft_compact_event_expand(&events[done]);
            weft_feed_event(feed, events[done++].buffer, &event);
        }
    }
}

void weft_feed_loss(WeftFeed *feed, uint32_t cpu, uint64_t count)
{
    feed->cpus[cpu].is_stack_due = false;
    weft_machine_lose(feed->machine, cpu, count);
}

bool weft_feed_wants_stack(const WeftFeed *feed, uint32_t cpu)
{
    const WeftSchedEvent last = weft_compact_event_expand(&feed->cpus[cpu].last);
    return feed->cpus[cpu].is_stack_due && weft_event_wants_stack(&last);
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
    if (!weft_feed_wants_stack(feed, cpu) || count == 0)
        return;
    feed->cpus[cpu].is_stack_due = false;

    uint32_t stack = WEFT_STACK_NONE;
    while (count > 0)
        stack = weft_stacks_add_stack(weft_machine_stacks(feed->machine), stack, frames[--count]);
    const WeftSchedEvent last = weft_compact_event_expand(&feed->cpus[cpu].last);
    const WeftRecord record = weft_event_stack_record(&last, stack);
    weft_machine_add(feed->machine, &record);
}
