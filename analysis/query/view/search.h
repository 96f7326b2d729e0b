/* Finds functions, zones, threads, locks and files by name, anywhere in a trace. */
#pragma once

#include "analysis/query/view/marks.h"

#include <gio/gio.h>

typedef enum {
    WEFT_SUBJECT_ANY,
    WEFT_SUBJECT_FUNCTION,
    WEFT_SUBJECT_ZONE,
    WEFT_SUBJECT_THREAD,
    WEFT_SUBJECT_LOCK,
    WEFT_SUBJECT_OBJECT, /* a file, socket or pipe that was waited for */
    WEFT_SUBJECT_SOURCE, /* a source file */
} WeftSubjectKind;

/* Something with a name. A thread's has its tid, as in "worker (4211)". */
typedef struct {
    WeftSubjectKind kind;
    const char *name;
} WeftSubject;

/* A zone, a wait, a thread's life, or a thread's samples and waits in a row that are all inside a
 * function or a source file. */
typedef struct {
    WeftRange range;
    uint32_t thread;
} WeftMatch;

typedef struct {
    GArray *subjects; /* WeftSubject: all whose names have the text, the closest first */
    GArray *matches;  /* WeftMatch, by start */
    WeftMarks *marks; /* the same by thread */
    GStringChunk *names;
} WeftSearch;

/* Looks for the text in either case. Unless `only` is of WEFT_SUBJECT_ANY, the matches are those of
 * that one subject. Cancelling leaves the result short. */
WeftSearch *weft_search_create(const WeftTrace *trace, const char *text, WeftSubject only,
                               GCancellable *cancellable);
void weft_search_destroy(WeftSearch *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftSearch, weft_search_destroy)

/* Drops the matches that lie wholly outside `range`. */
void weft_search_narrow(WeftSearch *search, WeftRange range);

/* "function", "source file" */
const char *weft_subject_kind_label(WeftSubjectKind kind);
