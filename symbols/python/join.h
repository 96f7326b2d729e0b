/* Finds the Python frames that one C frame of a sampled stack was running. */
#pragma once

#include "symbols/arch/registers.h"
#include "symbols/python/interpreter.h"
#include "symbols/unwind/step.h"

typedef struct {
    const char *function;           /* empty with no symbol */
    const WeftRegisters *registers; /* as they were in it */
    WeftMemory memory;              /* its part of the stack */
    bool may_borrow;                /* callers from another moment are better than none */
} WeftPythonCFrame;

/* The WeftPythonFrame of each, innermost first, whose codes last as long as the interpreter; or
 * NULL if it is not the interpreter's loop. */
GArray *weft_python_join(WeftPythonInterpreter *interpreter, const WeftPythonMoment *moment,
                         const WeftPythonCFrame *c_frame);
