/* How reports name threads and places in the code. Free the strings with g_free(). */
#pragma once

#include "analysis/export/report/text/terminal.h"
#include "analysis/model/trace.h"

/* "worker 1234" */
char *weft_place_thread(const WeftTrace *trace, uint32_t thread);

/* The same for a thread; otherwise "timer", "interrupt nvme0q1" or "unknown". */
char *weft_place_waker(const WeftTrace *trace, WeftWakerKind kind, uint32_t waker);

/* The stack without its kernel frames, unless it has no others. */
uint32_t weft_place_trim(const WeftStacks *stacks, uint32_t stack);

/* The stack up to the user's own innermost frame; with none, the same as the above. */
uint32_t weft_place_blame(const WeftStacks *stacks, uint32_t stack);

/* That frame, and any library call that it made: "total (report.c:41), in sqlite3_step". */
char *weft_place_stack(const WeftStacks *stacks, uint32_t stack);

/* A "report.c:41" in a text, as offsets of bytes, and a frame on that line. */
typedef struct {
    size_t start;
    size_t end;
    uint32_t frame;
} WeftMention;

/* The first at or after `from` that names a line of the trace. Returns false if there is none. */
bool weft_place_find_mention(const WeftStacks *stacks, const char *text, size_t from,
                             WeftMention *mention);

/* The stack, leaf first, as a paragraph: "malloc < lookup (cache.c:88) < main (app.c:11)". It is
 * trimmed. */
void weft_place_put_stack(WeftTerminal *terminal, const char *lead, const WeftStacks *stacks,
                          uint32_t stack);
