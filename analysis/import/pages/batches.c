#include "analysis/import/pages/batches.h"

#include "analysis/import/events/feed.h"
#include "analysis/import/pages/merge.h"

enum {
    /* Events in a batch, and batches in flight: enough that the threads seldom wake each other,
     * and few enough to stay in the cache. */
    BATCH_SIZE = 2048,
    BATCH_COUNT = 8,
    RUN_SIZE = 256,   /* events that are merged, and then decoded, together */
    WRITE_AHEAD = 32, /* events */
    /* Bytes. A name longer than a task's is a device's or a marker's, and is cut to this, which is
     * atrace's own limit. A batch ends early once its names take more than the second size. */
    MAX_NAME_SIZE = 1024,
    USUAL_NAMES_SIZE = BATCH_SIZE * 64,
    /* Bytes. Memory is given back in steps, after each of which every stream faults its place in
     * the file back in. So there are this many bytes in a step for each stream. */
    RELEASE_STEP = 512 << 10,
};

/* A batch's memory was last read by another thread, and getting each line back from its cache can
 * take longer than decoding an event. x86 compilers ask for that ahead of time only if told to. */
#ifdef __x86_64__
#define PREFETCHES_FOR_WRITING __attribute__((target("prfchw")))
#else
#define PREFETCHES_FOR_WRITING
#endif

typedef struct {
    WeftJob job;
    WeftBatches *owner;
    WeftBatch batch;
    size_t capacity;
    bool is_last;
    char *free_name;
    char names[USUAL_NAMES_SIZE + RUN_SIZE * 2 * MAX_NAME_SIZE];
} Batch;

struct WeftBatches {
    const WeftPageSet *set;
    const WeftInput *input;
    WeftSparseIndex *index;
    WeftReadAhead *ahead; /* or NULL */
    WeftMerge *merge;
    WeftCompactLayouts layouts;
    Batch *filling;
    uint64_t read_size;
    uint64_t released_size;

    WeftJobs *jobs;
    WeftJobChain chain;
    Batch *given; /* or NULL */
    GQueue coming;
};

static void fill(WeftJob *job);

static Batch *batch_create(WeftBatches *owner)
{
    Batch *batch = g_new(Batch, 1);
    batch->job = (WeftJob){.run = fill, .chain = &owner->chain};
    batch->owner = owner;
    batch->capacity = BATCH_SIZE;
    batch->batch = (WeftBatch){
        .compacts = g_aligned_alloc(BATCH_SIZE + WRITE_AHEAD, sizeof(WeftCompactEvent),
                                    sizeof(WeftCompactEvent)),
        .items = g_new(WeftItem, batch->capacity),
        .addresses = g_array_new(false, false, sizeof(uint64_t)),
    };
    return batch;
}

static void batch_destroy(Batch *batch)
{
    weft_jobs_cancel(batch->owner->jobs, &batch->job);
    g_aligned_free(batch->batch.compacts);
    g_free(batch->batch.items);
    g_array_unref(batch->batch.addresses);
    g_free(batch);
}

/* Losses can come in any number between two events, so a batch may have to grow. */
static inline WeftItem *add_item(Batch *batch)
{
    if (G_UNLIKELY(batch->batch.item_count == batch->capacity)) {
        batch->capacity *= 2;
        batch->batch.items = g_renew(WeftItem, batch->batch.items, batch->capacity);
    }
    WeftItem *item = &batch->batch.items[batch->batch.item_count++];
    item->position = batch->batch.compact_count;
    return item;
}

static void lose(const WeftPageStream *stream, uint64_t count, bool is_damage, void *data)
{
    WeftItem *item = add_item(((WeftBatches *)data)->filling);
    item->event = (WeftSchedEvent){.cpu = stream->cpu, .value = (int64_t)count};
    item->kind = is_damage ? WEFT_ITEM_DAMAGE : WEFT_ITEM_LOSS;
}

static void finish_block(const WeftBlock *block, void *data)
{
    WeftBatches *batches = data;
    batches->read_size += block->packed_size;
    if (batches->read_size - batches->released_size >=
        (uint64_t)RELEASE_STEP * batches->set->streams->len) {
        weft_input_release(batches->input, batches->input->data, batches->input->size);
        batches->released_size = batches->read_size;
    }
}

static inline void keep_name(Batch *batch, WeftName *name)
{
    if (name->size == WEFT_TASK_NAME_SIZE) {
        memcpy(batch->free_name, name->text, WEFT_TASK_NAME_SIZE);
    } else if (name->size > 0) {
        name->size = MIN(name->size, MAX_NAME_SIZE);
        memcpy(batch->free_name, name->text, name->size);
    }
    name->text = batch->free_name;
    batch->free_name += name->size;
}

static void keep_stack(const WeftBatches *batches, const WeftRawEvent *raw, WeftItem *item)
{
    GArray *addresses = batches->filling->batch.addresses;
    uint64_t stack[WEFT_MAX_KERNEL_FRAMES];
    size_t count = weft_tracepoints_read_stack(batches->set->tracepoints, raw->data, raw->size,
                                               stack, G_N_ELEMENTS(stack));
    item->kind = WEFT_ITEM_STACK;
    item->event.address = addresses->len;
    item->event.value = (int64_t)count;
    g_array_append_vals(addresses, stack, (guint)count);
}

static void decode_in_full(const WeftBatches *batches, const WeftRawEvent *raw)
{
    WeftItem *item = add_item(batches->filling);
    WeftDecoded decoded =
        weft_tracepoints_decode(batches->set->tracepoints, raw->data, raw->size, &item->event);
    item->event.time = raw->time;
    item->event.cpu = raw->cpu;
    item->buffer = raw->buffer;
    if (G_LIKELY(decoded == WEFT_DECODED_EVENT)) {
        item->kind = WEFT_ITEM_EVENT;
        keep_name(batches->filling, &item->event.name);
        keep_name(batches->filling, &item->event.other_name);
    } else if (decoded == WEFT_DECODED_KERNEL_STACK) {
        keep_stack(batches, raw, item);
    } else {
        item->kind = decoded == WEFT_DECODED_MALFORMED ? WEFT_ITEM_MALFORMED : WEFT_ITEM_NO_FORMAT;
    }
}

/* Returns the latest time among the events. */
PREFETCHES_FOR_WRITING static int64_t decode(const WeftBatches *batches,
                                             const WeftRawEvent *const *events, size_t count)
{
    WeftBatch *batch = &batches->filling->batch;
    const WeftCompactLayouts layouts = batches->layouts;
    WeftCompactEvent *compact = &batch->compacts[batch->compact_count];
    int64_t latest = batches->index->latest_time;
    for (size_t i = 0; i < count; i++) {
        const WeftRawEvent raw = *events[i];
        if (G_UNLIKELY(raw.time < latest))
            batches->index->events.is_unordered = true;
        latest = MAX(latest, raw.time);
        __builtin_prefetch(compact + WRITE_AHEAD, 1);
        if (G_LIKELY(weft_compact_decode(&layouts, raw.data, raw.size, compact))) {
            compact->time = raw.time;
            compact->cpu = (uint16_t)raw.cpu;
            compact->buffer = raw.buffer;
            compact++;
        } else {
            batch->compact_count = (uint32_t)(compact - batch->compacts);
            decode_in_full(batches, events[i]);
        }
    }
    batch->compact_count = (uint32_t)(compact - batch->compacts);
    return latest;
}

/* Past the end of the events, batches are empty. */
static void fill(WeftJob *job)
{
    Batch *batch = (Batch *)job;
    WeftBatches *batches = batch->owner;
    batches->filling = batch;
    batch->batch.item_count = 0;
    batch->batch.compact_count = 0;
    batch->free_name = batch->names;
    g_array_set_size(batch->batch.addresses, 0);
    if (!batches->merge)
        batches->merge = weft_merge_create(
            batches->set, NULL, &(WeftReaderHooks){lose, finish_block, batches, batches->ahead});

    size_t count = 1;
    for (size_t room = BATCH_SIZE; room > 0 && batch->free_name <= batch->names + USUAL_NAMES_SIZE;
         room -= count) {
        const WeftRawEvent *events[RUN_SIZE];
        const size_t most = MIN(room, weft_sparse_index_run(batches->index));
        count = weft_merge_read(batches->merge, events, MIN(most, RUN_SIZE));
        if (count == 0)
            break;
        void *place = weft_sparse_index_count(batches->index, events[0]->time);
        if (place)
            weft_merge_save(batches->merge, place);
        weft_sparse_index_count_more(batches->index, count - 1, decode(batches, events, count));
    }
    batch->is_last = count == 0;
    batch->batch.read_size = batches->read_size;
}

static void start_batch(WeftBatches *batches, Batch *batch)
{
    g_queue_push_tail(&batches->coming, batch);
    weft_jobs_add(batches->jobs, &batch->job);
}

WeftBatches *weft_batches_create(const WeftPageSet *set, const WeftInput *input,
                                 WeftSparseIndex *index, uint64_t size)
{
    const uint32_t threads = weft_input_threads(input, size);
    WeftBatches *batches = g_new(WeftBatches, 1);
    *batches = (WeftBatches){
        .set = set,
        .input = input,
        .index = index,
        .jobs = weft_machine_start_jobs(input->machine, threads),
    };
    weft_compact_layouts_init(&batches->layouts, set->tracepoints);
    batches->ahead = weft_read_ahead_create(set, batches->jobs, threads - 1);
    for (int i = 0; i < (threads > 1 ? BATCH_COUNT : 1); i++)
        start_batch(batches, batch_create(batches));
    return batches;
}

void weft_batches_destroy(WeftBatches *batches)
{
    if (!batches)
        return;
    for (Batch *batch; (batch = g_queue_pop_tail(&batches->coming));)
        batch_destroy(batch);
    g_clear_pointer(&batches->given, batch_destroy);
    weft_merge_destroy(batches->merge);
    g_clear_pointer(&batches->ahead, weft_read_ahead_destroy);
    weft_compact_layouts_deinit(&batches->layouts);
    g_free(batches);
}

const WeftBatch *weft_batches_next(WeftBatches *batches)
{
    if (batches->given && batches->given->is_last)
        return NULL;
    if (batches->given)
        start_batch(batches, batches->given);
    batches->given = g_queue_pop_head(&batches->coming);
    weft_jobs_wait(batches->jobs, &batches->given->job);
    return &batches->given->batch;
}
