/* The settings and limits of this machine that bear on what this process can record. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    bool is_root;
    bool has_tracefs;      /* the kernel was built with it */
    char *tracefs_refusal; /* NULL if an instance can be made */
    GStrv instances;       /* the folders of those whose recorder is gone */
    GStrv probes;          /* the same for uprobes, as GROUP/EVENT; NULL if they cannot be listed */
    char *probes_file;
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
} WeftHostSettings;

/* Mounts tracefs if it may, as a recording would. Changes nothing else. */
void weft_host_settings_init(WeftHostSettings *host);
void weft_host_settings_deinit(WeftHostSettings *host);

/* From the text of uprobe_events. */
GStrv weft_find_abandoned_probes(const char *listing);
