/* The names by which the viewer calls things, as plain text. The caller frees each string. */
#pragma once

#include "analysis/model/trace.h"
#include "analysis/query/profile/units.h"

/* "worker (4211)" */
char *weft_label_thread(const WeftTrace *trace, uint32_t thread);
char *weft_label_process(const WeftTrace *trace, uint32_t process);

/* "Running on CPU 2", "Waiting for cache_mutex". */
char *weft_label_interval(const WeftTrace *trace, uint32_t thread, uint32_t interval);

/* The thread, timer or device that ended a wait; NULL if the trace does not tell. */
char *weft_label_waker(const WeftTrace *trace, const WeftWait *wait);

/* "12 threads" */
char *weft_label_count(uint64_t count, const char *noun);

/* "12.0 ms  30%" */
char *weft_label_share(int64_t time, int64_t whole);
/* "+12.0 ms" */
char *weft_label_change(int64_t change);

/* Seconds from the start of the trace. */
WeftFigure weft_label_instant(const WeftTrace *trace, int64_t time, int64_t resolution);

/* "cache.c:88", or else the module. */
char *weft_label_place(const WeftStacks *stacks, uint32_t stack);

/* One line for each frame, leaf first. */
char *weft_label_stack(const WeftStacks *stacks, uint32_t stack);

/* A sentence of the library, with quotation marks in place of the backticks around commands.
 * It may quote a path, which need not be UTF-8. */
char *weft_label_sentence(const char *sentence);

/* At most `length` characters of `text`, with an ellipsis for the rest. */
char *weft_label_shorten(const char *text, long length);
