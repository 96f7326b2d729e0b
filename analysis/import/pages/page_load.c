#include "analysis/import/pages/page_load.h"

#include "analysis/import/events/feed.h"
#include "analysis/import/events/task_states.h"
#include "analysis/import/machine/series/system_events.h"
#include "analysis/import/pages/batches.h"
#include "analysis/import/pages/merge.h"
#include "analysis/import/pages/page_index.h"

#include <inttypes.h>

typedef struct {
    const WeftInput *input;
    const WeftPageSet *set;
    WeftFeed *feed;
    WeftKernelNamer namer;
    void *namer_data;
    GHashTable *frames; /* by address */

    uint64_t total_size; /* of the blocks, as packed */
    uint64_t unpacked_size;
    uint64_t damaged_pages;
    uint64_t undecoded_events;
} Loader;

static bool check_sizes(Loader *loader, GError **error)
{
    const uint64_t open_size = loader->set->maker ? 0 : weft_page_set_open_size(loader->set);
    for (guint i = 0; i < loader->set->streams->len; i++) {
        const WeftPageStream *stream = loader->set->streams->pdata[i];
        for (guint j = 0; j < stream->blocks->len; j++) {
            const WeftBlock *block = &g_array_index(stream->blocks, WeftBlock, j);
            loader->total_size += block->packed_size;
            loader->unpacked_size += block->size;
        }
    }
    /* Streams that claim the same bytes would make the work grow faster than the file. */
    if (loader->total_size > loader->input->size && !loader->set->maker)
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_DAMAGED,
                    "%s is damaged: the data of its CPUs overlap. Copy it again, or record again.",
                    loader->input->name);
    else if (open_size > WEFT_MAX_OPEN_BLOCKS_SIZE)
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_TOO_LARGE,
                    "%s needs %" PRIu64 " MiB to unpack one chunk for each CPU, and the limit is "
                    "%" PRIu64 " MiB. Store it without compression.",
                    loader->input->name, open_size >> 20, WEFT_MAX_OPEN_BLOCKS_SIZE >> 20);
    else
        return true;
    return false;
}

static bool has_shifted_states(const WeftPageSet *set)
{
    g_autoptr(WeftMerge) merge = weft_merge_create(set, NULL, NULL);
    bool is_shifted = false;
    const WeftRawEvent *raw;
    for (int i = 0; i < WEFT_SHIFT_SEARCH_LIMIT && (raw = weft_merge_next(merge)); i++) {
        WeftSchedEvent event;
        weft_tracepoints_decode(set->tracepoints, raw->data, raw->size, &event);
        if (weft_task_states_look_shifted(&event, &is_shifted))
            break;
    }
    return is_shifted;
}

static uint32_t find_frame(Loader *loader, uint64_t address)
{
    void *frame;
    if (g_hash_table_lookup_extended(loader->frames, &address, NULL, &frame))
        return GPOINTER_TO_UINT(frame);
    WeftName function = loader->namer(address, loader->namer_data);
    uint32_t index = weft_feed_add_frame(loader->feed, function, address);
    g_hash_table_insert(loader->frames, g_memdup2(&address, sizeof address),
                        GUINT_TO_POINTER(index));
    return index;
}

static void feed_stack(Loader *loader, const WeftBatch *batch, const WeftSchedEvent *stack)
{
    if (!loader->namer || !weft_feed_wants_stack(loader->feed, stack->cpu))
        return;
    uint32_t frames[WEFT_MAX_KERNEL_FRAMES];
    size_t count = (size_t)stack->value;
    for (size_t i = 0; i < count; i++)
        frames[i] =
            find_frame(loader, g_array_index(batch->addresses, uint64_t, stack->address + i));
    weft_feed_stack(loader->feed, stack->cpu, frames, count);
}

static void feed_with_function(Loader *loader, const WeftItem *item)
{
    WeftSchedEvent event = item->event;
    event.other_name = loader->namer((uint64_t)event.value, loader->namer_data);
    weft_feed_event(loader->feed, item->buffer, &event);
}

static void feed_other(Loader *loader, const WeftBatch *batch, const WeftItem *item)
{
    loader->damaged_pages += item->kind == WEFT_ITEM_DAMAGE;
    loader->undecoded_events +=
        item->kind == WEFT_ITEM_MALFORMED || item->kind == WEFT_ITEM_NO_FORMAT;
    if (item->kind == WEFT_ITEM_STACK)
        feed_stack(loader, batch, &item->event);
    else if (item->kind != WEFT_ITEM_NO_FORMAT)
        weft_feed_loss(loader->feed, item->event.cpu, (uint64_t)item->event.value);
}

static void feed_batch(Loader *loader, const WeftBatch *batch)
{
    uint32_t fed = 0;
    for (const WeftItem *item = batch->items; item < batch->items + batch->item_count; item++) {
        weft_feed_compact(loader->feed, &batch->compacts[fed], item->position - fed);
        fed = item->position;
        if (G_UNLIKELY(item->kind != WEFT_ITEM_EVENT))
            feed_other(loader, batch, item);
        else if (item->event.system && loader->namer &&
                 weft_system_event_has_function(item->event.system))
            feed_with_function(loader, item);
        else
            weft_feed_event(loader->feed, item->buffer, &item->event);
    }
    weft_feed_compact(loader->feed, &batch->compacts[fed], batch->compact_count - fed);
}

static bool feed_events(Loader *loader, WeftSparseIndex *index, GError **error)
{
    g_autoptr(WeftBatches) batches =
        weft_batches_create(loader->set, loader->input, index, loader->unpacked_size);
    WeftStretch stretch = weft_input_stretch(loader->input, loader->unpacked_size);
    for (const WeftBatch *batch; (batch = weft_batches_next(batches));) {
        feed_batch(loader, batch);
        if (!weft_machine_keep_stretch(loader->input->machine, &stretch))
            break;
        double fraction = (double)batch->read_size / (double)MAX(loader->total_size, 1);
        if (!weft_input_advance(loader->input, fraction, error))
            return false;
    }
    return true;
}

static void warn_of_flaws(const Loader *loader)
{
    if (loader->damaged_pages > 0)
        weft_machine_warn_damaged(loader->input->machine,
                                  "The file's event data is damaged in %" PRIu64
                                  " place%s; what was "
                                  "there counts as lost. Copy the file again if you can.",
                                  loader->damaged_pages, loader->damaged_pages == 1 ? "" : "s");
    if (loader->undecoded_events > 0)
        weft_machine_warn(loader->input->machine,
                          "Events that match no event format in the file were left out: %" PRIu64
                          " of them.",
                          loader->undecoded_events);
}

bool weft_page_set_load(WeftPageSet *set, const WeftInput *input, WeftKernelNamer namer,
                        void *namer_data, GError **error)
{
    WeftSparseIndex *index = weft_page_index_create(set, input->bytes);
    weft_machine_set_events(input->machine, &index->events);
    g_autoptr(WeftFeed) feed = weft_feed_create(input->machine);
    g_autoptr(GHashTable) frames = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    Loader loader = {input, set, feed, namer, namer_data, .frames = frames};
    if (!check_sizes(&loader, error))
        return false;

    if (has_shifted_states(set))
        weft_tracepoints_unshift_states(set->tracepoints);
    if (!feed_events(&loader, index, error))
        return false;
    warn_of_flaws(&loader);
    return true;
}
