/* The options that choose a part of a trace, which `report`, `what-if` and `export` share. */
#pragma once

#include "analysis/import/load.h"
#include "analysis/query/profile/profile.h"

typedef struct {
    double from; /* seconds */
    double to;
    char *process;
    char *thread;
    char **symbols;
    char **own;
    char *primitives;
    WeftDownloadPolicy downloads;
    WeftProfileKind profile;
} WeftScopeOptions;

/* Sets the defaults, and adds the options to `context`, which must not outlive `options`. */
void weft_scope_options_init(WeftScopeOptions *options, bool has_profile, GOptionContext *context);
void weft_scope_options_deinit(WeftScopeOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeftScopeOptions, weft_scope_options_deinit)

/* A WeftLoadOptions' `show_download`, for standard error. */
void weft_show_download(const char *name, int64_t done, int64_t size, void *data);

/* The result borrows from `options`. */
WeftLoadOptions weft_scope_options_for_loading(const WeftScopeOptions *options);

/* Reads the value of an option that is a time: seconds, or a number with s, ms, us or ns. */
bool weft_scope_options_parse_seconds(const char *option, const char *value, double *seconds,
                                      GError **error);

/* A loaded trace, and the part of it that the options chose. */
typedef struct {
    WeftTrace *trace;
    WeftScope *target; /* the processes */
    WeftScope *scope;  /* those of their threads that --thread picked */
} WeftSelection;

bool weft_selection_load(WeftSelection *selection, const WeftScopeOptions *options,
                         const char *path, GError **error);
void weft_selection_deinit(WeftSelection *selection);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeftSelection, weft_selection_deinit)
