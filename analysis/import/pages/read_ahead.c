#include "analysis/import/pages/read_ahead.h"

enum {
    /* Bytes, unpacked, of a job's blocks: a tenth of a millisecond's work, against the few
     * microseconds that handing it over takes. With many streams, the jobs are made smaller to keep
     * to the second size together. Where single blocks exceed the third, nothing is read ahead. */
    JOB_SIZE = 256 << 10,
    USUAL_TOTAL_SIZE = 16 << 20,
    MAX_TOTAL_SIZE = 256 << 20,
    MAX_RUN_LENGTH = 16, /* blocks */
};

/* Some blocks of one stream. */
typedef struct {
    WeftJob job;
    const WeftReadAhead *ahead;
    const WeftPageStream *stream;
    uint32_t first;
    uint32_t count;
    uint32_t taken;
    WeftOpenBlock blocks[MAX_RUN_LENGTH];
} Run;

typedef struct {
    GQueue runs;
    uint32_t next_block; /* the first that is in no run */
} Lane;

struct WeftReadAhead {
    const WeftPageSet *set;
    WeftJobs *jobs;
    uint64_t job_size;
    GAsyncQueue *contexts; /* ZSTD_DCtx that no job is using, since a new one needs fresh pages */
    Lane lanes[];          /* by stream */
};

static const WeftBlock *block_of(const WeftPageStream *stream, uint32_t number)
{
    return &g_array_index(stream->blocks, WeftBlock, number);
}

static void open_blocks(WeftJob *job)
{
    Run *run = (Run *)job;
    ZSTD_DCtx *zstd = g_async_queue_try_pop(run->ahead->contexts);
    for (uint32_t i = 0; i < run->count; i++)
        weft_block_open(run->ahead->set, run->stream, block_of(run->stream, run->first + i), &zstd,
                        &run->blocks[i]);
    if (zstd)
        g_async_queue_push(run->ahead->contexts, zstd);
}

static void destroy_context(void *zstd)
{
    ZSTD_freeDCtx(zstd);
}

static void run_destroy(void *data)
{
    Run *run = data;
    for (uint32_t i = 0; i < MAX_RUN_LENGTH; i++)
        g_free(run->blocks[i].buffer);
    g_free(run);
}

/* Sets a new or a spent run to work on the stream's next blocks. */
static void start_run(WeftReadAhead *ahead, uint32_t number, Run *run)
{
    const WeftPageStream *stream = ahead->set->streams->pdata[number];
    Lane *lane = &ahead->lanes[number];
    const uint32_t first = lane->next_block;
    const uint32_t end = first + MIN(stream->blocks->len - first, MAX_RUN_LENGTH);
    if (first == end) {
        run_destroy(run);
        return;
    }
    for (uint64_t size = 0; size < ahead->job_size && lane->next_block < end;)
        size += block_of(stream, lane->next_block++)->size;
    run->job.run = open_blocks;
    run->ahead = ahead;
    run->stream = stream;
    run->first = first;
    run->count = lane->next_block - first;
    run->taken = 0;
    g_queue_push_tail(&lane->runs, run);
    weft_jobs_add(ahead->jobs, &run->job);
}

WeftReadAhead *weft_read_ahead_create(const WeftPageSet *set, WeftJobs *jobs, uint32_t worker_count)
{
    uint32_t busy_count = 0;
    uint64_t total_size = 0;
    for (guint i = 0; i < set->streams->len; i++) {
        const WeftPageStream *stream = set->streams->pdata[i];
        busy_count += stream->blocks->len > 0;
        for (guint k = 0; k < stream->blocks->len; k++)
            total_size += block_of(stream, k)->size;
    }
    const uint64_t open_size = weft_page_set_open_size(set);
    if (worker_count == 0 || open_size == 0)
        return NULL;
    /* Runs of each stream: the one that is being taken, and enough others to go round. */
    const uint64_t depth = 1 + (worker_count + busy_count - 1) / MAX(busy_count, 1);
    if (open_size * depth > MAX_TOTAL_SIZE)
        return NULL;

    WeftReadAhead *ahead = g_malloc0(sizeof *ahead + set->streams->len * sizeof *ahead->lanes);
    const uint64_t share = MIN(total_size / 2, USUAL_TOTAL_SIZE) / (depth * MAX(busy_count, 1));
    *ahead = (WeftReadAhead){set, jobs, CLAMP(share, 1, JOB_SIZE),
                             g_async_queue_new_full(destroy_context)};
    for (uint64_t round = 0; round < depth; round++)
        for (guint i = 0; i < set->streams->len; i++)
            start_run(ahead, i, g_new0(Run, 1));
    return ahead;
}

void weft_read_ahead_destroy(WeftReadAhead *ahead)
{
    for (guint i = 0; i < ahead->set->streams->len; i++) {
        for (Run *run; (run = g_queue_pop_tail(&ahead->lanes[i].runs)); run_destroy(run))
            weft_jobs_cancel(ahead->jobs, &run->job);
    }
    g_async_queue_unref(ahead->contexts);
    g_free(ahead);
}

void weft_read_ahead_take(WeftReadAhead *ahead, uint32_t stream, WeftOpenBlock *open)
{
    GQueue *runs = &ahead->lanes[stream].runs;
    Run *run = g_queue_peek_head(runs);
    if (run->taken == 0)
        weft_jobs_wait(ahead->jobs, &run->job);
    const WeftOpenBlock spent = *open;
    *open = run->blocks[run->taken];
    run->blocks[run->taken++] = spent;
    if (run->taken == run->count)
        start_run(ahead, stream, g_queue_pop_head(runs));
}
