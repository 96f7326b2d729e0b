/* Writes the `weft` commands that print what the viewer shows, quoted for a shell. */
#pragma once

#include "analysis/import/arguments.h"
#include "gui/state/document.h"

/* Appends a space and a word, which is `option` followed by `value`. */
void weft_command_line_add(GString *command, const char *option, const char *value);

/* The options that decide names and blame, each after a space. The caller frees them. */
char *weft_command_line_load_options(const WeftLoadArguments *arguments);

/* Adds what chooses `range` of the document's target, and then `path`. Takes `command`, and returns
 * its text. */
char *weft_command_line_finish(GString *command, const WeftDocument *document, WeftRange range,
                               const char *path);
