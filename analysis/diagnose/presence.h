/* One thread at one instant, as the causes need to see it. */
#pragma once

#include "analysis/diagnose/study.h"
#include "analysis/query/thread_status.h"

typedef struct {
    uint32_t thread;
    int64_t time;
    WeftThreadStatus moment;
    bool is_spinning;    /* on a CPU, but only waiting in an OpenMP runtime */
    bool is_interrupted; /* preempted while it is known to have been at work */
    /* The wait that keeps it off the CPU: the one it is in, or the one whose wakeup is still taking
     * effect. NULL, and of no reason, if there is none. */
    const WeftWait *wait;
    WeftReason reason;
} WeftPresence;

/* Returns false if the thread did not exist then. */
bool weft_presence_find(const WeftStudy *study, uint32_t thread, int64_t time,
                        WeftPresence *presence);

static inline bool weft_presence_is_working(const WeftPresence *presence)
{
    return presence->moment.state == WEFT_STATE_RUNNING && !presence->is_spinning;
}

/* Whether its wait is one that another of the program's threads ends. */
bool weft_presence_awaits_peer(const WeftStudy *study, const WeftPresence *presence);

/* A thread that a peer has woken and that has no CPU yet is still paying for the wait that ended.
 * For such a one, returns what held it up at the same point of that wait, if that was blocked.
 * Otherwise returns `presence` itself. */
WeftPresence weft_presence_origin(const WeftStudy *study, const WeftPresence *presence);

/* Follows such waits, other than for locks, to the thread that holds them all up. */
WeftPresence weft_presence_root(const WeftStudy *study, WeftPresence presence, int64_t time);
