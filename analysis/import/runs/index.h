/* The file in which `weft scale` lists a folder's recordings. */
#pragma once

#include "analysis/model/runs.h"

#define WEFT_RUNS_INDEX "runs.json"

/* No real rate lies outside these, and ratios of those inside stay finite. */
#define WEFT_MIN_THROUGHPUT 1e-12
#define WEFT_MAX_THROUGHPUT 1e24

/* One run of the command. */
typedef struct {
    uint32_t threads;
    char *file; /* its recording's name in the folder; NULL if it was not recorded */
    int64_t wall;
    int64_t cpu;
    double throughput; /* 0 with none */
} WeftRepeat;

typedef struct {
    GArray *repeats;  /* WeftRepeat, in the order in which they ran */
    GArray *controls; /* WeftControl */
    bool is_cpu_sweep;
    bool is_unfinished;
} WeftRunIndex;

WeftRunIndex *weft_run_index_create(void);
void weft_run_index_destroy(WeftRunIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftRunIndex, weft_run_index_destroy)

bool weft_run_index_write(const WeftRunIndex *index, const char *folder, GError **error);
WeftRunIndex *weft_run_index_read(const char *folder, GError **error);
