#include "analysis/import/perfetto/clocks.h"

#include "analysis/model/index/search.h"

/* Ids below the first are the system's clocks. Those from there to the second belong to a writer.
 */
#define FIRST_PRIVATE_CLOCK 64
#define LAST_PRIVATE_CLOCK 127

/* In nanoseconds. Unsigned, since a damaged file's sums may wrap. */
typedef struct {
    uint64_t own;
    uint64_t boot;
} Reading;

typedef struct {
    uint32_t id;
    uint32_t sequence;
    GArray *readings; /* Reading, ascending; at least one */
    uint64_t unit;
    uint64_t last;
    bool is_incremental;
} Clock;

void weft_clocks_init(Clocks *clocks)
{
    weft_row_set_init(&clocks->clocks, sizeof(Clock), offsetof(Clock, readings));
    clocks->primary = BUILTIN_BOOTTIME;
}

void weft_clocks_deinit(Clocks *clocks)
{
    for (guint i = 0; i < clocks->clocks.rows->len; i++)
        g_array_unref(g_array_index(clocks->clocks.rows, Clock, i).readings);
    weft_row_set_deinit(&clocks->clocks);
}

static Clock clock_key(uint32_t sequence, uint32_t id)
{
    const bool is_private = id >= FIRST_PRIVATE_CLOCK && id <= LAST_PRIVATE_CLOCK;
    return (Clock){.id = id, .sequence = is_private ? sequence : 0};
}

static Clock *find_clock(const Clocks *clocks, const Clock *key)
{
    const uint32_t row = weft_row_set_find(&clocks->clocks, key);
    return row == UINT32_MAX ? NULL : &g_array_index(clocks->clocks.rows, Clock, row);
}

/* Clocks drift apart, and some stop during a suspend, so the last reading before `own` counts. */
static uint64_t to_boot(const Clock *clock, uint64_t own)
{
    const Reading *readings = (const Reading *)clock->readings->data;
    const Reading *reading =
        &readings[WEFT_BISECT(i, clock->readings->len - 1, readings[i + 1].own <= own)];
    return own - reading->own + reading->boot;
}

static bool next_reading(WeftProto *snapshot, uint32_t sequence, Clock *clock)
{
    for (WeftProtoField field; weft_proto_next(snapshot, &field);) {
        if (field.number != SNAPSHOT_CLOCK)
            continue;
        WEFT_PROTO_FIELDS(fields, field.bytes, READING_UNIT);
        *clock = clock_key(sequence, (uint32_t)fields[READING_CLOCK].value);
        clock->unit = MAX(fields[READING_UNIT].value, 1);
        clock->last = fields[READING_TIME].value * clock->unit;
        clock->is_incremental = fields[READING_IS_INCREMENTAL].value;
        return true;
    }
    return false;
}

/* With no way to the boot clock, the primary one or else the first stands in for it. */
static uint64_t boot_time_of(const Clocks *clocks, uint32_t sequence, WeftProto snapshot)
{
    uint64_t time = 0;
    int best_merit = 0;
    for (Clock clock; next_reading(&snapshot, sequence, &clock);) {
        const Clock *known = clock.sequence ? NULL : find_clock(clocks, &clock);
        const int merit = clock.id == BUILTIN_BOOTTIME     ? 5
                          : known                          ? 4
                          : clock.id == clocks->primary    ? 3
                          : clock.id < FIRST_PRIVATE_CLOCK ? 2
                                                           : 1;
        if (merit > best_merit) {
            time = known && clock.id != BUILTIN_BOOTTIME ? to_boot(known, clock.last) : clock.last;
            best_merit = merit;
        }
    }
    return time;
}

void weft_clocks_add_snapshot(Clocks *clocks, uint32_t sequence, WeftProto snapshot)
{
    WEFT_PROTO_FIELDS(fields, snapshot, SNAPSHOT_PRIMARY);
    if (fields[SNAPSHOT_PRIMARY].value)
        clocks->primary = (uint32_t)fields[SNAPSHOT_PRIMARY].value;
    const uint64_t boot = boot_time_of(clocks, sequence, snapshot);
    for (Clock read; next_reading(&snapshot, sequence, &read);) {
        Clock *clock = weft_row_set_get(&clocks->clocks, &read);
        read.readings =
            clock->readings ? clock->readings : g_array_new(FALSE, FALSE, sizeof(Reading));
        *clock = read;
        /* A clock that was set back makes the readings that it has passed again useless. */
        guint kept = read.readings->len;
        while (kept > 0 && g_array_index(read.readings, Reading, kept - 1).own >= read.last)
            kept--;
        g_array_append_vals(g_array_set_size(read.readings, kept), &(Reading){read.last, boot}, 1);
    }
}

bool weft_clocks_convert(Clocks *clocks, uint32_t sequence, uint32_t id, uint64_t stamp,
                         int64_t *time)
{
    const Clock key = clock_key(sequence, id ? id : clocks->primary);
    Clock *clock = find_clock(clocks, &key);
    if (clock) {
        clock->last = stamp * clock->unit + (clock->is_incremental ? clock->last : 0);
        stamp = to_boot(clock, clock->last);
    }
    *time = (int64_t)stamp;
    return *time >= 0 && (clock || key.id < FIRST_PRIVATE_CLOCK);
}
