/* The time of a scope, by stack. Flat profiles, call trees and source lines are made from it.
 * None of them changes once it is made, so any thread may make or read one. */
#pragma once

#include "analysis/query/scope.h"

typedef enum {
    WEFT_PROFILE_CPU,     /* the weights of the samples */
    WEFT_PROFILE_WAITING, /* blocked and runnable time */
    WEFT_PROFILE_WALL,    /* all of the threads' time; running time is shared among the samples */
    WEFT_PROFILE_KIND_COUNT,
} WeftProfileKind;

typedef struct {
    int64_t time;
    int64_t waiting;   /* the part of `time` spent off the CPU */
    int64_t estimated; /* the part of `waiting` whose stack is borrowed from a similar wait */
    uint64_t samples;  /* CPU samples */
} WeftWeight;

/* What stands in for frames that are missing. In everything made from a profile, `function` is a
 * row of the trace's functions or, past their end, one of these. */
typedef enum {
    WEFT_PLACEHOLDER_ALL, /* the root of a tree */
    WEFT_PLACEHOLDER_CUT, /* the caller of the last frame that could be unwound */
    WEFT_PLACEHOLDER_RUNNING,
    WEFT_PLACEHOLDER_RUNNABLE,
    WEFT_PLACEHOLDER_BLOCKED,
    WEFT_PLACEHOLDER_UNKNOWN,
    WEFT_PLACEHOLDER_COUNT,
} WeftPlaceholder;

/* Deeper stacks count as cut here, which bounds the work that a damaged file can cause. */
#define WEFT_PROFILE_MAX_DEPTH 4096

typedef struct {
    uint32_t stack;              /* WEFT_STACK_NONE for time that has no stack */
    WeftPlaceholder placeholder; /* with no stack, what kind of time it is */
    WeftWeight weight;
} WeftProfileEntry;

typedef struct {
    const WeftStacks *stacks;
    WeftProfileKind kind;
    bool is_timed;   /* if not, the sampling rate is unknown and times are only in proportion */
    bool is_counted; /* it is made of samples of one weight, so their numbers give the shares */
    WeftProfileEntry *entries;
    uint32_t entry_count;
    WeftWeight total;
    WeftWeight cut;       /* in stacks whose outermost frames are missing */
    WeftWeight stackless; /* with no stack at all */
} WeftProfile;

/* A wait's stack loses its kernel frames, unless it has no others. The trace must outlive the
 * profile; the scope need not. */
WeftProfile *weft_profile_create(const WeftScope *scope, WeftProfileKind kind);
void weft_profile_destroy(WeftProfile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftProfile, weft_profile_destroy)

/* Appends an entry's functions (uint32_t) to `path`, leaf first: at least one, the last of which is
 * a placeholder if frames are missing. */
void weft_profile_path(const WeftProfile *profile, const WeftProfileEntry *entry, GArray *path);

/* The same with frames, where a placeholder has a row past the trace's. */
void weft_profile_frames(const WeftProfile *profile, const WeftProfileEntry *entry, GArray *frames);
WeftFrame weft_profile_frame(const WeftStacks *stacks, uint32_t row);

/* The weight of the stacks with a function whose name holds `text`, in either ASCII case. */
WeftWeight weft_profile_search(const WeftProfile *profile, const char *text);
bool weft_profile_name_matches(const char *name, const char *text);

/* These take placeholders too, whose names are in brackets and whose module has the name "". */
const char *weft_profile_function_name(const WeftStacks *stacks, uint32_t function);
const char *weft_profile_module_name(const WeftStacks *stacks, uint32_t function);

/* The names used in options: "cpu", "waiting", "wall". */
const char *weft_profile_kind_name(WeftProfileKind kind);
/* In plain words: "CPU time". */
const char *weft_profile_kind_label(WeftProfileKind kind);

static inline uint32_t weft_profile_placeholder(const WeftStacks *stacks, WeftPlaceholder which)
{
    return stacks->function_count + (uint32_t)which;
}

static inline bool weft_profile_is_placeholder(const WeftStacks *stacks, uint32_t function)
{
    return function >= stacks->function_count;
}

/* The length of an array that is indexed by function, placeholders included. */
static inline uint32_t weft_profile_function_count(const WeftStacks *stacks)
{
    return weft_profile_placeholder(stacks, WEFT_PLACEHOLDER_COUNT);
}

static inline void weft_weight_add(WeftWeight *sum, const WeftWeight *weight)
{
    sum->time += weight->time;
    sum->waiting += weight->waiting;
    sum->estimated += weight->estimated;
    sum->samples += weight->samples;
}

static inline bool weft_weight_is_empty(const WeftWeight *weight)
{
    return weight->time == 0 && weight->samples == 0;
}

/* For sorting, heaviest first. */
static inline int weft_weight_compare(const WeftWeight *a, const WeftWeight *b)
{
    return (a->time < b->time) - (a->time > b->time);
}
