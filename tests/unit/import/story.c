#include "tests/unit/import/story.h"

const StoryKernel story_kernel = {8, 4096, 8, 0x100, .has_dynamic_names = true};
const char *const story_functions[] = {"__schedule", "futex_wait", "do_syscall_64"};

const char *story_name(int32_t tid)
{
    static const char *const names[] = {
        "worker",      "a b",          "x ==> y",        "pid=7 prio=1",    "w:3 [120] S",
        "=SUM(A1),x",  "[002] 1.5: z", "a-1 [002] 1: z", "q prev_pid=3",    "pool/u8:1-event",
        "<b>&amp;\"q", "bad\xff\xfe",  "t\303\242che",   "123456789012345",
    };
    return tid == 0 ? "swapper" : names[(size_t)tid % G_N_ELEMENTS(names)];
}

uint32_t story_state_bits(const StoryKernel *kernel, char state)
{
    bool is_current = kernel->preempted_bit == 0x100;
    uint32_t bits = state == 'S'   ? 1
                    : state == 'D' ? 2
                    : state == 'X' ? (is_current ? 0x10 : 0x40)
                    : state == 'I' ? (is_current ? 0x80 : 0x402)
                                   : 0;
    if (state == '+')
        return kernel->preempted_bit;
    return kernel->has_shifted_states ? MAX(bits << 1, 1) : bits;
}

typedef enum {
    UNBORN,
    RUNNABLE,
    RUNNING,
    ASLEEP,
    DEAD,
} Status;

typedef struct {
    Story *story;
    GRand *random;
    int64_t time;
    uint32_t cpu;
    int32_t *running; /* by CPU */
    Status *threads;
    bool *owes_futex_exit;
    int32_t thread_count;
} Teller;

static void tell(Teller *teller, StoryEvent event)
{
    teller->time += 1000 * (int64_t)g_rand_int_range(teller->random, 1, 40);
    event.time = teller->time;
    event.cpu = teller->cpu;
    event.tid = teller->running[teller->cpu];
    g_array_append_val(teller->story->events, event);
}

static bool one_in(Teller *teller, int32_t count)
{
    return g_rand_int_range(teller->random, 0, count) == 0;
}

static void tell_switch(Teller *teller, int32_t next)
{
    int32_t tid = teller->running[teller->cpu];
    int32_t index = tid - STORY_FIRST_TID;
    const char *state = tid == 0              ? "R"
                        : one_in(teller, 400) ? "X"
                                              : &"SSSDR+"[g_rand_int_range(teller->random, 0, 6)];
    bool is_futex = *state == 'S' && one_in(teller, 2);
    if (is_futex)
        tell(teller, (StoryEvent){.kind = STORY_FUTEX_ENTER,
                                  .value = one_in(teller, 2) ? 0x601040 : 0x601080});
    tell(teller, (StoryEvent){.kind = STORY_SWITCH, .other_tid = next, .state = *state});
    if (tid > 0) {
        teller->owes_futex_exit[index] = is_futex;
        teller->threads[index] = *state == 'X' ? DEAD : strchr("SD", *state) ? ASLEEP : RUNNABLE;
    }
    if (is_futex)
        tell(teller, (StoryEvent){.kind = STORY_STACK});

    teller->running[teller->cpu] = next;
    if (next == 0)
        return;
    teller->threads[next - STORY_FIRST_TID] = RUNNING;
    if (teller->owes_futex_exit[next - STORY_FIRST_TID])
        tell(teller, (StoryEvent){.kind = STORY_FUTEX_EXIT});
}

static void tell_step(Teller *teller)
{
    teller->cpu = (uint32_t)g_rand_int_range(teller->random, 0, (int32_t)teller->story->cpu_count);
    int32_t index = g_rand_int_range(teller->random, 0, teller->thread_count);
    int32_t tid = STORY_FIRST_TID + index;
    bool is_idle = teller->running[teller->cpu] == 0;
    if (teller->threads[index] == RUNNABLE) {
        tell_switch(teller, tid);
    } else if (teller->threads[index] == ASLEEP) {
        bool by_timer = is_idle || one_in(teller, 4);
        if (by_timer)
            tell(teller, (StoryEvent){.kind = STORY_TIMER, .in_interrupt = true});
        tell(teller,
             (StoryEvent){.kind = STORY_WAKING, .other_tid = tid, .in_interrupt = by_timer});
        if (!by_timer)
            tell(teller, (StoryEvent){.kind = STORY_STACK});
        teller->threads[index] = RUNNABLE;
    } else if (teller->threads[index] == UNBORN && !is_idle) {
        tell(teller, (StoryEvent){.kind = STORY_FORK, .other_tid = tid});
        teller->threads[index] = RUNNABLE;
    } else if (!is_idle && one_in(teller, 2)) {
        tell_switch(teller, 0);
    } else {
        tell(teller, (StoryEvent){.kind = STORY_OTHER});
    }
}

Story *story_create_from(uint32_t cpu_count, const StoryEvent *events, size_t count)
{
    Story *story = g_new(Story, 1);
    *story = (Story){cpu_count, g_array_new(false, false, sizeof(StoryEvent))};
    g_array_append_vals(story->events, events, (guint)count);
    return story;
}

Story *story_create(uint32_t seed, uint32_t cpu_count, size_t length)
{
    size_t thread_count = 14 + 2 * (size_t)cpu_count;
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autofree int32_t *running = g_new0(int32_t, cpu_count);
    g_autofree Status *threads = g_new0(Status, thread_count);
    g_autofree bool *owes_futex_exit = g_new0(bool, thread_count);
    for (size_t i = 0; i < thread_count; i += 2)
        threads[i] = RUNNABLE;

    Teller teller = {story_create_from(cpu_count, NULL, 0),
                     random,
                     5000000000,
                     0,
                     running,
                     threads,
                     owes_futex_exit,
                     (int32_t)thread_count};
    while (teller.story->events->len < length)
        tell_step(&teller);
    tell(&teller, (StoryEvent){.kind = STORY_OTHER});
    return teller.story;
}

void story_destroy(Story *story)
{
    g_array_unref(story->events);
    g_free(story);
}
