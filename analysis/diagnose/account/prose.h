/* Phrases that the causes' sentences are made of. Free a `char *` with g_free(). */
#pragma once

#include "analysis/diagnose/account/cause.h"
#include "analysis/query/profile/units.h"

/* The function to blame with its place, "lookup (cache.c:88)"; or `fallback` if there is none. */
char *weft_prose_place(const WeftStudy *study, uint32_t stack, const char *fallback);

/* The same with the library call that has the time: "total (report.c:41), in sqlite3_step". */
char *weft_prose_place_and_call(const WeftStudy *study, const WeftCase *found, uint32_t stack,
                                const char *fallback);

/* "mostly in lookup (cache.c:88)", or other words where no function has a majority. */
char *weft_prose_mostly_in(const WeftStudy *study, const WeftCase *found, uint32_t stack);

/* "worker-1 (thread 4021)" */
char *weft_prose_thread(const WeftStudy *study, uint32_t thread);

/* The function that the function to blame called, such as "fsync"; or NULL. */
const char *weft_prose_call(const WeftStudy *study, uint32_t stack);

/* The share of the CPUs' time that a case costs, "42%". */
WeftFigure weft_prose_share_of_cpus(const WeftStudy *study, const WeftCase *found);
