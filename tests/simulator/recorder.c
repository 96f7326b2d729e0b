#include "tests/simulator/recorder.h"

#include <string.h>

#define SAMPLE_PERIOD US(1000)
#define FULL_KHZ 4800000
/* The share of the samples in ordinary code that land on a load of the thread's own data. */
#define LOAD_SHARE 0.3

struct Recorder {
    Scenario *scenario;
    Machine machine;
    GRand *random;
    GHashTable *stacks; /* ids, by their text */
    GString *text;
    int64_t phases[MAX_CPUS];
};

#define ADD(recorder, kind, member, ...)                                                           \
    scenario_add((recorder)->scenario, &(WeftRecord){.type = (kind), .member = {__VA_ARGS__}})

bool machine_is_slow(const Machine *machine, uint32_t cpu)
{
    return cpu >= machine->cpus - machine->slow_cpus;
}

uint32_t machine_sibling(const Machine *machine, uint32_t cpu)
{
    return machine->has_smt && !machine_is_slow(machine, cpu | 1) ? cpu ^ 1 : cpu;
}

static uint32_t khz_of(const Machine *machine, uint32_t cpu)
{
    return machine_is_slow(machine, cpu) ? (uint32_t)(FULL_KHZ * SLOW_CPU_SPEED) : FULL_KHZ;
}

Recorder *recorder_create(const Machine *machine)
{
    Recorder *recorder = g_new0(Recorder, 1);
    recorder->scenario = scenario_create(machine->cpus);
    recorder->machine = *machine;
    recorder->random = g_rand_new_with_seed(~machine->seed);
    recorder->stacks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    recorder->text = g_string_new(NULL);
    ADD(recorder, WEFT_RECORD_INFO, info, "architecture", "x86_64");
    for (uint32_t cpu = 0; cpu < machine->cpus; cpu++) {
        recorder->phases[cpu] = g_rand_int_range(recorder->random, 0, SAMPLE_PERIOD);
        ADD(recorder, WEFT_RECORD_CPU, cpu, cpu, MIN(cpu, machine_sibling(machine, cpu)), 0, 1024,
            khz_of(machine, cpu));
    }
    return recorder;
}

WeftTrace *recorder_finish(Recorder *recorder, int64_t time)
{
    if (!recorder)
        return NULL;
    scenario_at_nanosecond(recorder->scenario, time);
    WeftTrace *trace = scenario_finish(recorder->scenario);
    g_rand_free(recorder->random);
    g_hash_table_unref(recorder->stacks);
    g_string_free(recorder->text, TRUE);
    g_free(recorder);
    return trace;
}

static WeftModuleRecord module_named(const char *name)
{
    if (strcmp(name, "k") == 0)
        return (WeftModuleRecord){.path = "[kernel]", .flags = WEFT_MODULE_KERNEL};
    if (strcmp(name, "libc") == 0)
        return (WeftModuleRecord){.path = "/usr/lib/x86_64-linux-gnu/libc.so.6"};
    g_assert_cmpstr(name, ==, "gomp");
    return (WeftModuleRecord){.path = "/usr/lib/x86_64-linux-gnu/libgomp.so.1.0.0"};
}

/* Code lies in the order of its lines, so that a call's address tells what comes before it. */
static uint32_t add_frame(WeftStacks *stacks, char *text)
{
    WeftModuleRecord module = {.path = "/opt/app/app"};
    WeftFrameRecord frame = {.function = text, .file = "app.c", .line = 10};
    char *mark = strchr(text, '!');
    if (mark) {
        *mark = '\0';
        module = module_named(text);
        frame = (WeftFrameRecord){.function = mark + 1};
    }
    char *line = strchr(frame.function, ':');
    if (line) {
        *line = '\0';
        frame.line = (uint32_t)g_ascii_strtoull(line + 1, NULL, 10);
    }
    frame.function_offset = (uint64_t)(g_str_hash(frame.function) % 0x10000) * 0x400;
    if (*frame.function == '+') {
        frame.function_offset = g_ascii_strtoull(frame.function + 1, NULL, 16);
        frame.function = "";
    }
    frame.offset = frame.function_offset + 8 * (frame.line + 1);
    frame.module = weft_stacks_add_module(stacks, &module);
    return weft_stacks_add_frame(stacks, &frame);
}

/* `suffix` goes at the very end of the stack's text. */
static uint32_t stack_of(Recorder *recorder, const Position *position, const char *suffix)
{
    const Place *place = &position->place;
    const char *const parts[] = {place->site, place->library, place->kernel};
    GString *text = g_string_assign(recorder->text, position->frames);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (parts[i])
            g_string_append(g_string_append_c(text, ';'), parts[i]);
    }
    g_string_append(text, suffix);
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(recorder->stacks, text->str));
    if (id != WEFT_STACK_NONE)
        return id;
    WeftStacks *stacks = scenario_stacks(recorder->scenario);
    g_auto(GStrv) frames = g_strsplit(text->str, ";", -1);
    for (char **frame = frames; *frame; frame++)
        id = weft_stacks_add_stack(stacks, id, add_frame(stacks, *frame));
    g_hash_table_insert(recorder->stacks, g_strdup(text->str), GUINT_TO_POINTER(id));
    return id;
}

void recorder_list(Recorder *recorder, int32_t tid, const char *name)
{
    if (recorder)
        scenario_thread(recorder->scenario, tid, tid, name);
}

void recorder_event(Recorder *recorder, int64_t time, WeftSchedEvent event)
{
    if (!recorder)
        return;
    scenario_at_nanosecond(recorder->scenario, time);
    scenario_feed(recorder->scenario, event);
}

void recorder_affinity(Recorder *recorder, int64_t time, int32_t tid, int cpu)
{
    if (!recorder)
        return;
    g_autofree char *cpus =
        cpu < 0 ? g_strdup_printf("0-%u", recorder->machine.cpus - 1) : g_strdup_printf("%d", cpu);
    ADD(recorder, WEFT_RECORD_AFFINITY, affinity, SCENARIO_START + time, tid, cpus);
}

void recorder_symbol(Recorder *recorder, uint64_t address, const char *symbol, uint64_t offset)
{
    if (recorder)
        scenario_symbol(recorder->scenario, address, symbol, offset);
}

void recorder_readings(Recorder *recorder, int64_t time, uint64_t throttles, int64_t throttled)
{
    if (!recorder)
        return;
    const Machine *machine = &recorder->machine;
    for (uint32_t cpu = 0; cpu < machine->cpus; cpu++)
        ADD(recorder, WEFT_RECORD_CPU_USAGE, cpu_usage, SCENARIO_START + time, cpu,
            khz_of(machine, cpu), 0, 0);
    if (machine->quota > 0)
        ADD(recorder, WEFT_RECORD_QUOTA, quota, SCENARIO_START + time, "/app",
            (int64_t)(machine->quota * QUOTA_PERIOD), QUOTA_PERIOD, throttles, throttled);
}

void recorder_sample(Recorder *recorder, uint32_t cpu, WeftRange range, const Position *position)
{
    if (!recorder)
        return;
    const Place *place = &position->place;
    const bool is_ordinary = !place->library && !place->kernel && !place->access;
    const int64_t past = (range.from + recorder->phases[cpu]) % SAMPLE_PERIOD;
    for (int64_t time = range.from + (SAMPLE_PERIOD - past) % SAMPLE_PERIOD; time < range.to;
         time += SAMPLE_PERIOD) {
        const bool is_load = is_ordinary && g_rand_double(recorder->random) < LOAD_SHARE;
        const uint64_t address = is_load
                                     ? UINT64_C(0x7e0000000000) + ((uint64_t)position->tid << 24) +
                                           8 * (g_rand_int(recorder->random) % 0x10000)
                                     : place->address;
        ADD(recorder, WEFT_RECORD_SAMPLE, sample, SCENARIO_START + time, cpu, position->tid,
            position->pid, stack_of(recorder, position, is_load ? ":11" : ""),
            is_load ? WEFT_ACCESS_LOAD : place->access, address ? 8 : 0, address);
    }
}

void recorder_block(Recorder *recorder, int64_t time, const Position *position)
{
    if (recorder)
        ADD(recorder, WEFT_RECORD_BLOCK, block, .time = SCENARIO_START + time, .tid = position->tid,
            .stack = stack_of(recorder, position, ";k!schedule;k!__schedule"));
}

void recorder_wake(Recorder *recorder, int64_t time, const Position *waker, int32_t woken)
{
    if (recorder)
        ADD(recorder, WEFT_RECORD_WAKE, wake, SCENARIO_START + time, waker->tid, woken,
            stack_of(recorder, waker, ";k!try_to_wake_up"));
}
