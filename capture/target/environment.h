/* The environment that a command is given. */
#pragma once

#include <glib.h>

/* Reads NAME=VALUE entries that end with NULs, as in /proc/PID/environ, or that stand on lines of
 * their own, as `env` prints them. */
GStrv weft_environment_read(const char *path, GError **error);

/* The environment that the user had before sudo or doas reset it, with any variables that were set
 * on that command line. NULL unless one of them started this very process. It needs root, and must
 * only be given to a command that runs as that user. */
GStrv weft_environment_before_sudo(void);

/* What to add to an error that a reset environment may have caused. */
#define WEFT_RESET_ENVIRONMENT                                                                     \
    "sudo and doas reset PATH, LD_LIBRARY_PATH and the rest of the environment, which may be the " \
    "cause. Save yours with `env -0 >FILE`, and add --env-file FILE."
