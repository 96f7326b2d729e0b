/* Reads the manual and the command's own help. Whatever goes wrong fails the test. */
#pragma once

#include "tests/support/run.h"

#include <stdbool.h>

/* Fails the test and lets it go on, so that one run lists every mistake. */
#define complain(...) (g_test_message(__VA_ARGS__), g_test_fail())

/* A file of the source tree. */
char *read_source(const char *path);

/* The first group of each match. ^ and $ match at every line. */
GStrv find_all(const char *pattern, const char *text);

/* The subcommands that `weft --help` lists, but for the viewer if it is not built. */
GStrv list_commands(void);

/* What `weft COMMAND --help` prints. */
char *read_help(const char *command);

/* Checks that each `weft COMMAND ...` in the text has only options that the command's help lists.
 * Returns how many such lines there are. */
guint check_command_lines(const char *text, const char *command, const char *help);
