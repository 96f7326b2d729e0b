/* Runs one kind of query off the main thread. Only the latest request matters: a new one cancels
 * those before it, and at most one runs at a time. */
#pragma once

#include "gui/state/document.h"

/* The first member of a struct that holds a query's arguments and its results. */
typedef struct {
    WeftDocument *document;
    WeftScope *scope;
    GCancellable *cancellable;
} WeftJob;

typedef struct {
    size_t size;
    void (*run)(WeftJob *job);               /* on another thread */
    void (*show)(void *owner, WeftJob *job); /* on the main thread, unless cancelled */
    void (*clear)(WeftJob *job);             /* whether or not it ran; may be NULL */
} WeftJobKind;

typedef struct WeftWorker WeftWorker;

WeftWorker *weft_worker_create(const WeftJobKind *kind, void *owner);
/* Returns at once. A job that is running is dropped when it ends. */
void weft_worker_destroy(WeftWorker *worker);

/* A zeroed job that takes `scope`. Fill in its arguments, then start it. */
WeftJob *weft_worker_prepare(const WeftWorker *worker, WeftDocument *document, WeftScope *scope);
void weft_worker_start(WeftWorker *worker, WeftJob *job);
void weft_worker_cancel(WeftWorker *worker);

/* The job that was shown last, or NULL. It lives until `show` has returned for the next one. */
WeftJob *weft_worker_shown(const WeftWorker *worker);
