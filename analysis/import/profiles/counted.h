/* Turns a list of counted stacks into the samples of one thread. */
#pragma once

#include "analysis/import/input.h"

/* At the usual 100 a second, this is 11 hours of CPU time. */
#define WEFT_MAX_COUNTED_SAMPLES (UINT64_C(1) << 22)
/* Such a profile does not tell its process's id. */
#define WEFT_COUNTED_PID 1

typedef struct {
    uint32_t stack;
    uint64_t count; /* of samples; 0 if not known */
    double weight;  /* of them all together; positive and finite */
} WeftCountedStack;

typedef struct {
    GArray *stacks;   /* WeftCountedStack */
    int64_t period;   /* if it is 0, the weights are not nanoseconds, and only in proportion */
    uint32_t flags;   /* WeftSessionFlags */
    const char *name; /* of the program; or NULL */
} WeftCountedProfile;

/* Adds `frame` under `caller`, unless it is the mark that Weft's own exports put above a cut stack.
 */
uint32_t weft_counted_add_frame(WeftStacks *stacks, uint32_t caller, uint32_t frame);

/* Adds a frame. If it has no module and its file is a script, that becomes the module, since every
 * script may have a function such as `run` or `<module>` of its own. */
uint32_t weft_counted_make_frame(WeftStacks *stacks, WeftFrameRecord frame);

/* Where counts are missing or past the limit, a stack gets as few samples as can carry its weight,
 * and a warning says so. */
bool weft_counted_profile_add(const WeftCountedProfile *profile, const WeftInput *input,
                              GError **error);
