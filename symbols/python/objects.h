/* Reads CPython's objects from another process. That process runs on meanwhile and may be hostile,
 * so every function here may fail, and none reads more than a fixed amount. */
#pragma once

#include "symbols/python/layout.h"

#include <glib.h>

typedef struct {
    int fd; /* of /proc/PID/mem */
    WeftPythonLayout layout;
} WeftPythonMemory;

bool weft_python_read(const WeftPythonMemory *memory, uint64_t address, void *bytes, size_t size);
/* 0 if it cannot be read. */
uint64_t weft_python_read_word(const WeftPythonMemory *memory, uint64_t address);

/* The text of a `str` in UTF-8; or NULL if it is something else, or too long for a name. */
char *weft_python_read_string(const WeftPythonMemory *memory, uint64_t object);
/* The contents of a `bytes` of at most `most` bytes; or NULL. */
GBytes *weft_python_read_bytes(const WeftPythonMemory *memory, uint64_t object, size_t most);
/* The address of an attribute's value in an instance of an ordinary class; or 0. */
uint64_t weft_python_find_attribute(const WeftPythonMemory *memory, uint64_t object,
                                    const char *name);
