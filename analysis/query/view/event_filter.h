/* Chooses raw events by terms such as `event=sched_switch cpu=0,2 task=worker next_prio<100`.
 *
 * An event must meet every term. A term is a word to find anywhere in the event, or a name, one of
 * = != < >, and a value. The names are event, cpu, task (a name or a tid), and those of the
 * event's fields. After = or != come one or more values with commas between them, which may hold
 * the wildcards * and ?. Terms are quoted as in a shell. */
#pragma once

#include "analysis/model/trace.h"

typedef struct WeftEventFilter WeftEventFilter;

WeftEventFilter *weft_event_filter_parse(const char *text, GError **error);
void weft_event_filter_destroy(WeftEventFilter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftEventFilter, weft_event_filter_destroy)

bool weft_event_filter_is_empty(const WeftEventFilter *filter);

/* A filter has scratch space, so only one thread may use it at a time. */
bool weft_event_filter_passes(WeftEventFilter *filter, const WeftTrace *trace,
                              const WeftEvent *event);

/* The name of the task that an event happened in. */
const char *weft_event_task_name(const WeftTrace *trace, const WeftEvent *event);
