/* Buttons that choose a page of a stack, or a drop-down list where they do not fit. */
#pragma once

#include <gtk/gtk.h>

/* The stack must keep its pages for as long as the switcher lives. */
GtkWidget *weft_switcher_new(GtkStack *stack);
