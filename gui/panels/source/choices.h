/* Where the user has said that a program's source or binaries are. The answers are remembered for
 * that program alone, since another's main.c is not its own. */
#pragma once

#include "gui/panels/panel.h"

typedef enum {
    WEFT_CHOICE_SOURCE, /* a folder */
    WEFT_CHOICE_BINARY, /* a file */
} WeftChoiceKind;

/* The paths, latest first, after `first` unless that is NULL. */
GStrv weft_choices_list(GKeyFile *settings, const WeftDocument *document, WeftChoiceKind kind,
                        const char *first);
void weft_choices_remember(GKeyFile *settings, const WeftDocument *document, WeftChoiceKind kind,
                           const char *path);

typedef void WeftChoiceTaker(void *owner, const char *path);

/* A button that opens a chooser. `owner` must live as long as the button. */
GtkWidget *weft_choices_button(WeftChoiceKind kind, WeftChoiceTaker *take, void *owner);
