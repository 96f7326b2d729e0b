/* The ftrace events of a Perfetto trace, which stay in the file until they are asked for.
 *
 * Reading the packets only notes pieces of each CPU's events and their times (bundles.c). The
 * pieces may overlap, and need not be in order inside. They are then grouped into windows of time,
 * and a window is a block of a page set, whose events are made on demand (windows.c). */
#pragma once

#include "analysis/import/input.h"
#include "analysis/import/pages/page_set.h"
#include "analysis/import/perfetto/layouts.h"

/* Nanoseconds. Later times are taken for this, which leaves two bits of a key free. */
#define LAST_EVENT_TIME ((INT64_C(1) << 61) - 1)

/* Bytes: far enough ahead to hide a read from memory. */
#define LOOKAHEAD 2048

/* Events: few enough that a piece which reaches into a second window costs little. */
#define PIECE_SIZE 512

/* In the order in which the events of one instant are taken. */
typedef enum {
    PIECE_LOSS,
    PIECE_EVENTS,
    PIECE_WAKINGS,
    PIECE_SWITCHES,
} PieceKind;

/* The packed arrays of compact events. Of switches the detail is the state; they have no flags. */
typedef enum {
    COLUMN_TIME,
    COLUMN_PID,
    COLUMN_PRIORITY,
    COLUMN_NAME,
    COLUMN_DETAIL,
    COLUMN_FLAGS,
    COLUMN_COUNT,
} Column;

#define NO_TASK                                                                                    \
    {                                                                                              \
        .pid = -1, .priority = UNKNOWN_PRIORITY                                                    \
    }

/* Who has a CPU. The pid is -1 if that is not known. */
typedef struct {
    int64_t since;
    RecordTask task;
} Occupant;

typedef struct {
    int64_t first; /* the earliest time in it, and the latest */
    int64_t last;
    PieceKind kind;
    uint32_t count;
    Occupant occupant; /* after its last switch or loss; `since` is -1 with neither */
    union {
        struct {
            WeftProto fields; /* of a bundle */
            uint32_t scope;
        };
        struct {
            WeftProto columns[COLUMN_COUNT];
            uint64_t base_time;
            uint32_t first_name;
            uint32_t name_count;
        };
    };
} Piece;

typedef struct {
    GArray *pieces;      /* Piece */
    uint32_t seen_drops; /* how many times packets had been dropped by its last bundle */
} CpuPieces;

/* What prev_state means cannot be told from one value, so all that occur are looked at. */
typedef enum {
    STATES_HAVE_MASKS = 1 << 0,     /* the scheduler's own bits, and not the tracepoint's one */
    STATES_ARE_EARLY = 1 << 1,      /* as they were numbered before Linux 4.14 */
    STATES_MAY_BE_SHIFTED = 1 << 2, /* see weft_task_states_look_shifted() */
} StateTraits;

typedef struct {
    WeftEventMaker maker;
    GPtrArray *buffers; /* GBytes: the packets that were compressed */
    WeftRowSet interned;
    Layouts *layouts;
    GArray *names;        /* of compact events, WEFT_TASK_NAME_SIZE bytes each */
    GArray *cpus;         /* CpuPieces */
    GArray *fresh_pieces; /* of the bundle that is being read, until its CPU is known */
    GPtrArray *windows;
    GArray *blocked_reasons; /* BlockedReason */

    WeftRange span; /* of the events, with both ends inside it */
    uint64_t switch_count;
    uint64_t malformed_count;
    uint32_t drops;        /* of packets, among those that held bundles */
    uint32_t state_traits; /* StateTraits */
    uint8_t waking_flags;  /* all that occur */
    bool tells_of_start;   /* bundles say whether another came before them */
    bool is_from_traced;
    bool lacks_wakers; /* the wakings are not on the CPUs where they happened */
    bool has_too_many_cpus;
} Bundles;

/* Android's kernels tell where a thread slept uninterruptibly, as it is woken. */
typedef struct {
    int64_t time;
    int32_t tid;
    uint32_t scope;
    uint64_t caller;
    bool is_io;
} BlockedReason;

Bundles *weft_bundles_create(void);
void weft_bundles_destroy(Bundles *bundles);

/* Sets `head[n]` to the bundle's field n, for each n below BUNDLE_DESCRIPTOR. */
void weft_bundles_add(Bundles *bundles, WeftProto bundle, uint32_t scope, WeftProtoField *head);

/* Whether events may be missing before each CPU's first, and after its last. */
typedef struct {
    bool at_start;
    bool at_end;
} MissingEnds;

/* Newer releases of systing list every waking under the first CPU. */
bool weft_bundles_lack_wakers(const Bundles *bundles);

/* A page set that owns `bundles`. */
WeftPageSet *weft_bundles_into_pages(Bundles *bundles, MissingEnds missing);

static inline int64_t weft_event_time(uint64_t stamp)
{
    return (int64_t)MIN(stamp, (uint64_t)LAST_EVENT_TIME);
}

/* A task from a row of the columns of a piece. */
static inline RecordTask weft_piece_task(const Bundles *bundles, const Piece *piece, uint64_t pid,
                                         uint64_t priority, uint64_t name)
{
    RecordTask task = {.pid = (int32_t)pid, .priority = (int32_t)priority};
    if (name < piece->name_count)
        memcpy(task.name, bundles->names->data + (piece->first_name + name) * sizeof task.name,
               sizeof task.name);
    return task;
}
