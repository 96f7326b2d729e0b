/* A tracefs instance of Weft's own: a set of ring buffers that no other tracer shares.
 *
 * Setting it up needs privileges. Starting, stopping and reading go through descriptors that are
 * already open, and so still work after the privileges are dropped. */
#pragma once

#include "capture/kernel/tracepoint.h"

#define WEFT_INSTANCE_PREFIX "weft-record-"

typedef struct WeftInstance WeftInstance;

/* A name that no other recording has, in any PID namespace. */
char *weft_instance_choose_name(void);

/* Makes an empty one, for several recorders to use in turn with the same events. */
bool weft_instance_reserve(const char *name);
bool weft_instance_is_reserved(const char *name);

/* Creates it, stopped and with no events; or takes a reserved one as the last recorder left it.
 * `buffer_size` is in bytes for each of `cpus`. */
WeftInstance *weft_instance_create(const char *name, const GArray *cpus, size_t buffer_size,
                                   GError **error);
/* Closes its files. The instance stays until weft_instance_remove(). */
void weft_instance_destroy(WeftInstance *instance);
/* True if it and its probes are gone, or never were. Waits a little for its files to be closed. */
bool weft_instance_remove(const char *name);

/* False if the kernel refuses the filter, which then has no effect. */
bool weft_instance_filter(WeftInstance *instance, const WeftTracefsEvent *tracepoint,
                          const char *filter);
bool weft_instance_enable(WeftInstance *instance, const WeftTracefsEvent *tracepoint,
                          GError **error);
/* The file that turns a tracepoint on with "1" and off with "0"; or -1. The caller closes it. */
int weft_instance_open_switch(WeftInstance *instance, const WeftTracefsEvent *tracepoint);

/* From the first call on, keeps only the events that involve one of the given threads or one that
 * they create. The first call needs privileges. `tid` is the kernel's own. */
bool weft_instance_keep_thread(WeftInstance *instance, int32_t tid);

void weft_instance_set_tracing(WeftInstance *instance, bool is_on);

size_t weft_instance_page_size(void);
/* The text of events/header_page. */
const char *weft_instance_page_header(const WeftInstance *instance);
/* An int for each of `cpus`. A read takes its next page, full or not, and fails if there is none.
 */
const GArray *weft_instance_page_fds(const WeftInstance *instance);
