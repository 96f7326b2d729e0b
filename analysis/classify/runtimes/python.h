/* What the frames of CPython and of its standard library mean. */
#pragma once

#include "analysis/classify/waits.h"

/* What shows a path to lie in Python's standard library, in a form that this still accepts at the
 * start of a path; or NULL. */
const char *weft_python_library_mark(const char *path);

/* Replaces what the tables for native code have said of a function that is written in Python, and
 * adds to it for one of CPython's own. */
void weft_python_classify_function(const WeftModule *module, WeftFunction *function);

/* The wait of an interpreter whose frame at `stack` has called on a semaphore. */
WeftWaitClass weft_python_classify_wait(const WeftStacks *stacks, uint32_t stack);
