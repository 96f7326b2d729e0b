/* A server and the load on it, seen from either side. */
#pragma once

#include "analysis/query/scope.h"

/* The command that puts load on a server, over a scope's range. */
typedef struct {
    int64_t cpu;
    uint32_t busiest; /* a thread; WEFT_NONE if the trace does not show the load */
    int64_t busiest_cpu;
    int64_t busiest_demand; /* with the time for which it was runnable */
    bool has_thread[];      /* by thread */
} WeftLoad;

/* NULL unless the target is a server that a command put load on. Free it with g_free(). */
WeftLoad *weft_load_create(const WeftScope *scope);

/* The process on this machine that the scope's workers mostly wait for, as clients wait for a
 * server; or WEFT_NONE. Of a server with several processes, it is the first. */
uint32_t weft_scope_find_server(const WeftScope *scope);

/* Says to study that process instead, in whole sentences. Free it with g_free(). */
char *weft_server_advice(const WeftTrace *trace, uint32_t process);
