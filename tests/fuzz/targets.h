/* One fuzz target for each reader. A target takes any bytes, and aborts if it finds a fault. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *name;
    /* Returns whether the bytes gave a trace, or names. */
    bool (*run)(const uint8_t *data, size_t size);
    /* Adds valid inputs, as GBytes. */
    void (*add_seeds)(GPtrArray *seeds);
} FuzzTarget;

/* The last has no name. */
extern const FuzzTarget fuzz_targets[];

/* Whether a trace goes through every report, diagnosis and export, or only one of them. */
extern bool fuzz_tries_all;
