/* What this machine lets this process record, and how to mend what it does not. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    WEFT_CAN_RECORD_NOTHING,
    WEFT_CAN_RECORD_OWN_PROGRAMS, /* through perf alone */
    WEFT_CAN_RECORD_SCHEDULING,   /* through tracefs, with some or no stacks */
    WEFT_CAN_RECORD_EVERYTHING,
} WeftAbility;

/* The facts that the checks judge. */
typedef struct {
    bool is_root;
    bool has_tracefs;      /* the kernel was built with it */
    char *tracefs_refusal; /* NULL if an instance can be made */
    GStrv instances;       /* the folders of those whose recorder is gone */
    bool has_futex_events;
    bool has_perf;
    bool perf_permits_own;
    bool perf_permits_all;
    int perf_event_paranoid;
    bool shows_kernel_symbols;
    int kptr_restrict;
    guint64 lockable_kib; /* for perf's buffers, on each CPU; G_MAXUINT64 for no limit */
    bool is_locked_down;
    bool is_in_pid_namespace;
    bool has_seccomp_filter;
    int ptrace_scope;
} WeftFacts;

/* Mounts tracefs if it may, as a recording would. Changes nothing else. */
void weft_facts_init(WeftFacts *facts);
void weft_facts_deinit(WeftFacts *facts);

WeftAbility weft_checkup_ability(const WeftFacts *facts);

typedef struct {
    const char *subject;
    char *finding;
    char *remedy; /* a command or a sentence; NULL if all is well */
} WeftCheck;

/* A WeftCheck for each thing that can limit a recording. */
GArray *weft_checkup_judge(const WeftFacts *facts);
