/* Tells the code of the kernel, libc and the language runtimes from the code that a user can
 * change. A third-party library is not a runtime. */
#pragma once

#include "analysis/model/stacks.h"

/* `file` is a source file that the function has code in, and may be empty. */
bool weft_runtime_has(const WeftModule *module, const char *function, const char *file);
