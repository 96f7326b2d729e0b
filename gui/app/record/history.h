/* The commands that were recorded from the window, in $XDG_STATE_HOME/weft/commands.ini. Each is a
 * group of the key file with the form's fields, and the latest comes first. */
#pragma once

#include <glib.h>

#define WEFT_HISTORY_GROUP "latest"

/* Empty if the file is missing or damaged. */
GKeyFile *weft_history_load(void);

/* Takes the group WEFT_HISTORY_GROUP of `entry`. It replaces one with the same command, folder and
 * subject. */
void weft_history_add(GKeyFile *entry);
