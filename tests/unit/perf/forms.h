/* One short run of an arm64 program, in each form that perf and gperftools write.
 *
 * Thread 100, `app`, runs on CPU 0 from 1 ms to 4 ms, sleeps, and runs again from 6 ms to 7 ms,
 * when it is preempted. Thread 101, `io thread`, runs on CPU 1 from 2 ms to 5 ms. Each has one
 * sample. */
#pragma once

#include "tests/unit/symbols/bench.h"

#define FORM_PROGRAM FIXTURE("arm64.so")
#define FORM_PERIOD 250000

typedef struct {
    bool is_pipe;
    bool is_compressed;
    bool has_switch_records; /* in place of the tracepoint */
    bool has_loss;
    bool counts_cycles; /* at 4 kHz: 30,000 in the first thread's sample, 970,000 in the other */
    uint32_t more_runs; /* of thread 100, each 2 ms long with a sample, every 3 ms from 9 ms on */
    const char *path;   /* that the program was run from; NULL for FORM_PROGRAM */
} PerfForm;

GBytes *form_perf_data(PerfForm form);
/* One sample in this machine's kernel, during a boot in which the symbol `anchor` lay at `base`. */
GBytes *form_kernel_sample(const char *anchor, uint64_t base, uint64_t address);
/* One sample of cycles from each kind of core, as events of two types. */
GBytes *form_two_kinds_of_core(void);
extern const char form_script[];
/* Has 3 samples with one stack and 2 with another, and no threads. */
GBytes *form_profile(size_t word_size, const char *path);

typedef struct {
    const char *columns[2][2]; /* the name and the unit of each; the second may be missing */
    int64_t values[2][2];      /* of the two stacks */
    const char *period_name;   /* for a period of 10 ms; or NULL */
    bool lacks_names;
} PprofForm;

/* Has the stacks `leaf < outer`, of which the first is inlined if they have names, and `outer`. */
GBytes *form_pprof(PprofForm form);
/* As Go writes it, with 3 samples and 2. */
extern const PprofForm form_pprof_go;
