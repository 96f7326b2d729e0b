/* The panels of a trace. Each is one file. */
#pragma once

#include "gui/panels/panel.h"

extern const WeftPanelKind weft_top_finding_panel;
extern const WeftPanelKind weft_details_panel;
extern const WeftPanelKind weft_findings_panel;
extern const WeftPanelKind weft_threads_panel;
extern const WeftPanelKind weft_locks_panel;
extern const WeftPanelKind weft_flame_panel;
extern const WeftPanelKind weft_functions_panel;
extern const WeftPanelKind weft_source_panel;
extern const WeftPanelKind weft_events_panel;
extern const WeftPanelKind weft_sql_panel;

/* Where to look for source files and binaries that have moved, and where to remember the user's
 * answers. The settings must outlive the panel. */
void weft_source_panel_set_up(WeftPanel *panel, const char *const *folders,
                              const char *const *symbol_paths, GKeyFile *settings);

/* Colours the flame graph by what changed since the target of `base`, the first run of a
 * comparison. */
void weft_flame_panel_set_base(WeftPanel *panel, WeftDocument *base);
