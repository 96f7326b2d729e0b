/* The storage behind cache_lines.h, which its two source files share. */
#pragma once

#include "analysis/diagnose/run/cache_lines.h"
#include "analysis/model/index/row_set.h"

typedef struct {
    uint32_t line;
    uint32_t thread;
    const WeftSample *sample;
} Access;

/* Samples of a written address that follow one of the same thread, and of another. */
typedef struct {
    uint32_t own;
    uint32_t foreign;
    uint32_t crossings; /* samples of the line that follow one of another running thread */
} Repeats;

typedef struct {
    uint64_t address;
    uint64_t process;
    WeftSlice accesses;
    Repeats repeats;
    bool is_contended;
    WeftSharing sharing;
} Line;

struct WeftCacheLines {
    const WeftTrace *trace;
    WeftRowSet lines; /* Line */
    GArray *accesses; /* Access, by line and time */
};

static inline bool access_is_write(const Access *access)
{
    return access->sample->access & (WEFT_ACCESS_STORE | WEFT_ACCESS_ATOMIC);
}
