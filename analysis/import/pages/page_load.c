#include "analysis/import/pages/page_load.h"

#include "analysis/import/events/feed.h"
#include "analysis/import/events/task_states.h"
#include "analysis/import/pages/merge.h"
#include "analysis/import/pages/page_index.h"

#include <inttypes.h>

/* Bytes. Memory is given back in steps of this size, since each step is a system call. */
#define RELEASE_STEP (8 << 20)

typedef struct {
    const WeftInput *input;
    const WeftPageSet *set;
    WeftFeed *feed;
    WeftKernelNamer namer;
    void *namer_data;
    GHashTable *frames; /* by address */

    uint64_t total_size; /* of the blocks, as packed */
    uint64_t read_size;
    uint64_t released_size;
    uint64_t damaged_pages;
    uint64_t undecoded_events;
} Loader;

static bool check_sizes(Loader *loader, GError **error)
{
    uint64_t open_size = 0;
    for (guint i = 0; i < loader->set->streams->len; i++) {
        const WeftPageStream *stream = loader->set->streams->pdata[i];
        uint32_t largest = 0;
        for (guint j = 0; j < stream->blocks->len; j++) {
            const WeftBlock *block = &g_array_index(stream->blocks, WeftBlock, j);
            loader->total_size += block->packed_size;
            largest = MAX(largest, block->size);
        }
        open_size += stream->codec == WEFT_CODEC_NONE ? 0 : largest;
    }
    /* Streams that claim the same bytes would make the work grow faster than the file. */
    if (loader->total_size > loader->input->size)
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
    WeftPageEvent raw;
    for (int i = 0; i < WEFT_SHIFT_SEARCH_LIMIT && weft_merge_next(merge, &raw); i++) {
        WeftSchedEvent event;
        weft_tracepoints_decode(set->tracepoints, raw.data, raw.size, &event);
        if (weft_task_states_look_shifted(&event, &is_shifted))
            break;
    }
    return is_shifted;
}

static void lose(const WeftPageStream *stream, uint64_t count, bool is_damage, void *data)
{
    Loader *loader = data;
    loader->damaged_pages += is_damage;
    weft_feed_loss(loader->feed, stream->cpu, count);
}

static void finish_block(const WeftBlock *block, void *data)
{
    Loader *loader = data;
    loader->read_size += block->packed_size;
    if (loader->read_size - loader->released_size >= RELEASE_STEP) {
        weft_input_release(loader->input, loader->input->data, loader->input->size);
        loader->released_size = loader->read_size;
    }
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

static void feed_stack(Loader *loader, uint32_t cpu, const WeftPageEvent *raw)
{
    if (!loader->namer || !weft_feed_wants_stack(loader->feed, cpu))
        return;
    uint64_t addresses[WEFT_MAX_KERNEL_FRAMES];
    uint32_t frames[WEFT_MAX_KERNEL_FRAMES];
    size_t count = weft_tracepoints_read_stack(loader->set->tracepoints, raw->data, raw->size,
                                               addresses, WEFT_MAX_KERNEL_FRAMES);
    for (size_t i = 0; i < count; i++)
        frames[i] = find_frame(loader, addresses[i]);
    weft_feed_stack(loader->feed, cpu, frames, count);
}

static inline void feed_event(Loader *loader, const WeftPageStream *stream,
                              const WeftPageEvent *raw)
{
    WeftSchedEvent event;
    WeftDecoded decoded =
        weft_tracepoints_decode(loader->set->tracepoints, raw->data, raw->size, &event);
    if (G_LIKELY(decoded == WEFT_DECODED_EVENT)) {
        event.time = raw->time;
        event.cpu = stream->cpu;
        weft_feed_event(loader->feed, stream->buffer, &event);
    } else if (decoded == WEFT_DECODED_KERNEL_STACK) {
        feed_stack(loader, stream->cpu, raw);
    } else {
        loader->undecoded_events++;
        if (decoded == WEFT_DECODED_MALFORMED)
            weft_feed_loss(loader->feed, stream->cpu, 1);
    }
}

static bool feed_events(Loader *loader, WeftSparseIndex *index, GError **error)
{
    WeftMergeHooks hooks = {lose, finish_block, loader};
    g_autoptr(WeftMerge) merge = weft_merge_create(loader->set, NULL, &hooks);
    WeftPageEvent raw;
    for (const WeftPageStream *stream; (stream = weft_merge_next(merge, &raw));) {
        void *place = weft_sparse_index_count(index, raw.time);
        if (G_UNLIKELY(place)) {
            weft_merge_save(merge, place);
            double fraction = (double)loader->read_size / (double)loader->total_size;
            if (!weft_input_advance(loader->input, fraction, error))
                return false;
        }
        feed_event(loader, stream, &raw);
    }
    return true;
}

static void warn_of_flaws(const Loader *loader)
{
    if (loader->damaged_pages > 0)
        weft_machine_warn(loader->input->machine,
                          "The file's event data is damaged in %" PRIu64 " place%s; what was "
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
