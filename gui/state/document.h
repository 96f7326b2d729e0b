/* An open trace with its target, and the indexes that make drawing it cheap.
 *
 * A document is immutable and counted, so background work can keep one while the window moves on.
 */
#pragma once

#include "analysis/diagnose/compare/comparison.h"
#include "analysis/diagnose/what_if.h"
#include "analysis/import/load.h"
#include "analysis/notes/store.h"
#include "analysis/query/view/hotspots.h"
#include "analysis/query/view/lock_tracks.h"

/* Some runs and their comparison, which the runs' documents share. */
typedef struct {
    WeftRuns *runs;
    WeftComparison *comparison;
    char *folder; /* that `weft scale` wrote; NULL if the runs were given as files */
} WeftCompared;

typedef struct WeftDocument WeftDocument;
struct WeftDocument {
    const WeftTrace *trace;
    char *path;
    char *load_options;   /* those of the command line that it was loaded by; or NULL */
    WeftNoteStore *store; /* shared with the original, if there is one */
    WeftScope *target;    /* its range is the part of the trace that is open */
    uint32_t process;     /* that was made the target, if there is an `original` */
    WeftHotspots *hotspots;
    WeftActivity *activity;
    WeftLockTracks *locks;
    WeftCpuTrack *cpu_tracks; /* the trace's, indexed for this target */

    /* One of these holds the trace. */
    WeftTrace *own_trace;
    WeftCompared *compared;
    WeftDocument *original; /* of one that has been retargeted */
    WeftWhatIf *what_if;    /* of a replay, which borrows from the next */
    WeftDocument *recorded;
};

/* These take time in proportion to the trace: call them off the main thread. */
/* Takes the trace, of which only `range` is to be looked at. */
WeftDocument *weft_document_create(WeftTrace *trace, const char *path, WeftRange range);
/* Takes the runs, and appends a document for each. */
void weft_document_create_compared(WeftRuns *runs, GPtrArray *documents);
WeftDocument *weft_document_retarget(WeftDocument *document, uint32_t process);
/* Takes `what_if`, which has a timeline of the recorded document's target. */
WeftDocument *weft_document_create_replay(WeftDocument *recorded, WeftWhatIf *what_if);

WeftDocument *weft_document_ref(WeftDocument *document);
void weft_document_unref(WeftDocument *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftDocument, weft_document_unref)
