/* The fast path for compact events, against the machine's general path. */
#include "analysis/import/machine/machine.h"
#include "tests/support/run.h"

enum {
    SEED_COUNT = 60,
    EVENT_COUNT = 4000,
    CPU_COUNT = 3,
};

/* A scheduler that mostly keeps to the rules. */
typedef struct {
    GRand *random;
    int32_t thread_count;
    int32_t flaw_odds; /* one event in this many breaks a rule */
    int64_t time;
    int32_t running[CPU_COUNT];
    int32_t woken; /* last */
    bool is_asleep[1024];
    WeftMachine *compact;
    WeftMachine *full;
    GArray *pending; /* WeftCompactEvent: what `full` has had, and `compact` not yet */
} World;

static int32_t below(World *world, int32_t limit)
{
    return g_rand_int_range(world->random, 0, limit);
}

static bool is_running(const World *world, int32_t tid)
{
    for (int cpu = 0; cpu < CPU_COUNT; cpu++)
        if (world->running[cpu] == tid)
            return true;
    return false;
}

/* 0 if a few tries find none. */
static int32_t pick_thread(World *world, bool is_asleep)
{
    for (int try = 0; try < 8; try++) {
        const int32_t tid = try == 0 ? world->woken : 1 + below(world, world->thread_count);
        if (world->is_asleep[tid] == is_asleep && !is_running(world, tid))
            return tid;
    }
    return 0;
}

static void spoil(World *world, WeftCompactEvent *event)
{
    switch (below(world, 9)) {
    case 0:
        event->tid = below(world, world->thread_count + 2) - 1;
        break;
    case 1:
        event->other_tid = below(world, world->thread_count + 2) - 1;
        break;
    case 2:
        event->other_tid = event->tid;
        break;
    case 3:
        event->time -= below(world, 50000);
        break;
    case 4:
        event->leave = (uint8_t)below(world, WEFT_LEAVE_UNKNOWN + 1);
        break;
    case 5:
        event->context = (uint8_t)below(world, WEFT_CONTEXT_HARDIRQ + 1);
        break;
    case 6:
        event->name[0] = event->other_name[0] = '\0';
        break;
    case 7:
        event->target_cpu = UINT32_MAX;
        break;
    default:
        event->kind = event->kind == WEFT_SCHED_WAKING ? WEFT_SCHED_WAKEUP : event->kind;
    }
}

static void add_compact(World *world, WeftCompactEvent event)
{
    event.time = world->time += below(world, 4) ? below(world, 20000) : 0;
    event.context = WEFT_CONTEXT_TASK;
    event.target_cpu = (uint32_t)below(world, CPU_COUNT);
    event.level = (WeftLevel)(WEFT_LEVEL_NORMAL + below(world, 20) / 19);
    event.other_level = (WeftLevel)(WEFT_LEVEL_NORMAL + below(world, 20) / 19);
    g_snprintf(event.name, sizeof event.name, "out-%d", below(world, 100));
    g_snprintf(event.other_name, sizeof event.other_name, "in-%d", below(world, 100));
    if (below(world, world->flaw_odds) == 0)
        spoil(world, &event);
    const WeftSchedEvent full = weft_compact_event_expand(&event);
    weft_machine_feed(world->full, &full);
    g_array_append_val(world->pending, event);
}

static void catch_up(World *world)
{
    weft_machine_feed_compact(world->compact, (const WeftCompactEvent *)world->pending->data,
                              world->pending->len);
    g_array_set_size(world->pending, 0);
}

/* Something that has no compact form, and changes how later events are read. */
static void add_other(World *world, uint32_t cpu)
{
    static const WeftSchedKind kinds[] = {WEFT_SCHED_FUTEX_ENTER, WEFT_SCHED_FUTEX_EXIT,
                                          WEFT_SCHED_TIMER_ENTER, WEFT_SCHED_FORK};
    const WeftSchedEvent event = {
        .time = world->time,
        .kind = kinds[below(world, G_N_ELEMENTS(kinds))],
        .cpu = cpu,
        .tid = world->running[cpu],
        .other_tid = 1 + below(world, world->thread_count),
        .address = 0x10000,
        .value = 128, /* a private wait */
        .expected = 2,
    };
    const WeftRecord record = {WEFT_RECORD_TASK, .task = {.time = world->time + 30000,
                                                          .tid = world->running[cpu],
                                                          .cpu = cpu,
                                                          .change = WEFT_TASK_EXEC,
                                                          .name = "later"}};
    const int32_t choice = below(world, 10);
    catch_up(world);
    WeftMachine *machines[] = {world->compact, world->full};
    for (size_t i = 0; i < G_N_ELEMENTS(machines); i++) {
        if (choice == 0 && world->flaw_odds < 100)
            weft_machine_lose(machines[i], cpu, 1);
        else if (choice == 1)
            weft_machine_add(machines[i], &record);
        else
            weft_machine_feed(machines[i], &event);
    }
}

static void step(World *world)
{
    const uint32_t cpu = (uint32_t)below(world, CPU_COUNT);
    WeftCompactEvent event = {.cpu = (uint16_t)cpu, .tid = world->running[cpu]};
    if (below(world, 40) == 0) {
        add_other(world, cpu);
    } else if (below(world, 2) && (event.other_tid = pick_thread(world, true)) != 0) {
        world->is_asleep[world->woken = event.other_tid] = false;
        event.kind = WEFT_SCHED_WAKING;
        add_compact(world, event);
        event.kind = WEFT_SCHED_WAKEUP;
        add_compact(world, event);
    } else {
        event.kind = WEFT_SCHED_SWITCH;
        event.other_tid = world->running[cpu] = pick_thread(world, false);
        world->is_asleep[event.tid] = event.tid != 0 && below(world, 3) > 0;
        event.leave = world->is_asleep[event.tid] ? WEFT_LEAVE_SLEEPING : WEFT_LEAVE_PREEMPTED;
        add_compact(world, event);
    }
}

#define assert_same_rows(rows, others, count)                                                      \
    assert_same_bytes(rows, (count) * sizeof *(rows), others, (count) * sizeof *(rows))

static void check_same_starts(const WeftStarts *starts, const WeftStarts *others, uint32_t count)
{
    for (uint32_t i = 0; i <= count; i++)
        g_assert_cmpint(weft_starts_get(starts, i), ==, weft_starts_get(others, i));
}

static void check_same_thread(const WeftThread *thread, const WeftThread *other)
{
    const uint32_t count = other->track.count;
    g_assert_cmpstr(thread->name, ==, other->name);
    g_assert_cmpuint(thread->process, ==, other->process);
    g_assert_cmpuint(thread->track.count, ==, count);
    check_same_starts(&thread->track.starts, &other->track.starts, count);
    assert_same_rows(thread->track.state, other->track.state, count);
    assert_same_rows(thread->track.reason, other->track.reason, count);
    assert_same_rows(thread->track.detail, other->track.detail, count);
    g_assert_cmpuint(thread->priorities.count, ==, other->priorities.count);
    for (uint32_t i = 0; i < thread->priorities.count; i++)
        assert_same_bytes(&thread->priorities.steps[i], offsetof(WeftPriority, policy),
                          &other->priorities.steps[i], offsetof(WeftPriority, policy));
    g_assert_cmpuint(thread->wait_count, ==, other->wait_count);
    assert_same_rows(thread->waits, other->waits, thread->wait_count);
}

static void check_same_trace(const WeftTrace *trace, const WeftTrace *other)
{
    assert_same_rows(&trace->range, &other->range, 1);
    assert_same_rows(&trace->counters, &other->counters, 1);
    g_assert_cmpuint(trace->thread_count, ==, other->thread_count);
    for (uint32_t i = 0; i < trace->thread_count; i++)
        check_same_thread(&trace->threads[i], &other->threads[i]);
    for (uint32_t i = 0; i < CPU_COUNT; i++) {
        const WeftCpuTrack *track = &trace->cpus[i].track;
        g_assert_cmpuint(track->count, ==, other->cpus[i].track.count);
        check_same_starts(&track->starts, &other->cpus[i].track.starts, track->count);
        assert_same_rows(track->thread, other->cpus[i].track.thread, track->count);
    }
}

static void test_same_as_in_full(void)
{
    for (uint32_t seed = 0; seed < SEED_COUNT; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(WeftMachine) compact = weft_machine_create();
        g_autoptr(WeftMachine) full = weft_machine_create();
        g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(WeftCompactEvent));
        World world = {
            .random = random,
            .thread_count = seed % 5 == 0 ? 600 : 4 + (int32_t)seed % 7,
            .flaw_odds = seed % 3 == 0 ? 300 : 8,
            .time = 1000000,
            .compact = compact,
            .full = full,
            .pending = pending,
        };
        for (int i = 0; i < EVENT_COUNT; i++)
            step(&world);
        catch_up(&world);

        g_autoptr(WeftTrace) trace = weft_machine_finish(compact, "test", NULL);
        g_autoptr(WeftTrace) expected = weft_machine_finish(full, "test", NULL);
        g_assert_cmpuint(expected->counters.switches, >, EVENT_COUNT / 4);
        check_same_trace(trace, expected);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/compact/same-as-in-full", test_same_as_in_full);
    return g_test_run();
}
