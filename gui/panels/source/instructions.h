/* The instructions of a source line, with the cost of each, beside the Source panel's lines. */
#pragma once

#include "analysis/query/profile/flat.h"
#include "gui/panels/panel.h"

typedef struct WeftInstructions WeftInstructions;

/* It adds its switch to the panel's tools. Until the user says otherwise, its widget is visible
 * whenever it has instructions to show. */
WeftInstructions *weft_instructions_create(const WeftPanelBase *base);
void weft_instructions_destroy(WeftInstructions *instructions);
GtkWidget *weft_instructions_widget(const WeftInstructions *instructions);

/* The settings must outlive it. */
void weft_instructions_set_up(WeftInstructions *instructions, const char *const *symbol_paths,
                              GKeyFile *settings);

/* Those of a line or, with a line of 0, of its whole function. */
void weft_instructions_show(WeftInstructions *instructions, const WeftLineRow *line);
