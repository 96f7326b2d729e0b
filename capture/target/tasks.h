/* The processes and threads that are being followed, by their local ids. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    WEFT_PYTHON_ABSENT,
    WEFT_PYTHON_MAPPED, /* a file whose name suggests the interpreter */
    WEFT_PYTHON_FOLLOWED,
} WeftPythonState;

typedef struct {
    int32_t pid;
    bool is_target; /* and not only sampled along with the whole machine */
    bool is_held;   /* the command before its exec, which is still Weft's own code */
    bool generates_code;
    WeftPythonState python;
    int64_t python_time;        /* when that was mapped */
    unsigned argument_readings; /* since its last exec */
    guint arguments_hash;
    unsigned live_threads;
    int64_t end; /* of its latest thread to end */
} WeftTaskGroup;

typedef struct {
    int32_t tid;
    WeftTaskGroup *process;
    int64_t start;
    int64_t stack_time;  /* when it was last given a stack for a wait */
    double recent_waits; /* see weft_wait_budget_is_quiet() */
    int32_t last_woken;  /* the thread that it last woke, and when */
    int64_t last_wake_time;
    uint8_t policy, level; /* as they were last written; 0 until then */
    char *affinity;        /* a reference-counted string; NULL if not known */
    int64_t affinity_time; /* the earliest time at which it could have changed unnoticed */
} WeftTask;

typedef struct {
    GHashTable *processes;     /* those that have ended stay a while, for their last samples */
    GHashTable *threads;       /* only live ones */
    GHashTable *ended_threads; /* the pid of each that ended since the last sweep */
    GHashTable *swept_threads; /* the same, for the round before */
    uint64_t births;           /* of threads, since the recording began */
    unsigned live_targets;     /* threads */
    int32_t newest_target;     /* the process that last ran a new program, or was last found */
} WeftTasks;

void weft_tasks_init(WeftTasks *tasks);
void weft_tasks_deinit(WeftTasks *tasks);

/* Both return NULL for one that is not followed. */
WeftTaskGroup *weft_tasks_process(const WeftTasks *tasks, int32_t pid);
WeftTask *weft_tasks_thread(const WeftTasks *tasks, int32_t tid);

/* The process of a thread that lives, or ended since the last sweep but one; or NULL. A thread can
 * be found gone after a round has read its events, so its last ones come in the next round. */
WeftTaskGroup *weft_tasks_process_of(const WeftTasks *tasks, int32_t tid);

/* Each replaces whatever had that id. */
WeftTaskGroup *weft_tasks_add_process(WeftTasks *tasks, int32_t pid, bool is_target);
WeftTask *weft_tasks_add_thread(WeftTasks *tasks, WeftTaskGroup *process, int32_t tid,
                                int64_t time);

/* Both do nothing for one that is not followed. */
void weft_tasks_end_thread(WeftTasks *tasks, int32_t tid, int64_t time);
void weft_tasks_remove_process(WeftTasks *tasks, int32_t pid);

/* The WeftTask of every live thread, in no order. */
GPtrArray *weft_tasks_list(const WeftTasks *tasks);
/* Removes the processes that ended before `time`, and returns their int32_t ids. */
GArray *weft_tasks_sweep(WeftTasks *tasks, int64_t time);
