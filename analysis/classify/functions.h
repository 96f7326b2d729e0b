/* Looks each function of a trace up in the tables, once. */
#pragma once

#include "analysis/model/stacks.h"

/* Sets every function's `is_runtime` and `meaning`, which the rest of classify/ goes by. The code
 * of the kernel, libc and the language runtimes is a runtime's; a third-party library's is not. */
void weft_classify_functions(WeftStacks *stacks);

/* For a function that the trace shows to be part of a lock, although no table knows it. */
void weft_classify_as_locking(WeftFunction *function);

/* The folders in a source file's path that show it to be a runtime's; or NULL. */
const char *weft_runtime_path_mark(const char *file);
