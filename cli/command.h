/* The subcommands of `weft`, and what they share. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    WEFT_EXIT_OK = 0,
    WEFT_EXIT_FAILURE = 1,
    WEFT_EXIT_USAGE = 2,
    WEFT_EXIT_GATE = 3, /* a study missed a limit that it was given */
};

/* Each takes the arguments from its own name on, and returns the exit status. */
int weft_command_record(int argc, char **argv);
int weft_command_report(int argc, char **argv);
int weft_command_query(int argc, char **argv);
int weft_command_scale(int argc, char **argv);
int weft_command_compare(int argc, char **argv);
int weft_command_what_if(int argc, char **argv);
int weft_command_view(int argc, char **argv);
int weft_command_export(int argc, char **argv);
int weft_command_doctor(int argc, char **argv);

/* On wrong usage, each of these says so and returns false. */

/* Parses the options, leaving the other arguments. */
bool weft_command_parse(GOptionContext *context, int *argc, char ***argv);
/* Reads an option's value, from 1 to `most`. Leaves `count` alone if `text` is NULL. */
bool weft_command_parse_count(const char *option, const char *text, uint32_t most, uint32_t *count);
/* The same for a list with commas. Its numbers are added to `counts`, which stays ascending. */
bool weft_command_parse_counts(const char *option, const char *text, uint32_t most, GArray *counts);
/* Checks that the options have left one argument, the trace to read. */
bool weft_command_has_one_trace(int argc, char **argv);

/* Prints the message on standard error and returns WEFT_EXIT_FAILURE. */
int weft_command_fail(const GError *error);

/* Prints the message and where to find help, and returns WEFT_EXIT_USAGE. */
int weft_command_misuse(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Adds to the end of an error's message. */
void weft_error_append(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
