/* The perf events that sample running threads and announce their mappings, forks and ends. */
#pragma once

#include "capture/kernel/perf_rings.h"

typedef struct {
    const GArray *cpus;
    int64_t period;
    uint32_t stack_size;
    size_t ring_size;
    /* A timer for each thread starts afresh in every new one, and so misses threads that live less
     * than a period. A timer for each CPU does not, but needs privileges. */
    bool is_per_cpu;
    bool excludes_kernel;
    bool reports_switches;
    WeftPerfHandler handler;
    void *data;
} WeftSamplerSettings;

typedef struct WeftSampler WeftSampler;

/* It starts disabled. */
WeftSampler *weft_sampler_create(const WeftSamplerSettings *settings, GError **error);
void weft_sampler_destroy(WeftSampler *sampler);

/* Less than was asked for if the limit on locked memory allowed only small rings. */
uint32_t weft_sampler_stack_size(const WeftSampler *sampler);

/* Samples a thread and all that it creates, from now on or from its next exec. Does nothing for a
 * sampler that is per CPU, or a thread that has ended. */
bool weft_sampler_attach(WeftSampler *sampler, int32_t tid, bool awaits_exec, GError **error);

/* Starts the events for each CPU; stops all. */
void weft_sampler_start(WeftSampler *sampler);
void weft_sampler_stop(WeftSampler *sampler);

/* Only for a sampler that is per CPU: a new period would not reach inherited events. */
void weft_sampler_set_period(WeftSampler *sampler, int64_t period);

WeftPerfRings *weft_sampler_sample_rings(const WeftSampler *sampler);
/* NULL unless it is per CPU. */
WeftPerfRings *weft_sampler_task_rings(const WeftSampler *sampler);

/* Makes an event's samples carry all that unwinding needs. */
void weft_sampler_ask_for_stacks(struct perf_event_attr *attributes, uint32_t stack_size);
