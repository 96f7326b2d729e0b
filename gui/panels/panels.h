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

/* Where to look for source files that have moved. */
void weft_source_panel_set_folders(WeftPanel *panel, const char *const *folders);

/* Colours the flame graph by what changed since the target of `base`. */
void weft_flame_panel_set_base(WeftPanel *panel, WeftDocument *base);
