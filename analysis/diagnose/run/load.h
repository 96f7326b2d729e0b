/* A server and the load on it, seen from either side. */
#pragma once

#include "analysis/replay/graph.h"

/* The command that puts load on a server, over a scope's range. */
typedef struct {
    int64_t cpu;
    uint32_t busiest; /* a thread; WEFT_NONE if the trace does not show the load */
    int64_t busiest_cpu;
    int64_t busiest_demand; /* with its waits for a CPU, unless a third process had that */
    /* The CPUs are full, third processes have much of them, and the load could send more. */
    bool is_crowded_out;
    bool has_thread[]; /* by thread */
} WeftLoad;

/* NULL unless the target is a server that a command put load on. Free it with g_free(). */
WeftLoad *weft_load_create(const WeftScope *scope, const bool *may_use_cpu);

/* Whether a step of the server is a wait for its next request, or for a CPU that the load has.
 * `load` may be NULL, here and in the next. */
bool weft_load_holds_up(const WeftLoad *load, const WeftStep *step);
/* If so, but only because a third process has taken a CPU, that process's thread; or WEFT_NONE. */
uint32_t weft_load_find_intruder(const WeftLoad *load, const WeftTrace *trace,
                                 const WeftStep *step);

/* A thread, or a set of CPUs, that is in demand for this share of the time has no more to give. */
#define WEFT_SATURATED 0.85

/* Whether its busiest thread hardly ever waits, in a range of that length. */
static inline bool weft_load_is_saturated(const WeftLoad *load, int64_t length)
{
    return (double)load->busiest_demand >= WEFT_SATURATED * (double)length &&
           load->busiest_cpu > length / 2;
}

/* The process on this machine that the scope's workers mostly wait for, as clients wait for a
 * server; or WEFT_NONE. Of a server with several processes, it is the first. */
uint32_t weft_scope_find_server(const WeftScope *scope);

/* Says to study that process instead, in whole sentences. Free it with g_free(). */
char *weft_server_advice(const WeftTrace *trace, uint32_t process);
