/* The options that `weft scale` has in common with `weft record`. */
#pragma once

#include "cli/scale/launcher.h"

/* As typed. */
typedef struct {
    GStrv pids;
    char *cgroup, *frequency, *stack_kib, *buffer_kib, *environment_file;
    GStrv counter_events;
    gboolean omits_counters;
    gboolean jit, as_root;
    GStrv words; /* for the recorder's command line */
} WeftRecorderOptions;

/* Adds the options to `context`, which must not outlive `options`. */
void weft_recorder_options_init(WeftRecorderOptions *options, GOptionContext *context);
void weft_recorder_options_deinit(WeftRecorderOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeftRecorderOptions, weft_recorder_options_deinit)

/* Lends them to a launcher that has its command. On wrong usage, says so and returns false. */
bool weft_recorder_options_apply(WeftRecorderOptions *options, WeftLauncher *launcher,
                                 uint32_t most_threads);
