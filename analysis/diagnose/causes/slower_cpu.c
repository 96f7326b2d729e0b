/* The same work on slower CPUs: a lower clock, an efficiency core, a shared SMT core, or time taken
 * by interrupts or the hypervisor. The recorded machine must show it; slowness alone is no
 * evidence. */
#include "analysis/diagnose/growth.h"
#include "analysis/diagnose/prose.h"

enum {
    CLOCK,
    SIBLING,
    TAKEN
};

/* At worst, two threads on one core each run at half speed. */
#define MAX_SIBLING_SLOWDOWN 1.0

/* The kernel's figure for a core of the strongest kind. */
#define FULL_CAPACITY 1024

/* The kernel counts taken time in ticks, so over a short run it can seem to be all there was. */
#define MAX_TAKEN_SHARE 0.9

/* Means over the time for which the program ran. */
typedef struct {
    double clock;    /* in any unit; 0 if not known */
    double strength; /* the kind of core, as WeftCpuRecord.capacity */
    double shared;   /* the share with a busy SMT sibling */
    double taken;    /* the share that went to interrupts or the hypervisor */
} Conditions;

static void read_usage(const WeftStudy *study, uint32_t cpu, double *khz, double *taken)
{
    const WeftCpuUsageRecord *first = NULL;
    const WeftCpuUsageRecord *last = NULL;
    double sum = 0;
    uint32_t count = 0;
    for (guint i = 0; i < study->trace->cpu_usage->len; i++) {
        const WeftCpuUsageRecord *usage =
            &g_array_index(study->trace->cpu_usage, WeftCpuUsageRecord, i);
        if (usage->cpu != cpu)
            continue;
        first = first ? first : usage;
        last = usage;
        /* The clock of a CPU that is running something else says nothing about the program. */
        const WeftCpuTrack *track = &study->trace->cpus[cpu].track;
        const uint32_t index = weft_cpu_track_find(track, usage->time);
        if (usage->khz && index != WEFT_NONE && track->thread[index] != WEFT_CPU_IDLE) {
            sum += usage->khz;
            count++;
        }
    }
    *khz = count ? sum / count : 0;
    *taken = 0;
    if (last && last->time > first->time)
        *taken = ((double)(last->interrupt_time - first->interrupt_time) +
                  (double)(last->stolen_time - first->stolen_time)) /
                 (double)(last->time - first->time);
}

static int64_t sibling_time(const WeftTrace *trace, uint32_t cpu, const GArray *siblings,
                            WeftRange run)
{
    int64_t most = 0;
    for (guint i = 0; i < siblings->len; i++) {
        const uint32_t sibling = g_array_index(siblings, uint32_t, i);
        WeftCpuShares shares;
        weft_cpu_track_shares(&trace->cpus[sibling].track, trace->is_target, run, &shares);
        most = sibling == cpu ? most : MAX(most, shares.target + shares.other);
    }
    return most;
}

/* Returns the time for which the program ran on the CPU. */
static int64_t measure_cpu(const WeftStudy *study, uint32_t cpu, int64_t *shared)
{
    const WeftTrace *trace = study->trace;
    g_autoptr(GArray) siblings = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = 0; trace->cpus[cpu].has_topology && i < trace->cpu_count; i++) {
        if (i != cpu && trace->cpus[i].has_topology &&
            trace->cpus[i].topology.core == trace->cpus[cpu].topology.core)
            g_array_append_val(siblings, i);
    }
    const WeftCpuTrack *track = &trace->cpus[cpu].track;
    const WeftSlice slice = weft_cpu_track_slice(track, study->scope->range);
    int64_t time = 0;
    for (uint32_t i = slice.first; i < slice.end; i++) {
        if (track->thread[i] >= WEFT_CPU_IDLE || !study->scope->has_thread[track->thread[i]])
            continue;
        const WeftRange run = {track->start[i], track->start[i + 1]};
        time += weft_range_length(run);
        *shared += sibling_time(trace, cpu, siblings, run);
    }
    return time;
}

static Conditions measure(const WeftStudy *study)
{
    double total = 0;
    double clocked = 0;
    double clock = 0;
    double strength = 0;
    double taken = 0;
    int64_t shared = 0;
    for (uint32_t cpu = 0; cpu < study->trace->cpu_count; cpu++) {
        const WeftCpuRecord *topology = &study->trace->cpus[cpu].topology;
        const double time = (double)measure_cpu(study, cpu, &shared);
        double khz = 0;
        double share = 0;
        if (time > 0)
            read_usage(study, cpu, &khz, &share);
        /* A core's capacity is at its highest clock, so its clock counts as a part of that. */
        const double relative =
            topology->capacity && topology->max_khz ? khz / topology->max_khz : khz;
        total += time;
        clocked += khz > 0 ? time : 0;
        clock += relative * time;
        strength += (topology->capacity ? topology->capacity : FULL_CAPACITY) * time;
        taken += CLAMP(share, 0, MAX_TAKEN_SHARE) * time;
    }
    if (total == 0)
        return (Conditions){0};
    return (Conditions){clocked > 0 ? clock / clocked : 0, strength / total, (double)shared / total,
                        taken / total};
}

double weft_charge_slower_cpus(const WeftStudy *base, WeftStudy *other, const GArray *growths)
{
    const Conditions before = measure(base);
    const Conditions after = measure(other);
    const double clock = before.clock > 0 && after.clock > 0 ? before.clock / after.clock : 1;
    const double strength = after.strength > 0 ? before.strength / after.strength : 1;
    const double limits[] = {
        [CLOCK] = clock * strength,
        [SIBLING] = 1 + MAX_SIBLING_SLOWDOWN * (after.shared - before.shared),
        [TAKEN] = (1 - before.taken) / (1 - after.taken),
    };

    double base_time = 0;
    double time = 0;
    for (guint i = 0; i < growths->len; i++) {
        base_time += (double)g_array_index(growths, WeftGrowth, i).base_time;
        time += (double)g_array_index(growths, WeftGrowth, i).time;
    }
    double slowdown = 1;
    const uint32_t order[] = {CLOCK, TAKEN, SIBLING};
    for (size_t i = 0; i < G_N_ELEMENTS(order) && base_time > 0; i++) {
        const double next = MIN(slowdown * limits[order[i]], time / base_time);
        if (next <= slowdown)
            continue;
        const WeftCharge charge = {
            .cause = WEFT_CAUSE_SLOWER_CPU,
            .detail = order[i],
            .thread = WEFT_NONE,
            .object = WEFT_NONE,
            .spent_in = WEFT_NONE,
            .is_cpu = true,
            .time = (int64_t)((next - slowdown) * base_time),
        };
        weft_ledger_add(&other->ledger, &charge, INT64_MIN);
        slowdown = next;
    }
    return slowdown;
}

static void describe(const WeftStudy *study, const WeftCase *found, WeftFinding *finding)
{
    static const char *const why[] = {
        [CLOCK] = "they run at a lower clock or on slower cores",
        [SIBLING] = "they share physical cores (SMT)",
        [TAKEN] = "interrupts or the hypervisor take part of their CPUs",
    };
    finding->summary = g_strdup_printf(
        "With more threads, the same code takes %s longer because %s.",
        weft_format_whole_percent(found->time, study->cpu - found->time).text, why[found->detail]);
    finding->advice =
        g_strdup("This is the machine's doing, and nothing in the program needs to change.");
}

const WeftCauseRules weft_cause_slower_cpu = {
    .cause = WEFT_CAUSE_SLOWER_CPU,
    .describe = describe,
};
