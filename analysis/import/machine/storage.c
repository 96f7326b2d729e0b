#include "analysis/import/machine/storage.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    /* Rows. A smaller array is copied when it grows, so it is given little to spare; a larger one
     * has a mapping of its own, whose unused pages cost nothing. */
    LARGE_CAPACITY = 8192,
    /* Rows of the arrays that are extended together. The pages of a step are asked for in one call,
     * which costs a third less than a fault for each. */
    INTERVAL_STEP = 4096,
    WAIT_STEP = 1024,
    /* Bytes, below which that call costs as much as it saves. */
    MIN_POPULATED_SIZE = 12 << 10,
    /* Deliveries that make one job, which is about a tenth of a millisecond's work; and the jobs
     * that may be pending before the machine has to do one itself. */
    LOG_SIZE = 512,
    LOG_COUNT = 6,
};

typedef struct Delivery Delivery;
struct Delivery {
    void (*apply)(const Delivery *delivery);
    void *arrays;
    uint32_t count;
    uint32_t high; /* half of the rows' starts */
    union {
        StagedRow rows[STAGED_ROWS];
        WeftWait waits[STAGED_WAITS];
    };
};

typedef struct {
    WeftJob job;
    uint32_t count;
    Delivery deliveries[LOG_SIZE];
} Log;

struct Storage {
    WeftJobs *jobs; /* NULL while rows are appended at once, as are the next two */
    Log *logs;      /* a ring */
    Log *filling;
    WeftJobChain chain; /* keeps each array's rows in order */
    Delivery single;
};

/* The extent that has room for `count` rows, which are at most a delivery more than before. */
static Extent extend(Extent extent, uint32_t count, uint32_t step)
{
    uint64_t capacity = extent.capacity;
    if (count > capacity) {
        const bool is_middling = count > STAGED_ROWS * 8 && count < LARGE_CAPACITY;
        capacity = MIN((uint64_t)(is_middling ? 2 : 4) * MAX(capacity, count), UINT32_MAX - 1);
    }
    g_assert(capacity >= count);
    return (Extent){(uint32_t)MIN((uint64_t)extent.room + step, capacity), (uint32_t)capacity};
}

static void populate(void *rows, size_t row_size, Extent from, Extent to)
{
    const size_t size = (to.room - from.room) * row_size;
    if (from.room >= LARGE_CAPACITY && size >= MIN_POPULATED_SIZE) {
        char *start = (char *)rows + from.room * row_size;
        const size_t lead = (uintptr_t)start % (size_t)sysconf(_SC_PAGESIZE);
        /* Before Linux 5.14 this fails, and the pages come by faults. */
        madvise(start - lead, lead + size, MADV_POPULATE_WRITE);
    }
}

static inline void split_runs(const StagedRow *restrict rows, uint32_t count,
                              uint32_t *restrict lows, uint32_t *restrict thread)
{
    for (uint32_t i = 0; i < count; i++) {
        lows[i] = (uint32_t)rows[i];
        thread[i] = (uint32_t)(rows[i] >> 32);
    }
}

static inline void split_rows(const StagedRow *restrict rows, uint32_t count,
                              uint32_t *restrict lows, uint16_t *restrict detail,
                              uint8_t *restrict state, uint8_t *restrict reason)
{
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t columns = (uint32_t)(rows[i] >> 32);
        lows[i] = (uint32_t)rows[i];
        detail[i] = (uint16_t)columns;
        state[i] = (uint8_t)(columns >> 16);
        reason[i] = (uint8_t)(columns >> 24);
    }
}

static void apply_intervals(const Delivery *delivery)
{
    ThreadArrays *arrays = delivery->arrays;
    WeftTrack *track = &arrays->thread->track;
    const uint32_t first = track->count, count = delivery->count;
    track->count += count;
    if (track->count > arrays->intervals.room) {
        const Extent from = arrays->intervals;
        const Extent to = arrays->intervals = extend(from, track->count, INTERVAL_STEP);
        if (to.capacity != from.capacity)
            weft_track_resize(track, to.capacity);
        populate(track->starts.lows, sizeof *track->starts.lows, from, to);
    }
    uint32_t *lows = track->starts.lows + first;
    uint16_t *detail = track->detail + first;
    uint8_t *state = track->state + first, *reason = track->reason + first;
    /* Compilers use vector instructions where they know the count. */
    if (count == STAGED_ROWS)
        split_rows(delivery->rows, STAGED_ROWS, lows, detail, state, reason);
    else
        split_rows(delivery->rows, count, lows, detail, state, reason);
    weft_starts_put_high(&track->starts, first, count, delivery->high);
}

static void apply_waits(const Delivery *delivery)
{
    ThreadArrays *arrays = delivery->arrays;
    WeftThread *thread = arrays->thread;
    const uint32_t first = thread->wait_count;
    thread->wait_count += delivery->count;
    if (thread->wait_count > arrays->waits.room) {
        const Extent from = arrays->waits;
        const Extent to = arrays->waits = extend(from, thread->wait_count, WAIT_STEP);
        if (to.capacity != from.capacity)
            thread->waits = g_renew(WeftWait, thread->waits, to.capacity);
        populate(thread->waits, sizeof *thread->waits, from, to);
    }
    memcpy(thread->waits + first, delivery->waits, delivery->count * sizeof *thread->waits);
}

static void apply_runs(const Delivery *delivery)
{
    CpuArrays *arrays = delivery->arrays;
    WeftCpuTrack *track = &arrays->track;
    const uint32_t first = track->count, count = delivery->count;
    track->count += count;
    if (track->count > arrays->intervals.room) {
        const Extent from = arrays->intervals;
        const Extent to = arrays->intervals = extend(from, track->count, INTERVAL_STEP);
        if (to.capacity != from.capacity) {
            weft_starts_resize(&track->starts, to.capacity + 1);
            track->thread = g_renew(uint32_t, track->thread, to.capacity);
        }
        populate(track->starts.lows, sizeof *track->starts.lows, from, to);
        populate(track->thread, sizeof *track->thread, from, to);
    }
    if (count == STAGED_ROWS)
        split_runs(delivery->rows, STAGED_ROWS, track->starts.lows + first, track->thread + first);
    else
        split_runs(delivery->rows, count, track->starts.lows + first, track->thread + first);
    weft_starts_put_high(&track->starts, first, count, delivery->high);
}

static void apply_log(WeftJob *job)
{
    const Log *log = (const Log *)job;
    for (const Delivery *next = log->deliveries, *end = next + log->count; next < end; next++) {
        for (size_t offset = 0; end - next > 4 && offset < sizeof *next; offset += CACHE_LINE)
            __builtin_prefetch((const char *)(next + 4) + offset);
        if (end - next > 2)
            __builtin_prefetch(next[2].arrays);
        next->apply(next);
    }
}

Storage *weft_storage_create(void)
{
    return g_new0(Storage, 1);
}

void weft_storage_destroy(Storage *storage)
{
    weft_storage_end_jobs(storage);
    g_free(storage);
}

void weft_storage_use_jobs(Storage *storage, WeftJobs *jobs)
{
    storage->jobs = jobs;
    storage->logs = storage->filling = g_new0(Log, LOG_COUNT);
    for (size_t i = 0; i < LOG_COUNT; i++)
        storage->logs[i].job = (WeftJob){.run = apply_log, .chain = &storage->chain};
}

static void send_log(Storage *storage)
{
    weft_jobs_add(storage->jobs, &storage->filling->job);
    storage->filling = &storage->logs[(storage->filling - storage->logs + 1) % LOG_COUNT];
    weft_jobs_wait(storage->jobs, &storage->filling->job);
    storage->filling->count = 0;
}

static void deliver(Storage *storage, void (*apply)(const Delivery *), void *arrays,
                    const void *rows, size_t row_size, uint32_t count, int64_t last)
{
    if (count == 0)
        return;
    Log *log = storage->filling;
    Delivery *delivery = log ? &log->deliveries[log->count++] : &storage->single;
    delivery->apply = apply;
    delivery->arrays = arrays;
    delivery->count = count;
    delivery->high = (uint32_t)((uint64_t)last >> 32);
    memcpy(delivery->rows, rows, count * row_size);
    if (!log)
        apply(delivery);
    else if (log->count == LOG_SIZE)
        send_log(storage);
}

void weft_storage_add_intervals(Storage *storage, ThreadArrays *arrays, const StagedRow *rows,
                                uint32_t count, int64_t last)
{
    deliver(storage, apply_intervals, arrays, rows, sizeof *rows, count, last);
}

void weft_storage_add_waits(Storage *storage, ThreadArrays *arrays, const WeftWait *waits,
                            uint32_t count)
{
    deliver(storage, apply_waits, arrays, waits, sizeof *waits, count, 0);
}

void weft_storage_add_runs(Storage *storage, CpuArrays *arrays, const StagedRow *rows,
                           uint32_t count, int64_t last)
{
    deliver(storage, apply_runs, arrays, rows, sizeof *rows, count, last);
}

void weft_storage_end_jobs(Storage *storage)
{
    if (!storage->jobs)
        return;
    weft_jobs_add(storage->jobs, &storage->filling->job);
    weft_jobs_wait(storage->jobs, &storage->filling->job);
    g_free(storage->logs);
    *storage = (Storage){0};
}

void weft_thread_arrays_fit(ThreadArrays *arrays, uint32_t interval_count, uint32_t wait_count)
{
    weft_track_resize(&arrays->thread->track, interval_count);
    arrays->thread->waits = g_renew(WeftWait, arrays->thread->waits, wait_count);
    arrays->intervals = (Extent){interval_count, interval_count};
    arrays->waits = (Extent){wait_count, wait_count};
}
