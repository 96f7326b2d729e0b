/* Turns what a runtime calls a piece of generated code into a name that is the same in every run.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The modules of generated code that no script file stands for. */
#define WEFT_JIT_MODULE "[jit]"
#define WEFT_JIT_STUB_MODULE "[jit stubs]"

typedef struct {
    const char *name;
    const char *module; /* its script, or one of the two above */
    const char *file;   /* or empty */
    uint32_t line;      /* or 0 */
    bool is_method;     /* the label had a form that V8 or a JVM gives to the program's code */
} WeftJitFunction;

/* The result's strings are constants, or belong to `strings`. */
WeftJitFunction weft_jit_name_parse(const char *label, GStringChunk *strings);

/* The same for a name such as Ljava/lang/Thread;::run, or java.lang.Thread.run. */
const char *weft_jit_name_java(const char *name, GStringChunk *strings);
