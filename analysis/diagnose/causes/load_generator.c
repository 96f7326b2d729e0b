/* A server waits for its next request, or for a CPU that the load generator has. */
#include "analysis/diagnose/account/prose.h"

static bool claim(const WeftStudy *study, const void *state, const WeftStep *step,
                  WeftCharge *charge)
{
    (void)state;
    if (step->denial == WEFT_DENIAL_PROCESS)
        charge->stack = WEFT_STACK_NONE;
    return weft_load_holds_up(study->load, step);
}

static void describe(const WeftStudy *study, const WeftCase *found, WeftFinding *finding)
{
    (void)found;
    const WeftLoad *load = study->load;
    const WeftThread *busiest =
        load->busiest == WEFT_NONE ? NULL : &study->trace->threads[load->busiest];
    const char *name = busiest ? study->trace->processes[busiest->process].program : NULL;
    const int64_t capacity = study->wall * study->usable_cpus;
    g_autofree char *place = weft_prose_place(study, finding->stack, NULL);
    finding->object = g_strdup(name);
    /* None of the server's functions is to blame. */
    finding->stack = WEFT_STACK_NONE;
    if (weft_load_is_saturated(load, study->wall)) {
        finding->summary = g_strdup_printf(
            "A thread of the load generator, %s, is busy for %s of the time, while the server "
            "waits for requests.",
            name, weft_format_whole_percent(load->busiest_demand, study->wall).text);
        finding->advice =
            g_strdup("Give the load generator more threads, or run it on another machine.");
    } else if (busiest && (double)(study->cpu + load->cpu) >= WEFT_SATURATED * (double)capacity) {
        finding->summary = g_strdup_printf(
            "The load generator, %s, takes %s of the CPUs' time, which leaves the server %s.", name,
            weft_format_whole_percent(load->cpu, capacity).text,
            weft_format_whole_percent(study->cpu, capacity).text);
        finding->advice = g_strdup("Run the load generator on another machine.");
    } else {
        finding->summary = g_strdup_printf("The server uses only %s of the CPUs' time, and "
                                           "waits%s%s for requests that do not come "
                                           "any faster.",
                                           weft_format_whole_percent(study->cpu, capacity).text,
                                           place ? " in " : "", place ? place : "");
        finding->advice =
            g_strdup("Look for a rate limit, a pause or a lock in the load generator. If "
                     "the server waits there for another service, study that one.");
    }
}

const WeftCauseRules weft_cause_load_generator = {
    .cause = WEFT_CAUSE_LOAD_GENERATOR,
    .role = WEFT_ROLE_OVERHEAD,
    .counts_only_growth = true,
    .claim = claim,
    .describe = describe,
};
