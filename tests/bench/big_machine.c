/* big_machine FILE CPUS SWITCHES: feeds the recorder's pipeline two seconds of a machine whose CPUs
 * are all busy, and each switch that often in a second.
 *
 * It prints the CPU time, in microseconds for one second of one CPU, of unwinding, of draining, and
 * of the part of draining that only the recording thread can do; and then what was lost. */
#include "tests/unit/capture/mock_machine.h"

#include "capture/kernel/procfs.h"
#include "capture/output/heap.h"
#include "capture/sources/wait_budget.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define DURATION (2 * WEFT_CLOCK_SECOND)
#define FLUSH_INTERVAL (450 * WEFT_CLOCK_MILLISECOND)
#define PATIENCE (2 * WEFT_CLOCK_MILLISECOND)

#define STACK_COUNT 2000
#define STACK_DEPTH 30
#define THREADS_PER_CPU 4
#define FUTEX_COUNT 16

typedef struct {
    MockMachine *machine;
    GPtrArray *stacks;
    GRand *random;
    int64_t stack_period, switch_period;
} Load;

/* The recording thread's CPU time in work that others could have done. */
static int64_t shared_time;

/* The linker sends the recorder's calls of the first to the second. */
void run_task(WeftDrainThreads *threads,
              const WeftDrainTask *task) __asm__("__real_weft_drain_threads_run");
void time_task(WeftDrainThreads *threads,
               const WeftDrainTask *task) __asm__("__wrap_weft_drain_threads_run");
void time_task(WeftDrainThreads *threads, const WeftDrainTask *task)
{
    const int64_t start = mock_cpu_time(CLOCK_THREAD_CPUTIME_ID);
    run_task(threads, task);
    shared_time += mock_cpu_time(CLOCK_THREAD_CPUTIME_ID) - start;
}

static int32_t choose_thread(const Load *load, uint32_t cpu)
{
    return MOCK_FIRST_PID + (int32_t)cpu * THREADS_PER_CPU +
           g_rand_int_range(load->random, 0, THREADS_PER_CPU);
}

/* The first multiple of `period` from `time` on. */
static int64_t round_up(int64_t time, int64_t period)
{
    return (time + period - 1) / period * period;
}

static void fill_buffers(const Load *load, uint32_t cpu, int64_t from, int64_t to)
{
    for (int64_t time = round_up(from, load->stack_period); time < to; time += load->stack_period) {
        const MockPlace place = {cpu, time + cpu, getpid(), choose_thread(load, cpu)};
        const int stack = g_rand_int_range(load->random, 0, STACK_COUNT);
        mock_sample(load->machine, place, load->stacks->pdata[stack]);
    }
    for (int64_t time = round_up(from, load->switch_period); time < to;
         time += load->switch_period) {
        const MockPlace place = {cpu, time + g_rand_int_range(load->random, 0, 1000), getpid(),
                                 choose_thread(load, cpu)};
        const uint64_t futex = 64 * (uint64_t)g_rand_int_range(load->random, 1, FUTEX_COUNT + 1);
        mock_hand_over(load->machine, place, choose_thread(load, cpu), futex);
    }
}

static void start_target(const Load *load, uint32_t cpu_count)
{
    WeftTasks *tasks = &load->machine->capture.tasks;
    g_autoptr(GArray) code = mock_list_code();
    for (guint i = 0; i < code->len; i++)
        mock_map(load->machine, (MockPlace){0, 0, getpid(), getpid()},
                 &g_array_index(code, WeftMapping, i));
    for (int32_t i = 0; i < (int32_t)cpu_count * THREADS_PER_CPU; i++)
        weft_tasks_add_thread(tasks, weft_tasks_process(tasks, getpid()), MOCK_FIRST_PID + i, 0);
}

/* The CPU time of the threads whose name starts so. */
static int64_t time_of_threads(const char *name)
{
    int64_t total = 0;
    g_autoptr(GArray) threads = weft_proc_threads(getpid());
    for (guint i = 0; i < threads->len; i++) {
        const WeftProcThread *thread = &g_array_index(threads, WeftProcThread, i);
        if (g_str_has_prefix(thread->name, name))
            total += weft_proc_number(0, "/proc/self/task/%d/schedstat", thread->tid);
    }
    return total;
}

/* It keeps to real time, or falls behind where this machine is too small for that. */
static void feed(const Load *load)
{
    const WeftCapture *capture = &load->machine->capture;
    const int64_t start = weft_clock_now(), round = capture->sizing.longest_round;
    for (int64_t time = round; time <= DURATION; time += round) {
        for (uint32_t cpu = 0; cpu < capture->cpus->len; cpu++)
            fill_buffers(load, cpu, time - round, time);
        while (weft_clock_now() < start + time || weft_unwind_pool_is_full(capture->unwind_pool))
            g_usleep(1000);
        mock_machine_drain(load->machine, time, time % FLUSH_INTERVAL < round);
    }
}

int main(int argc, char **argv)
{
    const uint32_t cpu_count = argc == 4 ? (uint32_t)g_ascii_strtoull(argv[2], NULL, 10) : 0;
    const int64_t switches = argc == 4 ? g_ascii_strtoll(argv[3], NULL, 10) : 0;
    if (cpu_count == 0 || switches <= 0) {
        fprintf(stderr, "usage: %s FILE CPUS SWITCHES\n", argv[0]);
        return 2;
    }
    g_autoptr(GPtrArray) stacks = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (uint32_t seed = 0; seed < STACK_COUNT; seed++)
        g_ptr_array_add(stacks, mock_take_stack(seed, STACK_DEPTH));
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    MockMachine *machine =
        mock_machine_create(&(MockOptions){cpu_count, 0, PATIENCE, argv[1], NULL});
    const WeftSizing sizing = machine->capture.sizing;
    /* The stacks of waits come as samples too, at the whole of their budget. */
    const double rate = sizing.frequency + weft_wait_budget_rate(cpu_count) / cpu_count;
    const Load load = {machine, stacks, random, (int64_t)(WEFT_CLOCK_SECOND / rate),
                       WEFT_CLOCK_SECOND / switches};
    start_target(&load, cpu_count);
    weft_heap_warm();
    feed(&load);

    const int64_t helping = time_of_threads("weft-drain"), rounds = machine->round_time;
    const uint64_t lost = weft_output_status(machine->capture.output, 0).lost;
    mock_machine_destroy(machine);
    const int64_t others =
        mock_cpu_time(CLOCK_PROCESS_CPUTIME_ID) - mock_cpu_time(CLOCK_THREAD_CPUTIME_ID);
    const int64_t unit = WEFT_CLOCK_MICROSECOND * cpu_count * (DURATION / WEFT_CLOCK_SECOND);
    printf("%" PRId64 " %" PRId64 " %" PRId64 " %" PRIu64 "\n", (others - helping) / unit,
           (rounds + helping) / unit, (rounds - shared_time) / unit, lost);
    return 0;
}
