/* Says what a trace lacks, and how to record one that has it. */
#include "analysis/classify/origin.h"
#include "analysis/import/machine/passes/passes.h"

#include <inttypes.h>

/* Below these shares of the samples, a flaw does not change what a profile says. */
#define MIN_CUT_SHARE 0.01
#define MIN_UNNAMED_SHARE 0.01

/* A few switches go missing in most traces; this much of the target's time is worth a word. */
#define MIN_DOUBTFUL_SHARE 0.02

/* Fewer samples are a helper's start-up, whatever their share of a short run. */
#define MIN_UNNAMED_SAMPLES 5

#define MAX_MODULE_WARNINGS 5

static bool is_from_perfetto(const WeftTrace *trace)
{
    return g_str_equal(trace->format, "perfetto");
}

static void warn_of_contents(WeftMachine *machine)
{
    const WeftTrace *trace = machine->trace;
    const bool is_foreign = !weft_trace_info(trace, "weft");
    if (!(trace->contents & WEFT_HAS_SWITCHES))
        weft_machine_warn(machine, "This trace has no scheduler switches, so it cannot show when "
                                   "threads ran or waited. `weft record` records them.");
    else if (!(trace->contents & WEFT_HAS_WAKEUPS) && is_foreign)
        weft_machine_warn(machine,
                          "This trace has no wakeups, so waiting for a CPU after a sleep counts as "
                          "blocked, and no wait has a waker. Record sched:sched_waking too, as "
                          "`weft record` does.");
    if (!(trace->contents & WEFT_HAS_SAMPLES) && is_foreign)
        weft_machine_warn(machine, "This trace has no CPU samples, so it cannot show which "
                                   "functions ran. `weft record` takes them.");
    if (machine->unflagged_wakeups > 0)
        weft_machine_warn(machine,
                          "This trace does not flag interrupts, so a thread that it gives as a "
                          "waker may only have been interrupted at that moment. %s",
                          is_from_perfetto(trace)
                              ? "Newer releases of Perfetto keep the flags of sched_waking."
                              : "The binary file, or `trace-cmd report -l`, has the flags.");
}

static bool has_much_unknown_time(const WeftTrace *trace)
{
    WeftShares sum = {0};
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        WeftShares shares;
        weft_track_shares(&trace->threads[i].track, trace->range, &shares);
        if (trace->is_target[i])
            weft_shares_add(&sum, &shares);
    }
    return (double)sum.state[WEFT_STATE_UNKNOWN] >
           MIN_DOUBTFUL_SHARE * (double)weft_shares_total(&sum);
}

static void warn_of_losses(WeftMachine *machine)
{
    const WeftCounters *counters = &machine->trace->counters;
    if (counters->lost_events > 0)
        weft_machine_warn(machine,
                          "Events were lost (at least %" PRIu64 "), and the time around them is "
                          "shown as unknown. Record with larger buffers, or on a quieter machine.",
                          counters->lost_events);
    if (counters->lost_samples > 0)
        weft_machine_warn(machine,
                          "CPU samples were lost (at least %" PRIu64 "), so the profile may be "
                          "uneven. Record at a lower rate, with `weft record -F HZ`.",
                          counters->lost_samples);
    if (counters->missing_switches > 0 && has_much_unknown_time(machine->trace))
        weft_machine_warn(machine,
                          "The trace lacks switches that its other events imply (%" PRIu64
                          "), and the time around them is shown as unknown.",
                          counters->missing_switches);
    if ((double)counters->cut_stacks > MIN_CUT_SHARE * (double)counters->samples)
        weft_machine_warn(machine,
                          "%.0f%% of the sampled stacks are cut short, because they were too deep "
                          "or had no unwind tables. Their outer callers' totals are too low.",
                          100.0 * (double)counters->cut_stacks / (double)counters->samples);
}

/* For each module, the samples that landed in code of its that has no symbol. */
static uint64_t *count_unnamed(const WeftTrace *trace)
{
    const WeftStacks *stacks = &trace->stacks;
    uint64_t *counts = g_new0(uint64_t, stacks->module_count);
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        const WeftThread *thread = &trace->threads[i];
        for (uint32_t k = 0; k < thread->sample_count; k++) {
            const uint32_t leaf = thread->samples[k].stack;
            const WeftFunction *function = weft_stack_function(stacks, leaf);
            const WeftFunction *blamed =
                weft_stack_function(stacks, weft_stack_inner_part(stacks, leaf));
            counts[function->module] += !function->has_symbol;
            counts[blamed->module] +=
                !blamed->has_symbol && (function->has_symbol || blamed->module != function->module);
        }
    }
    counts[0] = 0;
    return counts;
}

static const char *remedy_for(const WeftTrace *trace, const WeftModule *module)
{
    if (module->flags & WEFT_MODULE_KERNEL)
        return "Record as root, with kernel.kptr_restrict below 2.";
    if (is_from_perfetto(trace))
        return "Append the output of `traceconv symbolize` to the trace.";
    if (module->name[0] == '[')
        return "If a JIT made this code, have it write /tmp/perf-PID.map.";
    if (module->flags & WEFT_MODULE_MISSING)
        return "Its file could not be read; supply it with `weft report --symbols PATH` or `weft "
               "view --symbols PATH`.";
    return "Build it with -g and do not strip it, or install its debug symbols; or supply them "
           "with `weft report --symbols PATH` or `weft view --symbols PATH`.";
}

static void warn_of_symbols(WeftMachine *machine)
{
    const WeftTrace *trace = machine->trace;
    g_autofree uint64_t *counts = count_unnamed(trace);
    const char *last_remedy = NULL;
    for (int i = 0; i < MAX_MODULE_WARNINGS; i++) {
        uint32_t worst = 0;
        for (uint32_t k = 1; k < trace->stacks.module_count; k++)
            worst = counts[k] > counts[worst] ? k : worst;
        if (counts[worst] < MIN_UNNAMED_SAMPLES ||
            (double)counts[worst] <= MIN_UNNAMED_SHARE * (double)trace->counters.samples)
            return;
        const WeftModule *module = &trace->stacks.modules[worst];
        const char *remedy = module->flags & WEFT_MODULE_JIT ? NULL : remedy_for(trace, module);
        const double percent = 100.0 * (double)counts[worst] / (double)trace->counters.samples;
        counts[worst] = 0;
        if (weft_module_is_vdso(module))
            continue;
        if (!remedy)
            weft_machine_warn(machine,
                              "Code that was generated at run time has no names in %.0f%% of the "
                              "samples. For Java or Node, record with --jit; have any other "
                              "runtime write /tmp/perf-PID.map or a jitdump.",
                              percent);
        else if (remedy == last_remedy)
            weft_machine_warn(machine, "%s has no symbols either, in %.0f%% of the samples.",
                              module->name, percent);
        else
            weft_machine_warn(machine,
                              "%s has no symbols for code in %.0f%% of the samples, which shows as "
                              "offsets. %s",
                              module->name, percent, remedy);
        last_remedy = remedy;
    }
}

void weft_pass_warn(WeftMachine *machine)
{
    warn_of_contents(machine);
    warn_of_losses(machine);
    warn_of_symbols(machine);
}
