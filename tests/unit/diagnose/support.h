/* Runs of a job of 200 ms on two CPUs, built from scenarios, and their verdicts. */
#pragma once

#include "analysis/diagnose/compare/comparison.h"
#include "tests/support/run.h"
#include "tests/support/scenario.h"

#define MS(milliseconds) ((int64_t)(milliseconds)*1000)
#define JOB MS(200)
#define WORK "worker;compute@app.c:20"

/* Threads 1 and 2, running on CPUs 0 and 1. */
Scenario *start_pair(void);
/* Thread 1 alone, running on CPU 0. */
Scenario *start_single(void);

/* Lets time pass while threads 1 and 2 work in these stacks; NULL for one that is not running. */
void spend(Scenario *scenario, int64_t microseconds, const char *first, const char *second);

/* The threads take turns of 10 ms in cache_mutex, working in `held` while the other waits. */
void take_turns(Scenario *scenario, int turns, const char *held, const char *release);

/* The job on one thread, all in WORK. */
WeftTrace *plain_base(void);

typedef struct {
    WeftRuns *runs;
    WeftComparison *comparison;
} Verdict;

/* Takes over both traces, as runs with 1 and 2 threads. */
Verdict *judge(WeftTrace *base, WeftTrace *other);
void verdict_destroy(Verdict *verdict);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Verdict, verdict_destroy)

/* The finding at `index`, which must have this cause and function (or none), and cost this many
 * milliseconds within 5%. */
const WeftFinding *expect(const Verdict *verdict, guint index, WeftCause cause,
                          const char *function, int64_t milliseconds);

/* The same for a run that must have just one finding, and little that is unexplained. */
const WeftFinding *expect_only(const Verdict *verdict, WeftCause cause, const char *function,
                               int64_t milliseconds);

#define assert_about(nanoseconds, milliseconds)                                                    \
    g_assert_cmpfloat_with_epsilon((double)(nanoseconds) / 1e6, (double)(milliseconds),            \
                                   0.05 * (double)(milliseconds) + 1)

/* Whether one of the notes has these words. */
bool has_note(const WeftComparison *comparison, const char *words);
