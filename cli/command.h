/* The subcommands of `weft`, and what they share. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum {
    WEFT_EXIT_OK = 0,
    WEFT_EXIT_FAILURE = 1,
    WEFT_EXIT_USAGE = 2,
};

/* Each takes the arguments from its own name on, and returns the exit status. */
int weft_command_record(int argc, char **argv);
int weft_command_report(int argc, char **argv);
int weft_command_scale(int argc, char **argv);
int weft_command_compare(int argc, char **argv);
int weft_command_view(int argc, char **argv);
int weft_command_export(int argc, char **argv);
int weft_command_doctor(int argc, char **argv);

/* Parses the options, leaving the other arguments. On wrong usage, says so and returns false. */
bool weft_command_parse(GOptionContext *context, int *argc, char ***argv);

/* Prints the message on standard error and returns WEFT_EXIT_FAILURE. */
int weft_command_fail(const GError *error);

/* Prints the message and where to find help, and returns WEFT_EXIT_USAGE. */
int weft_command_misuse(const char *format, ...) G_GNUC_PRINTF(1, 2);
