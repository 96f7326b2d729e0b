/* The user's own table: a file that says which functions are locks, barriers and idle loops. */
#pragma once

#include "analysis/model/stacks.h"

typedef struct WeftDeclarations WeftDeclarations;

WeftDeclarations *weft_declarations_load(const char *path, GError **error);
void weft_declarations_destroy(WeftDeclarations *declarations);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftDeclarations, weft_declarations_destroy)

/* Overrules the built-in tables. Returns the patterns that match no function, as a list for the
 * user; or NULL. Free it. */
char *weft_declarations_apply(const WeftDeclarations *declarations, WeftStacks *stacks);
