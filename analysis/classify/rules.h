/* The tables that say what a frame means. A function gets the tags of every row that it matches,
 * and the reason and the lock of the first such row that has one. */
#pragma once

#include "analysis/classify/operations.h"
#include "analysis/model/stacks.h"
#include "analysis/model/track.h"

/* A rule's tags are these and any WeftRuntimeOperation, which have the low 16 bits. */
enum {
    TAG_RUNTIME = 1 << 16,    /* never the one to blame */
    TAG_LEAF_ONLY = 1 << 17,  /* the row's operations count only in the innermost user frame */
    TAG_GIVEN_LOCK = 1 << 18, /* it only takes the lock that its caller gives it */
    TAG_OWN_LOCK = 1 << 19,   /* it has a lock of its own, whatever else its name suggests */
    TAG_TIMER = 1 << 20,      /* it runs expired timers */
    TAG_INTERRUPT = 1 << 21,  /* it handles an interrupt */
    TAG_FORK = 1 << 22,
    TAG_COMPLETION = 1 << 23, /* it waits for a struct completion */
    TAG_POOL = 1 << 25,       /* when it yields, it is waiting for its team */
    TAG_WORK = 1 << 26, /* it moves or combines data, even under a call that otherwise waits */
    /* It is a whole lock, barrier or idle loop, and never calls back. All that it calls is the
     * runtime's, and any sleep in there has the row's reason. What a thread sleeps on, such as a
     * word of its own, does not identify the object, so its waits are grouped by call site. */
    TAG_PRIMITIVE = 1 << 27,
    TAG_PYTHON = 1 << 28,        /* it is part of CPython, in C */
    TAG_ON_CONDITION = 1 << 29,  /* its reason counts for a wait on a Python Condition under it */
    TAG_UNKNOWN_CALLS = 1 << 30, /* it stands for frames that the recorder could not tell */
};

/* The usual kinds of primitive. The last is for a barrier or an idle loop that may spin. */
enum {
    TAGS_LOCK = TAG_RUNTIME | TAG_PRIMITIVE | WEFT_OP_LOCKING,
    TAGS_SIGNAL = TAG_RUNTIME | TAG_PRIMITIVE | WEFT_OP_SIGNALLING,
    TAGS_IDLE = TAG_RUNTIME | TAG_PRIMITIVE | WEFT_OP_TEAM | WEFT_OP_IDLING,
};

/* The labels of locks that names.c has advice for. */
#define WEFT_SQLITE_LOCK "SQLite's write lock"
#define WEFT_POSTGRES_ROW_LOCK "a row lock (XactLockTableWait)"

typedef struct {
    const char *patterns; /* globs, separated by spaces; NULL ends a table */
    WeftReason reason;    /* of a wait in it */
    uint32_t tags;
    const char *lock;  /* the well-known lock that it takes */
    const char *label; /* the kind of lock that it takes, for one that has no name */
} Rule;

extern const Rule weft_module_rules[];  /* for the names of modules */
extern const Rule weft_owner_rules[];   /* for all functions in user space */
extern const Rule weft_native_rules[];  /* the same */
extern const Rule weft_runtime_rules[]; /* for those that turn out to be a runtime's */
extern const Rule weft_kernel_rules[];

/* Patterns for function names that only Rust has. */
extern const char weft_rust_signs[];

/* A source file whose path has one of these parts is a runtime's. NULL ends them. */
extern const char *const weft_runtime_folders[];

/* Makes each primitive a runtime's, with all that it is seen to call. */
void weft_claim_insides_of_primitives(WeftStacks *stacks);
