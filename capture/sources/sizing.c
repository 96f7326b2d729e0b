#include "capture/sources/sizing.h"

#include "capture/kernel/clock.h"
#include "capture/options.h"
#include "capture/sources/wait_budget.h"
#include "capture/stacks/unwind_pool.h"
#include "capture/target/sample_rate.h"

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

/* The machine's budget does not take the rate below 125 Hz, which still has two samples in a frame
 * of a display. */
#define MAX_HALVINGS 3

/* A sample takes the whole size of a stack's copy in its ring, and about this much more. */
#define SAMPLE_OVERHEAD 512
/* A ring of samples lasts through a round, and through the next if the recorder is kept waiting. */
#define RING_TIME (120 * WEFT_CLOCK_MILLISECOND)
/* Above the safe rate, most CPUs are idle and the recorder is not kept waiting, so half will do. */
#define QUIET_RING_TIME (RING_TIME / 2)
/* The rings grow to this in all for such a rate, which is the default one on 256 CPUs. */
#define MAX_QUIET_RINGS (512 * MIB)

/* A buffer of events outlasts the longest round, even on a CPU that does nothing but switch. */
#define STORM_BYTES_PER_SECOND (40 * (int64_t)MIB)
#define MAX_ROUND_TIME (50 * WEFT_CLOCK_MILLISECOND)

/* No kind of buffer takes more than one part in this many of the memory, except at its least. */
#define MEMORY_PARTS 64

/* One thread drains the storms of this many CPUs. It is also the most that the recorder takes. */
#define CPUS_PER_THREAD 8
/* Each one that unwinds reads the binaries for itself. */
#define MAX_THREADS 16

/* The sizes of one kind of buffer for a CPU, and for all CPUs together. */
typedef struct {
    size_t least, most, total;
} Budget;

/* The most holds a quarter of a second of a storm, or of samples at the default rate. */
static const Budget event_budget = {MIB, 8 * MIB, 128 * MIB};
static const Budget sample_budget = {512 * KIB, 8 * MIB, 128 * MIB};
/* Waits have a lower rate, but come in bursts on one CPU, as when a thread wakes a whole pool. */
static const Budget wait_budget = {MIB, 8 * MIB, 64 * MIB};
/* An exec takes about 1 KiB. */
static const Budget task_budget = {128 * KIB, MIB, 16 * MIB};

/* The largest size that keeps `count` buffers within the total, or else that has `needed` bytes. */
static size_t share(Budget budget, unsigned count, uint64_t needed, uint64_t memory)
{
    size_t size = budget.most;
    while (size > budget.least && ((size * count > budget.total && size / 2 >= needed) ||
                                   size * count > memory / MEMORY_PARTS))
        size /= 2;
    return size;
}

static Budget with_room_for_stacks(Budget budget, uint32_t stack_size)
{
    while (budget.least < (size_t)WEFT_MIN_RING_STACKS * stack_size)
        budget.least *= 2;
    return budget;
}

static uint64_t divide_up(uint64_t count, uint64_t divisor)
{
    return (count + divisor - 1) / divisor;
}

static uint32_t frequency_after(uint32_t halvings)
{
    return (uint32_t)WEFT_DEFAULT_FREQUENCY >> halvings;
}

static uint64_t sample_bytes(const WeftSizingInput *input, uint32_t frequency, uint64_t time)
{
    return (uint64_t)frequency * (input->stack_size + SAMPLE_OVERHEAD) * time / WEFT_CLOCK_SECOND;
}

static void choose_buffers(const WeftSizingInput *input, WeftSizing *sizing)
{
    const Budget samples = with_room_for_stacks(sample_budget, input->stack_size);
    const Budget waits = with_room_for_stacks(wait_budget, input->stack_size);
    const uint64_t needed = sample_bytes(input, sizing->frequency, RING_TIME);
    sizing->event_buffer = share(event_budget, input->cpu_count, 0, input->memory);
    sizing->task_ring = share(task_budget, input->cpu_count, 0, input->memory);
    sizing->sample_ring = share(samples, input->sampled_count, needed, input->memory);
    sizing->wait_ring = share(waits, input->sampled_count, 0, input->memory);
    sizing->spare_sample_ring = samples.least;
    sizing->spare_wait_ring = waits.least;
    sizing->longest_round = MIN(MAX_ROUND_TIME, (int64_t)sizing->event_buffer * WEFT_CLOCK_SECOND /
                                                    STORM_BYTES_PER_SECOND);
}

/* Most programs keep few of a large machine's CPUs busy, but may run on any. The rate therefore
 * starts as high as the rings can be made to hold, and falls if the load does come. */
static void raise_first_rate(const WeftSizingInput *input, WeftSizing *sizing)
{
    const uint64_t most = MIN(MAX_QUIET_RINGS, input->memory / MEMORY_PARTS);
    for (size_t size = sizing->sample_ring; sizing->first_halvings > 0; sizing->first_halvings--) {
        const uint32_t frequency = frequency_after(sizing->first_halvings - 1);
        while (size < sample_bytes(input, frequency, QUIET_RING_TIME))
            size *= 2;
        if (size > sizing->sample_ring && size * input->sampled_count > most)
            return;
        sizing->frequency = frequency;
        sizing->sample_ring = size;
    }
}

WeftSizing weft_sizing_choose(const WeftSizingInput *input)
{
    uint32_t halvings = 0;
    while (halvings < MAX_HALVINGS &&
           (WEFT_DEFAULT_FREQUENCY * input->sampled_count) >> halvings > WEFT_SAMPLES_PER_SECOND)
        halvings++;
    WeftSizing sizing = {
        .first_halvings = halvings,
        .safe_halvings = halvings,
        .frequency = input->frequency ? input->frequency : frequency_after(halvings),
    };
    uint64_t samples = (uint64_t)sizing.frequency * input->sampled_count;
    choose_buffers(input, &sizing);
    if (input->can_lower_rate && input->frequency == 0)
        raise_first_rate(input, &sizing);
    if (sizing.first_halvings < halvings)
        samples = MAX(samples, WEFT_SAMPLES_PER_SECOND);

    const uint64_t most = CLAMP(divide_up(input->usable_count, CPUS_PER_THREAD), 1, MAX_THREADS);
    const uint64_t stacks = samples + (uint64_t)weft_wait_budget_rate(input->cpu_count);
    /* Every CPU's events are drained, however few the recorder may use. */
    sizing.drain_threads = (unsigned)CLAMP(
        MIN(divide_up(input->cpu_count, CPUS_PER_THREAD), input->usable_count / 2), 1, MAX_THREADS);
    sizing.unwind_threads = (unsigned)MIN(divide_up(stacks, WEFT_STACKS_PER_THREAD), most);
    return sizing;
}
