/* Writes jitdump files, record by record. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    uint64_t address;
    uint32_t line;
    const char *file; /* NULL ends a list */
} JitdumpLine;

/* A file with only its header. */
GByteArray *jitdump_create(void);
void jitdump_add_code(GByteArray *dump, uint64_t start, uint32_t size, const char *label);
void jitdump_add_lines(GByteArray *dump, uint64_t start, const JitdumpLine *lines);
void jitdump_add_move(GByteArray *dump, uint64_t from, uint64_t to);
