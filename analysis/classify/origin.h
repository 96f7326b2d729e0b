/* Tells the user's own code from that of libraries. */
#pragma once

#include "analysis/model/stacks.h"

/* Whether the module is a program, and not a library or a part of one. */
bool weft_module_is_program(const WeftModule *module);

static inline bool weft_module_is_vdso(const WeftModule *module)
{
    return g_str_has_prefix(module->name, "[vdso");
}

/* Whether it comes from the system or a package manager. */
bool weft_module_is_installed(const WeftModule *module);

/* What shows a source file to be a library's, in a form that this still accepts at the start of a
 * path; or NULL. */
const char *weft_library_path_mark(const char *file);

/* Sets `is_library` for the functions that are not a runtime's. */
void weft_classify_origins(WeftStacks *stacks);
