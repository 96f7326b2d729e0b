#include "capture/stacks/stack_ids.h"

#include "format/record_codec.h"

static const char *const tracing_prefixes[] = {"perf_trace_", "__traceiter_", "perf_tp_event"};

struct WeftStackIds {
    WeftOutput *output;

    GMutex lock; /* of the rest, and held until a new id's record is written */
    uint32_t last_module, last_frame, last_stack;
    GHashTable *known; /* ids, by the GBytes of their record without its id; NULL if not shared */
    GHashTable *tracing_frames;
    GHashTable *tracing_stacks; /* each stack that ends in one of those, and its caller */
};

/* Sets `*id`, which lies in the record and is 0, and writes the record unless it is known. */
static void define(WeftStackIds *ids, WeftRecord *record, uint32_t *id, uint32_t *last_id)
{
    g_autoptr(GBytes) key = NULL;
    if (ids->known) {
        GByteArray *bytes = g_byte_array_new();
        weft_record_encode(record, &(int64_t){0}, bytes);
        key = g_byte_array_free_to_bytes(bytes);
        *id = GPOINTER_TO_UINT(g_hash_table_lookup(ids->known, key));
        if (*id != 0)
            return;
    }
    *id = ++*last_id;
    weft_output_add(ids->output, record);
    /* Each unwinder gives late names to its own frames of a process's generated code. */
    if (key && !(record->type == WEFT_RECORD_MODULE && record->module.pid != 0))
        g_hash_table_insert(ids->known, g_steal_pointer(&key), GUINT_TO_POINTER(*id));
}

static uint32_t add_module(void *data, const WeftModuleRecord *module)
{
    WeftStackIds *ids = data;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&ids->lock);
    WeftRecord record = {WEFT_RECORD_MODULE, .module = *module};
    define(ids, &record, &record.module.id, &ids->last_module);
    return record.module.id;
}

static uint32_t add_frame(void *data, const WeftFrameRecord *frame)
{
    WeftStackIds *ids = data;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&ids->lock);
    WeftRecord record = {WEFT_RECORD_FRAME, .frame = *frame};
    define(ids, &record, &record.frame.id, &ids->last_frame);
    for (size_t i = 0; i < G_N_ELEMENTS(tracing_prefixes); i++) {
        if (g_str_has_prefix(frame->function, tracing_prefixes[i]))
            g_hash_table_add(ids->tracing_frames, GUINT_TO_POINTER(record.frame.id));
    }
    return record.frame.id;
}

static uint32_t add_stack(void *data, uint32_t caller, uint32_t frame)
{
    WeftStackIds *ids = data;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&ids->lock);
    WeftRecord record = {WEFT_RECORD_STACK, .stack = {0, caller, frame}};
    define(ids, &record, &record.stack.id, &ids->last_stack);
    if (g_hash_table_contains(ids->tracing_frames, GUINT_TO_POINTER(frame)))
        g_hash_table_insert(ids->tracing_stacks, GUINT_TO_POINTER(record.stack.id),
                            GUINT_TO_POINTER(caller));
    return record.stack.id;
}

WeftStackIds *weft_stack_ids_create(WeftOutput *output, bool is_shared)
{
    WeftStackIds *ids = g_new0(WeftStackIds, 1);
    ids->output = output;
    g_mutex_init(&ids->lock);
    ids->last_stack = WEFT_STACK_CUT;
    if (is_shared)
        ids->known =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    ids->tracing_frames = g_hash_table_new(NULL, NULL);
    ids->tracing_stacks = g_hash_table_new(NULL, NULL);
    return ids;
}

void weft_stack_ids_destroy(WeftStackIds *ids)
{
    g_mutex_clear(&ids->lock);
    g_clear_pointer(&ids->known, g_hash_table_unref);
    g_hash_table_unref(ids->tracing_frames);
    g_hash_table_unref(ids->tracing_stacks);
    g_free(ids);
}

WeftUnwindSink weft_stack_ids_sink(WeftStackIds *ids)
{
    return (WeftUnwindSink){add_module, add_frame, add_stack, ids};
}

uint32_t weft_stack_ids_without_tracing(WeftStackIds *ids, uint32_t stack)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&ids->lock);
    void *caller;
    while (
        g_hash_table_lookup_extended(ids->tracing_stacks, GUINT_TO_POINTER(stack), NULL, &caller))
        stack = GPOINTER_TO_UINT(caller);
    return stack;
}
