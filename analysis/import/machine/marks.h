/* Turns the marks of a program into zones, frames and counters. */
#pragma once

#include "analysis/import/machine/state.h"

typedef struct {
    int64_t time;
    int64_t value;
    int32_t tid;
    uint32_t name; /* one of the zones' names */
    uint8_t kind;  /* WeftMarkKind */
    uint8_t flags; /* WeftMarkFlags */
} Mark;

/* The record's time must be bounded. */
void weft_handle_mark_record(WeftMachine *machine, const WeftMarkRecord *record);

/* Takes a mark that was written to trace_marker, and that lost events may therefore cut. */
void weft_marks_add_from_marker(WeftMachine *machine, WeftMarkRecord mark);

void weft_pass_build_zones(WeftMachine *machine);
