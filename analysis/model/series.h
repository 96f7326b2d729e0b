/* Tracks of spans and of counters that belong to a CPU, a thread or a device.
 *
 * All of them are totalled, drawn and exported by the same code, which learns what differs between
 * their kinds from the table in series.c. */
#pragma once

#include "analysis/model/zones.h"
#include "format/records.h"

/* A counter's value where events were lost. It is also unknown before its first point. */
#define WEFT_VALUE_UNKNOWN INT64_MIN

/* The lanes of one owner are in this order. */
typedef enum {
    WEFT_SERIES_IRQ,
    WEFT_SERIES_SOFTIRQ,
    WEFT_SERIES_WORK,
    WEFT_SERIES_IDLE,
    WEFT_SERIES_FREQUENCY,
    WEFT_SERIES_PRIORITY,
    WEFT_SERIES_BLOCK,
    WEFT_SERIES_BLOCK_DEPTH,
    WEFT_SERIES_GPU,
    WEFT_SERIES_GPU_DEPTH,
    WEFT_SERIES_VBLANK,
    WEFT_SERIES_CLOCK,
    WEFT_SERIES_SLICES,  /* a track of spans that another tool's file defines */
    WEFT_SERIES_COUNTER, /* and one of values */
    WEFT_SERIES_KIND_COUNT,
} WeftSeriesKind;

typedef enum {
    WEFT_OWNER_CPU,
    WEFT_OWNER_THREAD,
    WEFT_OWNER_DEVICE,
} WeftOwnerKind;

typedef enum {
    WEFT_SERIES_IS_COUNTER = 1 << 0,
    WEFT_SERIES_IS_INSTANT = 1 << 1, /* its spans have no length */
    /* A span lasts from the later of its own start and the end of the one before it. */
    WEFT_SERIES_IS_SERIAL = 1 << 2,
    /* A span is work of its thread, and is split where that thread is off the CPU. */
    WEFT_SERIES_IS_PREEMPTIBLE = 1 << 3,
    /* A span that is open at the end of the trace is kept, and not taken to have lost its end. */
    WEFT_SERIES_MAY_STAY_OPEN = 1 << 4,
    /* It counts the queued and running spans of the kind before it. */
    WEFT_SERIES_IS_DEPTH = 1 << 5,
    /* Its names are a program's and not the kernel's, so scrubbing leaves it out. */
    WEFT_SERIES_IS_PRIVATE = 1 << 6,
    /* It follows from the rest of the trace, so it is never fed or stored. */
    WEFT_SERIES_IS_DERIVED = 1 << 7,
    WEFT_SERIES_IS_PALE =
        1 << 8, /* its spans are states and not work, so they must not stand out */
} WeftSeriesFlags;

typedef struct {
    const char *name;  /* in JSON and in files: "softirq" */
    const char *label; /* of a lane: "softirqs" */
    const char *item;  /* one of its spans: "softirq" */
    const char *unit;  /* of a counter, or of its spans' values; NULL if they have none */
    WeftOwnerKind owner;
    uint32_t flags;    /* WeftSeriesFlags */
    WeftReason reason; /* of a wait that one of its spans ends */
} WeftSeriesType;

typedef struct {
    WeftRange range;
    int64_t queued; /* when it was submitted; `range.from` if it did not wait or that is unknown */
    int64_t value;  /* in the type's unit */
    const char *name; /* interned, so equal names are one pointer; may be empty */
    uint32_t thread;  /* that submitted it, or that it ran on top of; or WEFT_NONE */
    uint32_t waiter;  /* whose wait it ended, or WEFT_NONE */
    uint32_t row;     /* spans that overlap are in different rows, the earliest in row 0 */
    uint8_t flags;    /* WeftSpanFlags */
} WeftSeriesSpan;

typedef struct {
    WeftSeriesKind kind;
    uint32_t owner;     /* a CPU or a thread; WEFT_NONE for a device */
    const char *device; /* interned; empty unless a device owns it */

    uint32_t count;           /* of the spans or the points; at least one */
    WeftSeriesSpan *spans;    /* by start; NULL for a counter */
    WeftCounterPoint *points; /* by time, each holding until the next; NULL for spans */
    uint32_t row_count;
    bool has_queue; /* some span waited before it began */
    int64_t least;  /* of the known values */
    int64_t most;

    /* The index, by span or point. */
    int64_t *reach;   /* the latest end among the spans up to and including this one */
    int64_t *covered; /* the time before this one that lies in a span, or has a known value */
    double *area;     /* the integral of the known values before this one */
    int64_t *nested;  /* of softirqs: the time of the interrupts inside those before this one */
} WeftSeries;

/* A span, and the series that it is in. Both are NULL for none. */
typedef struct {
    const WeftSeries *series;
    const WeftSeriesSpan *span;
} WeftSpanRef;

/* Those of a trace. */
typedef struct {
    WeftSeries *all; /* those of CPUs, of threads, and of devices; by owner, and then by kind */
    uint32_t count;
    WeftSpanRef *awaited; /* the spans that have a waiter, by waiter and end */
    uint32_t awaited_count;
    uint32_t kinds; /* a bit for each kind that it has */
} WeftSeriesSet;

const WeftSeriesType *weft_series_type(WeftSeriesKind kind);
/* WEFT_SERIES_KIND_COUNT for a name that is not known. */
WeftSeriesKind weft_series_kind_from_name(const char *name);

/* Without any series of a kind, its time is unknown and not 0. */
static inline bool weft_series_has_kind(const WeftSeriesSet *set, WeftSeriesKind kind)
{
    return set->kinds >> kind & 1;
}

static inline bool weft_series_has_interrupts(const WeftSeriesSet *set)
{
    return weft_series_has_kind(set, WEFT_SERIES_IRQ) ||
           weft_series_has_kind(set, WEFT_SERIES_SOFTIRQ);
}

/* Each of the rest takes logarithmic time. */

/* The series of a kind that a CPU or a thread owns, or NULL. */
const WeftSeries *weft_series_find(const WeftSeriesSet *set, WeftSeriesKind kind, uint32_t owner);
/* Those of `set->all` that this CPU or thread owns; with WEFT_NONE, those of all devices. */
WeftSlice weft_series_of_owner(const WeftSeriesSet *set, WeftOwnerKind kind, uint32_t owner);

/* The request or job that ended this wait of a thread. */
WeftSpanRef weft_series_find_awaited(const WeftSeriesSet *set, uint32_t thread, WeftRange wait);

/* The points that hold during `range`, or the spans that overlap it with the empty ones inside it.
 * Where spans overlap each other, some in the slice may end before the range. */
WeftSlice weft_series_slice(const WeftSeries *series, WeftRange range);

/* One of those, cut to `range`. A point becomes a span with its value, which lasts until the next.
 * A span that ended before the range ends before it starts. */
WeftSeriesSpan weft_series_row(const WeftSeries *series, uint32_t row, WeftRange range);

/* The time in `range` that lies in at least one span, or for which a counter's value is known. */
int64_t weft_series_covered(const WeftSeries *series, WeftRange range);

typedef struct {
    int64_t irq;
    int64_t softirq; /* without the interrupts that came on top of it */
} WeftInterruptTime;

WeftInterruptTime weft_series_interrupts(const WeftSeriesSet *set, uint32_t cpu, WeftRange range);

/* A counter's value, or WEFT_VALUE_UNKNOWN. */
int64_t weft_series_value_at(const WeftSeries *series, int64_t time);
/* Its mean over the part of `range` for which it is known; NAN if there is none. */
double weft_series_mean(const WeftSeries *series, WeftRange range);

/* For importers: indexes a series, whose points must be in order, and then the whole set. */
void weft_series_index(WeftSeries *series);
void weft_series_set_index(WeftSeriesSet *set);
void weft_series_set_deinit(WeftSeriesSet *set);
