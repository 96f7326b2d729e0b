/* What the user is looking at in one document. The timeline and the panels meet only here: each
 * changes the session, and follows its "changed" signal, which carries a WeftSessionChange.
 * A session belongs to the main thread. */
#pragma once

#include "analysis/query/profile/profile.h"
#include "analysis/query/view/search.h"
#include "gui/state/document.h"
#include "gui/state/span.h"

#define WEFT_NO_TIME INT64_MIN
#define WEFT_MARKER_COUNT 2

/* A view this short already gives each nanosecond some fifty pixels. */
#define WEFT_SHORTEST_VIEW_NS 16

typedef enum {
    WEFT_CHANGE_TARGET = 1 << 0, /* the document is another one, of the same trace */
    WEFT_CHANGE_VIEW = 1 << 1,
    WEFT_CHANGE_SCOPE = 1 << 2, /* the selected range or threads */
    WEFT_CHANGE_SPAN = 1 << 3,
    WEFT_CHANGE_MARKERS = 1 << 4,
    WEFT_CHANGE_HIGHLIGHT = 1 << 5,
    WEFT_CHANGE_OVERLAYS = 1 << 6,
    WEFT_CHANGE_FUNCTION = 1 << 7,
    WEFT_CHANGE_PROFILE = 1 << 8,
    WEFT_CHANGE_HISTORY = 1 << 9,
    WEFT_CHANGE_REVEAL = 1 << 10,    /* the span, or else the highlighted thread, should be seen */
    WEFT_CHANGE_WHAT_IF = 1 << 11,   /* the plan of what_if.h */
    WEFT_CHANGE_LOCK_LANE = 1 << 12, /* the highlighted lock's lane should be seen */
} WeftSessionChange;

typedef enum {
    WEFT_OVERLAY_HOTSPOTS = 1 << 0,
    WEFT_OVERLAY_WAKEUPS = 1 << 1,
    WEFT_OVERLAY_CRITICAL_PATH = 1 << 2,
} WeftOverlay;

typedef enum {
    WEFT_HIGHLIGHT_NONE,
    WEFT_HIGHLIGHT_FUNCTION,
    WEFT_HIGHLIGHT_LOCK,
    WEFT_HIGHLIGHT_THREAD,
    WEFT_HIGHLIGHT_SEARCH, /* the matches of `sought` */
} WeftHighlightKind;

typedef struct {
    WeftHighlightKind kind;
    uint32_t index;
} WeftHighlight;

typedef struct {
    WeftDocument *document;
    const WeftTrace *trace;
    WeftRange extent;    /* what the view may cover: the trace, or a longer one beside it */
    WeftRange view;      /* never empty */
    WeftRange selection; /* empty for the whole trace */
    GArray *threads;     /* uint32_t, ascending: the selected ones; empty for the target */
    char *threads_cpus;  /* "CPU 2", if they were selected as those that ran there; or NULL */
    WeftSpan span;
    int64_t pointer; /* the time under the pointer, or WEFT_NO_TIME; no signal tells of it */
    int64_t markers[WEFT_MARKER_COUNT];
    uint32_t function; /* the one whose callers and source are shown, or WEFT_NONE */
    uint32_t frame;    /* a frame of that function, whose line is shown; or 0 for its costliest */
    WeftProfileKind profile;
    WeftOverlay overlays;
    WeftHighlight highlight;
    const WeftMarks *marks;         /* of the highlight, or NULL */
    const WeftMarks *critical_path; /* or NULL */
    char *sought;                   /* the text of the last search */
    WeftSubject sought_subject;
    const WeftSearch *search; /* its result, while it is the highlight; or NULL */
} WeftSessionState;

#define WEFT_TYPE_SESSION (weft_session_get_type())
G_DECLARE_FINAL_TYPE(WeftSession, weft_session, WEFT, SESSION, GObject)

WeftSession *weft_session_new(WeftDocument *document);

/* Stays at one address, and up to date, for the session's life. */
const WeftSessionState *weft_session_state(WeftSession *session);

/* Calls `follow(follower, changes)` at each change, for as long as that object lives. */
void weft_session_follow(WeftSession *session, GCallback follow, void *follower);

/* The selection as a new scope, which the caller destroys. */
WeftScope *weft_session_create_scope(WeftSession *session);
bool weft_session_has_thread(WeftSession *session, uint32_t thread);

/* Makes a process and its descendants the target, once their indexes have been built. */
void weft_session_set_target(WeftSession *session, uint32_t process);

void weft_session_set_extent(WeftSession *session, int64_t length);
/* The view is moved and shortened to fit the extent. */
void weft_session_set_view(WeftSession *session, WeftRange view);
void weft_session_set_selection(WeftSession *session, WeftRange selection);
void weft_session_set_threads(WeftSession *session, const uint32_t *threads, uint32_t count);
/* The same for those that ran on some CPUs. `cpus` may be NULL. */
void weft_session_set_threads_of(WeftSession *session, const uint32_t *threads, uint32_t count,
                                 const char *cpus);
void weft_session_toggle_thread(WeftSession *session, uint32_t thread);
void weft_session_set_span(WeftSession *session, WeftSpan span);
void weft_session_set_pointer(WeftSession *session, int64_t time);
void weft_session_set_marker(WeftSession *session, uint32_t marker, int64_t time);
void weft_session_set_profile(WeftSession *session, WeftProfileKind kind);
void weft_session_set_overlays(WeftSession *session, WeftOverlay overlays);
void weft_session_set_function(WeftSession *session, uint32_t function);
/* Chooses a frame's function and its source line. */
void weft_session_set_frame(WeftSession *session, uint32_t frame);
/* Highlighting a function also chooses it. */
void weft_session_set_highlight(WeftSession *session, WeftHighlight highlight);
/* Highlights what weft_search_create() finds. An empty text clears the highlight. */
void weft_session_search(WeftSession *session, const char *text, WeftSubject only);
void weft_session_reveal(WeftSession *session);

/* The lock of the selected wait, or else the highlighted one, if it can have a lane; or WEFT_NONE.
 */
uint32_t weft_session_lock(const WeftSessionState *state);
/* Highlights a lock, and scrolls to its lane. */
void weft_session_show_lock(WeftSession *session, uint32_t lock);

/* Notes the view, the selected range and threads, and the span as a place to come back to. */
void weft_session_remember(WeftSession *session);

typedef enum {
    WEFT_HISTORY_BACK,
    WEFT_HISTORY_FORWARD,
} WeftHistoryDirection;

/* The number of places that Back leads through. */
uint32_t weft_session_history_depth(WeftSession *session);
bool weft_session_can_navigate(WeftSession *session, WeftHistoryDirection direction);
void weft_session_navigate(WeftSession *session, WeftHistoryDirection direction);
