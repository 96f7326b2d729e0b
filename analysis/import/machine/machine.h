/* The one scheduler state machine, which every importer feeds and which builds the trace.
 *
 * It copies what it keeps, and accepts any values: what makes no sense becomes unknown time, a
 * counter or a warning, and an input past the limits fails in weft_machine_finish(). */
#pragma once

#include "analysis/classify/declarations.h"
#include "analysis/import/machine/compact_event.h"
#include "analysis/import/machine/series_step.h"
#include "analysis/model/trace.h"

typedef struct WeftMachine WeftMachine;
typedef struct WeftJobs WeftJobs; /* of analysis/import/jobs.h */

WeftMachine *weft_machine_create(void);
/* As in WeftLoadOptions. What they are given must outlive the machine. */
void weft_machine_set_own_patterns(WeftMachine *machine, const char *const *patterns);
void weft_machine_set_declarations(WeftMachine *machine, const WeftDeclarations *declarations);
void weft_machine_destroy(WeftMachine *machine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftMachine, weft_machine_destroy)

/* Starts all but one of so many threads, for the reader's jobs and the machine's own. They last as
 * long as the machine. Call it at most once. */
WeftJobs *weft_machine_start_jobs(WeftMachine *machine, uint32_t thread_count);

/* Events must come in time order, merged across CPUs. Small steps back are absorbed. */
void weft_machine_feed(WeftMachine *machine, const WeftSchedEvent *event);

/* The same as feeding each of them in full, and several times as fast. */
void weft_machine_feed_compact(WeftMachine *machine, const WeftCompactEvent *events, size_t count);

/* For an input that tells of spans and counters by other means than tracepoints. The steps of one
 * span must come in order. */
void weft_machine_feed_series(WeftMachine *machine, const WeftSeriesStep *step);

/* Events of `cpu` are missing between the last one fed and its next. Call it right after that last
 * one if possible, and otherwise before the next. `count` is 0 if not known. */
void weft_machine_lose(WeftMachine *machine, uint32_t cpu, uint64_t count);

/* Takes any record but an event format, a module, a frame or a stack; its stack and module ids must
 * be indexes into weft_machine_stacks(). The session, thread, task and loss records must come
 * before the events of their time; the others may come at any point. Without a session and an end
 * or progress record, the trace lasts from its first event to its last. Importers of other formats
 * use the same records: an unknown `pid` is 0, and so is a session's unknown `start`. */
void weft_machine_add(WeftMachine *machine, const WeftRecord *record);

/* In place of a target record's pid. */
#define WEFT_EVERY_PROCESS (-1)

/* A name for a thread that no event names, from a side table or the head of a line. */
void weft_machine_suggest_name(WeftMachine *machine, int32_t tid, WeftName name);

/* The process of a thread, from a side table. */
void weft_machine_suggest_process(WeftMachine *machine, int32_t tid, int32_t pid);

WeftStacks *weft_machine_stacks(WeftMachine *machine);

/* Adds a sentence on a flaw of the file. The machine itself tells of losses, missing symbols, and
 * missing wakeups, samples or switches. */
void weft_machine_warn(WeftMachine *machine, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The same for a file with parts that cannot be read, and for one whose end is missing. */
#define weft_machine_warn_damaged(machine, ...) weft_machine_add_damage(machine, false, __VA_ARGS__)
#define weft_machine_warn_cut(machine, ...) weft_machine_add_damage(machine, true, __VA_ARGS__)
void weft_machine_add_damage(WeftMachine *machine, bool is_cut, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Counts samples that the file has, and that are no part of the CPU profile. */
void weft_machine_count_other_samples(WeftMachine *machine, uint64_t count);

/* Hands over the raw-event index. */
void weft_machine_set_events(WeftMachine *machine, WeftEvents *events);

/* Builds the trace; the machine can then only be destroyed. `format` is a static string. */
WeftTrace *weft_machine_finish(WeftMachine *machine, const char *format, GError **error);
