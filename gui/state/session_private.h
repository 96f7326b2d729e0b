/* The inside of a session, for session.c and session_jobs.c. */
#pragma once

#include "gui/state/session.h"
#include "gui/state/worker.h"

struct _WeftSession {
    GObject parent;
    WeftSessionState state;
    GArray *history[WEFT_HISTORY_FORWARD + 1]; /* places, nearest last */
    WeftWorker *targeter;
    WeftWorker *highlighter;
    WeftWorker *path_finder;
};

/* Emits "changed". */
void weft_session_announce(WeftSession *session, WeftSessionChange changes);

void weft_session_init_jobs(WeftSession *session);
void weft_session_deinit_jobs(WeftSession *session);

/* Each starts to bring a part of the state up to date: the marks of the highlight, and the critical
 * path. */
void weft_session_find_marks(WeftSession *session);
void weft_session_find_path(WeftSession *session);
