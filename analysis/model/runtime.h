/* Tells the code of the kernel, libc and the language runtimes from the code that a user can
 * change. A third-party library is not a runtime. */
#pragma once

#include "analysis/model/stacks.h"

/* `file` is a source file that the function has code in, and may be empty. */
bool weft_runtime_has(const WeftModule *module, const char *function, const char *file);

/* The folders in a source file's path that show it to be a runtime's; or NULL. */
const char *weft_runtime_path_mark(const char *file);
