/* A made-up run of a machine, which can be written out in every form that Weft reads. */
#pragma once

#include "analysis/import/pages/page_set.h"

typedef enum {
    STORY_SWITCH,
    STORY_WAKING,
    STORY_FORK,
    STORY_FUTEX_ENTER,
    STORY_FUTEX_EXIT,
    STORY_TIMER,
    STORY_STACK, /* of the event before it */
    STORY_OTHER,
    STORY_LOSS,
} StoryKind;

typedef struct {
    int64_t time; /* in whole microseconds, so that every text form holds it */
    uint32_t cpu;
    StoryKind kind;
    int32_t tid;
    int32_t other_tid;
    char state; /* S, D, I, X, R, or + for preempted */
    bool in_interrupt;
    uint64_t value; /* a futex's address, or the number of events lost */
} StoryEvent;

typedef struct {
    uint32_t cpu_count;
    GArray *events; /* StoryEvent, by time */
} Story;

enum {
    STORY_FIRST_TID = 100,
    STORY_FUTEX_OPERATION = 0x80,
    STORY_FUTEX_VALUE = 0x12
};

/* A seeded random story of about `length` events, whose threads have awkward names. */
Story *story_create(uint32_t seed, uint32_t cpu_count, size_t length);
/* A story of just these events. */
Story *story_create_from(uint32_t cpu_count, const StoryEvent *events, size_t count);
void story_destroy(Story *story);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Story, story_destroy)

const char *story_name(int32_t tid);

/* The functions of every STORY_STACK, innermost first. */
extern const char *const story_functions[3];

/* How a kernel lays out its events. */
typedef struct {
    uint32_t long_size;
    uint32_t page_size;
    uint32_t common_size;   /* 8, or more with extra common fields */
    uint32_t preempted_bit; /* 0x100 comes with the states of Linux 4.14, any other with earlier */
    bool has_dynamic_names; /* fork's are __data_loc */
    bool has_raw_calls;     /* futexes come as sys_enter and sys_exit */
    bool has_shifted_states;
    bool has_mutex_waits;    /* they expect the value 2, and not STORY_FUTEX_VALUE */
    const char *futex_field; /* the declaration of its address; NULL for gcc's */
} StoryKernel;

extern const StoryKernel story_kernel; /* today's, 64-bit */

uint32_t story_state_bits(const StoryKernel *kernel, char state);

/* The `format` file of each kind of event, as char *. */
GPtrArray *story_formats(const StoryKernel *kernel);

/* The pages of one CPU with the events from `from` up to `to` whose kinds' bits are in `kinds`. */
GByteArray *story_pages(const Story *story, const StoryKernel *kernel, uint32_t cpu, int64_t from,
                        int64_t to, uint32_t kinds);

#define STORY_ALL_KINDS UINT32_MAX

typedef struct {
    int version;
    WeftCodec codec;
    uint32_t buffer_kinds[3]; /* of the top buffer and of instances; with all 0, the top has all */
    uint16_t option_id;       /* of one more option, or 0 */
    uint32_t option_size;
    const void *option;
    const char *clock; /* or NULL */
} StoryDat;

GBytes *story_as_dat(const Story *story, const StoryKernel *kernel, const StoryDat *form);

/* With a progress record every `interval` nanoseconds, and if asked a sample after each switch. */
GBytes *story_as_weft(const Story *story, const StoryKernel *kernel, int64_t interval,
                      bool has_samples);

typedef enum {
    STORY_TEXT_KERNEL,
    STORY_TEXT_OLD_KERNEL, /* four flags, success=1, and function-tracer lines */
    STORY_TEXT_REPORT,     /* trace-cmd report -l, with its plugins */
    STORY_TEXT_RAW_REPORT, /* trace-cmd report -R -t --ts-diff, of an instance */
    STORY_TEXT_ATRACE,
    STORY_TEXT_HTML,
    STORY_TEXT_LEGACY_HTML,
    STORY_TEXT_COUNT,
} StoryText;

GBytes *story_as_text(const Story *story, const StoryKernel *kernel, StoryText form);
