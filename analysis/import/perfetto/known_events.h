/* The ftrace events that Perfetto has messages for, and that Weft knows by name. */
#pragma once

#include <stdint.h>

typedef struct {
    uint32_t field; /* in FtraceEvent */
    const char *system;
    const char *name;
    /* A word for each field of its message from number 1 on: a letter for the type, as layouts.c
     * lists them, a colon, and the kernel's name for it. A dash skips a number. */
    const char *fields;
} KnownEvent;

/* NULL if there is none. */
const KnownEvent *weft_perfetto_known_event(uint32_t field);
