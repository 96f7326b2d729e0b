/* A row with a chip for each change of a session's plan, by which it is adjusted or removed. */
#pragma once

#include "gui/state/what_if.h"

#include <gtk/gtk.h>

/* The command takes larger factors, but these would not fit in a chip. */
#define WEFT_MOST_FACTOR 999

/* It follows the session, which must outlive it. */
GtkWidget *weft_premises_new(WeftSession *session);
