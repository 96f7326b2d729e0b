/* What each descriptor of the followed processes meant at each time.
 *
 * A wait is heard of some time after it began, when its descriptor may mean something else. So a
 * name that is read from /proc counts only once the events up to that reading are in, and show that
 * the descriptor stayed open. A file that was closed before any reading keeps the path by which it
 * was opened, if the kernel's events tell that. */
#pragma once

#include "format/records.h"

#include <glib.h>

typedef enum {
    WEFT_DESCRIPTOR_WAIT,    /* the thread is blocked in a call on `fd`, which it made by `value` */
    WEFT_DESCRIPTOR_CLOSE,   /* from `fd` to `value`; AT_FDCWD is the working directory */
    WEFT_DESCRIPTOR_OPEN,    /* a call begins that opens `text`, relative to `fd` */
    WEFT_DESCRIPTOR_OPENED,  /* it returns `value` */
    WEFT_DESCRIPTOR_SYNC,    /* a call on `fd` begins, of which every wait is to be named */
    WEFT_DESCRIPTOR_CONNECT, /* the same, for a call that gives the socket a new peer */
    WEFT_DESCRIPTOR_PEER,    /* which is `text` */
    WEFT_DESCRIPTOR_RETURN,  /* either of those calls ends */
    WEFT_DESCRIPTOR_FORK,    /* the process starts the process `value` */
    WEFT_DESCRIPTOR_GAP,     /* events of any process are missing from here until `value` */
} WeftDescriptorChange;

typedef struct {
    int64_t time;
    WeftDescriptorChange change;
    int32_t pid, tid; /* as /proc knows them */
    int32_t kernel_tid;
    int32_t fd;
    int64_t value;
    char *text; /* or NULL */
} WeftDescriptorEvent;

typedef struct {
    /* As weft_descriptor_describe(). It also sets a time by which the reading was done. */
    char *(*describe)(void *data, const WeftDescriptorEvent *wanted, int64_t *done);
    void (*write)(void *data, const WeftObjectRecord *record);
    void *data;
} WeftDescriptorHost;

typedef struct WeftDescriptorHistory WeftDescriptorHistory;

WeftDescriptorHistory *weft_descriptor_history_create(WeftDescriptorHost host);
void weft_descriptor_history_destroy(WeftDescriptorHistory *history);

/* Takes the event's text. Events may come in any order. */
void weft_descriptor_history_add(WeftDescriptorHistory *history, const WeftDescriptorEvent *event);

/* Every event up to `time` has been added. Writes the names that are now certain, and reads those
 * that are wanted. The last call has INT64_MAX: it writes all that it can, and reads nothing. */
void weft_descriptor_history_advance(WeftDescriptorHistory *history, int64_t time);

/* Lets go of the processes for which `is_gone` returns true. Its key is their id. */
void weft_descriptor_history_sweep(WeftDescriptorHistory *history, GHRFunc is_gone, void *data);
