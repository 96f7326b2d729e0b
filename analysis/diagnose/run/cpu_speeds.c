#include "analysis/diagnose/run/cpu_speeds.h"

/* The kernel's figure for a core of the strongest kind. */
#define FULL_CAPACITY 1024.0

/* At the same clock, an efficiency core does at least about this much of a performance core's work.
 */
#define EFFICIENCY_CORE_SPEED 0.6

typedef struct {
    double clock;     /* with the kind of core, in a unit that both runs share */
    double available; /* the share that interrupts and the hypervisor leave */
    uint32_t sibling; /* or WEFT_NONE */
} Cpu;

struct WeftCpuSpeeds {
    const WeftStudy *study;
    Cpu *cpus;
    double base[WEFT_SLOW_TAKEN + 1]; /* the base's mean of each factor */
};

typedef struct {
    const WeftCpuUsageRecord *first;
    const WeftCpuUsageRecord *last;
    double khz; /* summed */
    uint32_t count;
} Readings;

static bool knows_clock(const WeftTrace *trace)
{
    for (guint i = 0; i < trace->cpu_usage->len; i++) {
        if (g_array_index(trace->cpu_usage, WeftCpuUsageRecord, i).khz)
            return true;
    }
    return false;
}

/* The last row is for all CPUs together. */
static Readings *gather_readings(const WeftTrace *trace)
{
    Readings *all = g_new0(Readings, trace->cpu_count + 1);
    for (guint i = 0; i < trace->cpu_usage->len; i++) {
        const WeftCpuUsageRecord *usage = &g_array_index(trace->cpu_usage, WeftCpuUsageRecord, i);
        if (usage->cpu >= trace->cpu_count)
            continue;
        Readings *own = &all[usage->cpu];
        own->first = own->first ? own->first : usage;
        own->last = usage;
        /* The clock of an idle CPU says nothing about the program. */
        const WeftCpu *cpu = &trace->cpus[usage->cpu];
        const uint32_t index = weft_cpu_track_find(&cpu->track, usage->time);
        if (!usage->khz || index == WEFT_NONE || cpu->track.thread[index] == WEFT_CPU_IDLE)
            continue;
        const double khz = usage->khz / (cpu->topology.max_khz ? cpu->topology.max_khz : 1.0);
        own->khz += khz;
        own->count++;
        all[trace->cpu_count].khz += khz;
        all[trace->cpu_count].count++;
    }
    return all;
}

static void find_siblings(const WeftTrace *trace, Cpu *cpus)
{
    for (uint32_t i = 0; i < trace->cpu_count; i++)
        cpus[i].sibling = WEFT_NONE;
    for (uint32_t i = 0; i < trace->cpu_count; i++) {
        const uint32_t core = trace->cpus[i].topology.core;
        if (trace->cpus[i].has_topology && core < i) {
            cpus[i].sibling = core;
            cpus[core].sibling = i;
        }
    }
}

/* With SMT, Intel's hybrid CPUs give every core the full capacity. Their efficiency cores have a
 * lower top clock, and no sibling. */
static void rate_cores(const WeftTrace *trace, Cpu *cpus)
{
    bool are_rated = false;
    bool has_smt = false;
    double top = 0;
    for (uint32_t i = 0; i < trace->cpu_count; i++) {
        const WeftCpuRecord *topology = &trace->cpus[i].topology;
        are_rated |= topology->capacity && topology->capacity < FULL_CAPACITY;
        has_smt |= cpus[i].sibling != WEFT_NONE;
        top = MAX(top, topology->max_khz);
    }
    for (uint32_t i = 0; i < trace->cpu_count; i++) {
        const WeftCpuRecord *topology = &trace->cpus[i].topology;
        cpus[i].clock = are_rated && topology->capacity ? topology->capacity / FULL_CAPACITY
                        : topology->max_khz             ? topology->max_khz / top
                                                        : 1;
        if (!are_rated && has_smt && cpus[i].sibling == WEFT_NONE && cpus[i].clock < 1)
            cpus[i].clock *= EFFICIENCY_CORE_SPEED;
    }
}

static Cpu *measure_cpus(const WeftTrace *trace, bool uses_clock)
{
    Cpu *cpus = g_new0(Cpu, trace->cpu_count + 1);
    find_siblings(trace, cpus);
    rate_cores(trace, cpus);
    g_autofree Readings *all = gather_readings(trace);
    for (uint32_t i = 0; i < trace->cpu_count; i++) {
        const Readings *own = &all[i];
        const Readings *clocked = own->count ? own : &all[trace->cpu_count];
        cpus[i].clock *= uses_clock && clocked->count ? clocked->khz / clocked->count : 1;
        cpus[i].available = 1;
        if (own->last && own->last->time > own->first->time) {
            const double taken = (double)(own->last->interrupt_time - own->first->interrupt_time) +
                                 (double)(own->last->stolen_time - own->first->stolen_time);
            /* It is counted in ticks, so over a short run it can seem to be all there was. */
            cpus[i].available =
                CLAMP(1 - taken / (double)(own->last->time - own->first->time), 0.1, 1);
        }
    }
    return cpus;
}

/* At worst, two threads on one core each run at half speed. */
static void factors_of(const Cpu *cpu, double sibling_share, double factors[WEFT_SLOW_TAKEN + 1])
{
    factors[WEFT_SLOW_CLOCK] = cpu->clock;
    factors[WEFT_SLOW_SIBLING] = 1 - sibling_share / 2;
    factors[WEFT_SLOW_TAKEN] = cpu->available;
}

static double sibling_share_of(const WeftTrace *trace, const Cpu *cpus, const WeftStep *step)
{
    const uint32_t sibling = cpus[step->target].sibling;
    if (sibling == WEFT_NONE)
        return 0;
    WeftCpuShares shares;
    weft_cpu_track_shares(&trace->cpus[sibling].track, trace->is_target, step->range, &shares);
    return (double)(shares.target + shares.other) / (double)MAX(weft_range_length(step->range), 1);
}

WeftCpuSpeeds *weft_cpu_speeds_create(const WeftStudy *study)
{
    const WeftTrace *base = study->base->trace;
    const bool uses_clock = knows_clock(base) && knows_clock(study->trace);
    WeftCpuSpeeds *speeds = g_new0(WeftCpuSpeeds, 1);
    speeds->study = study;
    speeds->cpus = measure_cpus(study->trace, uses_clock);

    g_autofree Cpu *cpus = measure_cpus(base, uses_clock);
    double time = 0;
    for (uint32_t i = 0; i < study->base->graph->step_count; i++) {
        const WeftStep *step = &study->base->graph->steps[i];
        if (step->kind != WEFT_STEP_WORK || step->target >= base->cpu_count)
            continue;
        double factors[G_N_ELEMENTS(speeds->base)];
        factors_of(&cpus[step->target], sibling_share_of(base, cpus, step), factors);
        for (size_t k = 0; k < G_N_ELEMENTS(factors); k++)
            speeds->base[k] += factors[k] * (double)step->duration;
        time += (double)step->duration;
    }
    for (size_t k = 0; k < G_N_ELEMENTS(speeds->base); k++)
        speeds->base[k] = time > 0 ? speeds->base[k] / time : 1;
    return speeds;
}

void weft_cpu_speeds_destroy(WeftCpuSpeeds *speeds)
{
    g_free(speeds->cpus);
    g_free(speeds);
}

static double loss_of(const WeftCpuSpeeds *speeds, const Cpu *cpu, double sibling_share,
                      WeftSlowness *why)
{
    double factors[G_N_ELEMENTS(speeds->base)];
    factors_of(cpu, sibling_share, factors);
    double speed = 1;
    *why = WEFT_SLOW_CLOCK;
    for (size_t k = 0; k < G_N_ELEMENTS(factors); k++) {
        factors[k] /= speeds->base[k];
        speed *= factors[k];
        *why = factors[k] < factors[*why] ? (WeftSlowness)k : *why;
    }
    return MAX(1 - speed, 0);
}

double weft_cpu_speeds_loss(const WeftCpuSpeeds *speeds, const WeftStep *step, WeftSlowness *why)
{
    const WeftTrace *trace = speeds->study->trace;
    if (step->target >= trace->cpu_count)
        return 0;
    return loss_of(speeds, &speeds->cpus[step->target], sibling_share_of(trace, speeds->cpus, step),
                   why);
}

double weft_cpu_speeds_full_loss(const WeftCpuSpeeds *speeds)
{
    const WeftStudy *study = speeds->study;
    double loss = 0;
    for (uint32_t i = 0; i < study->trace->cpu_count; i++) {
        const Cpu *cpu = &speeds->cpus[i];
        WeftSlowness why;
        if (study->may_use_cpu[i])
            loss += loss_of(speeds, cpu,
                            cpu->sibling != WEFT_NONE && study->may_use_cpu[cpu->sibling], &why);
    }
    return loss;
}
