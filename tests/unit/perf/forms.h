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
    const char *path; /* that the program was run from; NULL for FORM_PROGRAM */
} PerfForm;

GBytes *form_perf_data(PerfForm form);
extern const char form_script[];
/* Has 3 samples with one stack and 2 with another, and no threads. */
GBytes *form_profile(size_t word_size, const char *path);
