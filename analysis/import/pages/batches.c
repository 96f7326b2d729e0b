#include "analysis/import/pages/batches.h"

#include "analysis/import/events/feed.h"
#include "analysis/import/pages/merge.h"

enum {
    /* Events in a batch, and batches in flight: enough that the two threads seldom wake each
     * other, and few enough to stay in the cache. */
    BATCH_SIZE = 2048,
    BATCH_COUNT = 8,
    /* Bytes. A task's name fits a slot; a longer one is a device's, and is cut to the second. */
    TASK_NAME_SIZE = 16,
    MAX_NAME_SIZE = 64,
    /* Bytes of pages, below which a thread costs more than it saves. */
    MIN_THREADED_SIZE = 512 << 10,
    /* Bytes. Memory is given back in steps of this size, since each step is a system call. */
    RELEASE_STEP = 8 << 20,
};

typedef struct {
    WeftBatch batch;
    size_t capacity;
    bool is_last;
    char *free_name;
    char names[BATCH_SIZE * 2 * MAX_NAME_SIZE];
} Batch;

struct WeftBatches {
    const WeftPageSet *set;
    const WeftInput *input;
    WeftSparseIndex *index;
    WeftMerge *merge;
    Batch *filling;
    uint64_t read_size;
    uint64_t released_size;

    GThread *thread; /* or NULL */
    GAsyncQueue *empty;
    GAsyncQueue *full;
    Batch *given;
    gint is_stopped;
};

static Batch *batch_create(void)
{
    Batch *batch = g_new(Batch, 1);
    batch->capacity = BATCH_SIZE;
    batch->batch = (WeftBatch){
        .items = g_new(WeftItem, batch->capacity),
        .addresses = g_array_new(false, false, sizeof(uint64_t)),
    };
    return batch;
}

static void batch_destroy(void *data)
{
    Batch *batch = data;
    g_free(batch->batch.items);
    g_array_unref(batch->batch.addresses);
    g_free(batch);
}

/* Losses can come in any number between two events, so a batch may have to grow. */
static inline WeftItem *add_item(Batch *batch)
{
    if (G_UNLIKELY(batch->batch.count == batch->capacity)) {
        batch->capacity *= 2;
        batch->batch.items = g_renew(WeftItem, batch->batch.items, batch->capacity);
    }
    return &batch->batch.items[batch->batch.count++];
}

static void lose(const WeftPageStream *stream, uint64_t count, bool is_damage, void *data)
{
    *add_item(((WeftBatches *)data)->filling) = (WeftItem){
        .event = {.cpu = stream->cpu, .value = (int64_t)count},
        .kind = is_damage ? WEFT_ITEM_DAMAGE : WEFT_ITEM_LOSS,
    };
}

static void finish_block(const WeftBlock *block, void *data)
{
    WeftBatches *batches = data;
    batches->read_size += block->packed_size;
    if (batches->read_size - batches->released_size >= RELEASE_STEP) {
        weft_input_release(batches->input, batches->input->data, batches->input->size);
        batches->released_size = batches->read_size;
    }
}

static inline void keep_name(Batch *batch, WeftName *name)
{
    if (name->size == TASK_NAME_SIZE) {
        memcpy(batch->free_name, name->text, TASK_NAME_SIZE);
    } else if (name->size > 0) {
        name->size = MIN(name->size, MAX_NAME_SIZE);
        memcpy(batch->free_name, name->text, name->size);
    }
    name->text = batch->free_name;
    batch->free_name += name->size;
}

static void keep_stack(const WeftBatches *batches, const WeftPageEvent *raw, WeftItem *item)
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

static inline void decode(const WeftBatches *batches, const WeftPageStream *stream,
                          const WeftPageEvent *raw)
{
    WeftItem *item = add_item(batches->filling);
    WeftDecoded decoded =
        weft_tracepoints_decode(batches->set->tracepoints, raw->data, raw->size, &item->event);
    item->event.time = raw->time;
    item->event.cpu = stream->cpu;
    item->buffer = stream->buffer;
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

static void fill(WeftBatches *batches, Batch *batch)
{
    batches->filling = batch;
    batch->batch.count = 0;
    batch->free_name = batch->names;
    g_array_set_size(batch->batch.addresses, 0);
    if (!batches->merge)
        batches->merge =
            weft_merge_create(batches->set, NULL, &(WeftMergeHooks){lose, finish_block, batches});

    const WeftPageStream *stream = NULL;
    for (int i = 0; i < BATCH_SIZE; i++) {
        const WeftPageEvent *raw;
        stream = weft_merge_next(batches->merge, &raw);
        if (!stream)
            break;
        void *place = weft_sparse_index_count(batches->index, raw->time);
        if (G_UNLIKELY(place))
            weft_merge_save(batches->merge, place);
        decode(batches, stream, raw);
    }
    batch->is_last = !stream;
    batch->batch.read_size = batches->read_size;
}

static void *run(void *data)
{
    WeftBatches *batches = data;
    for (bool is_done = false; !is_done;) {
        Batch *batch = g_async_queue_pop(batches->empty);
        is_done = g_atomic_int_get(&batches->is_stopped);
        if (!is_done) {
            fill(batches, batch);
            is_done = batch->is_last;
        }
        g_async_queue_push(batches->full, batch);
    }
    return NULL;
}

WeftBatches *weft_batches_create(const WeftPageSet *set, const WeftInput *input,
                                 WeftSparseIndex *index, uint64_t size)
{
    WeftBatches *batches = g_new(WeftBatches, 1);
    *batches = (WeftBatches){
        .set = set,
        .input = input,
        .index = index,
        .empty = g_async_queue_new_full(batch_destroy),
        .full = g_async_queue_new_full(batch_destroy),
        .given = batch_create(),
    };
    batches->given->is_last = false;
    if (size >= MIN_THREADED_SIZE && g_get_num_processors() > 1) {
        for (int i = 1; i < BATCH_COUNT; i++)
            g_async_queue_push(batches->empty, batch_create());
        batches->thread = g_thread_try_new("weft-decoder", run, batches, NULL);
    }
    return batches;
}

void weft_batches_destroy(WeftBatches *batches)
{
    if (!batches)
        return;
    g_atomic_int_set(&batches->is_stopped, true);
    g_async_queue_push(batches->empty, batches->given);
    if (batches->thread)
        g_thread_join(batches->thread);
    weft_merge_destroy(batches->merge);
    g_async_queue_unref(batches->empty);
    g_async_queue_unref(batches->full);
    g_free(batches);
}

const WeftBatch *weft_batches_next(WeftBatches *batches)
{
    if (batches->given->is_last)
        return NULL;
    if (batches->thread) {
        g_async_queue_push(batches->empty, batches->given);
        batches->given = g_async_queue_pop(batches->full);
    } else {
        fill(batches, batches->given);
    }
    return &batches->given->batch;
}
