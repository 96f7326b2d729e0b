/* The options that choose a part of a trace, which `report`, `query`, `what-if` and `export` share.
 */
#pragma once

#include "analysis/import/arguments.h"
#include "analysis/query/profile/profile.h"

typedef struct {
    WeftLoadArguments load;
    char *process;
    char *thread;
    WeftProfileKind profile;
} WeftScopeOptions;

/* Sets the defaults, and adds the options to `context`, which must not outlive `options`. */
void weft_scope_options_init(WeftScopeOptions *options, bool has_profile, GOptionContext *context);
void weft_scope_options_deinit(WeftScopeOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeftScopeOptions, weft_scope_options_deinit)

/* For whole traces, whatever the range. The result borrows from `options`. */
WeftLoadOptions weft_scope_options_for_loading(const WeftScopeOptions *options);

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
