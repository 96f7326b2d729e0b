#include "analysis/import/weft_ids.h"

#include "analysis/import/generated_names.h"
#include "analysis/import/perf/renamer.h"
#include "symbols/names.h"

struct WeftFileIds {
    WeftStacks *stacks;
    WeftRenamer *renamer; /* or NULL */
    WeftGeneratedNames *generated;
    /* Indexes by id; but with a renamer, `frames` holds the WeftFrameRecords themselves. */
    GHashTable *modules;
    GHashTable *frames;
    GHashTable *stack_indexes;
    GStringChunk *strings;
};

WeftFileIds *weft_file_ids_create(WeftStacks *stacks, WeftFileSources sources, bool renames)
{
    WeftFileIds *ids = g_new(WeftFileIds, 1);
    *ids = (WeftFileIds){
        .stacks = stacks,
        .renamer = renames ? weft_renamer_create(stacks, sources) : NULL,
        .generated = weft_generated_names_create(stacks, sources.symbol_paths),
        .modules = g_hash_table_new(NULL, NULL),
        .frames = g_hash_table_new_full(NULL, NULL, NULL, renames ? g_free : NULL),
        .stack_indexes = g_hash_table_new(NULL, NULL),
        .strings = g_string_chunk_new(4096),
    };
    return ids;
}

void weft_file_ids_destroy(WeftFileIds *ids)
{
    if (!ids)
        return;
    g_clear_pointer(&ids->renamer, weft_renamer_destroy);
    weft_generated_names_destroy(ids->generated);
    g_hash_table_unref(ids->modules);
    g_hash_table_unref(ids->frames);
    g_hash_table_unref(ids->stack_indexes);
    g_string_chunk_free(ids->strings);
    g_free(ids);
}

static uint32_t look_up(GHashTable *table, uint32_t id)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(table, GUINT_TO_POINTER(id)));
}

static void store(GHashTable *table, uint32_t id, uint32_t index)
{
    g_hash_table_insert(table, GUINT_TO_POINTER(id), GUINT_TO_POINTER(index));
}

static uint32_t find_stack(const WeftFileIds *ids, uint32_t id)
{
    if (!weft_stack_has_frame(id))
        return id;
    uint32_t stack = look_up(ids->stack_indexes, id);
    return stack == WEFT_STACK_NONE ? WEFT_STACK_CUT : stack;
}

static void define_frame(WeftFileIds *ids, WeftFrameRecord frame)
{
    frame.module = look_up(ids->modules, frame.module);
    /* Earlier recorders left these as they were. */
    g_autofree char *fortran = weft_name_from_fortran(frame.function);
    frame.function = fortran ? fortran : frame.function;
    if (!ids->renamer) {
        store(ids->frames, frame.id, weft_stacks_add_frame(ids->stacks, &frame));
        return;
    }
    frame.function = g_string_chunk_insert_const(ids->strings, frame.function);
    frame.file = g_string_chunk_insert_const(ids->strings, frame.file);
    g_hash_table_insert(ids->frames, GUINT_TO_POINTER(frame.id), g_memdup2(&frame, sizeof frame));
}

static void define_stack(WeftFileIds *ids, const WeftStackRecord *record)
{
    uint32_t caller = find_stack(ids, record->caller);
    if (weft_generated_names_push(ids->generated, record->frame, &caller)) {
        store(ids->stack_indexes, record->id, caller);
        return;
    }
    const void *frame = g_hash_table_lookup(ids->frames, GUINT_TO_POINTER(record->frame));
    store(ids->stack_indexes, record->id,
          ids->renamer && frame
              ? weft_renamer_add_stack(ids->renamer, caller, frame)
              : weft_stacks_add_stack(ids->stacks, caller, GPOINTER_TO_UINT(frame)));
}

void weft_file_ids_look_ahead(WeftFileIds *ids, const WeftRecord *record)
{
    if (record->type == WEFT_RECORD_LATE_FRAME)
        weft_generated_names_note(ids->generated, record);
}

bool weft_file_ids_define(WeftFileIds *ids, const WeftRecord *record)
{
    if (record->type == WEFT_RECORD_LATE_FRAME || weft_generated_names_note(ids->generated, record))
        return true;
    if (record->type == WEFT_RECORD_MODULE)
        store(ids->modules, record->module.id,
              weft_stacks_add_module(ids->stacks, &record->module));
    else if (record->type == WEFT_RECORD_FRAME)
        define_frame(ids, record->frame);
    else if (record->type == WEFT_RECORD_STACK)
        define_stack(ids, &record->stack);
    else
        return false;
    return true;
}

void weft_file_ids_translate(const WeftFileIds *ids, WeftRecord *record)
{
    if (record->type == WEFT_RECORD_SAMPLE)
        record->sample.stack = find_stack(ids, record->sample.stack);
    else if (record->type == WEFT_RECORD_BLOCK)
        record->block.stack = find_stack(ids, record->block.stack);
    else if (record->type == WEFT_RECORD_WAKE)
        record->wake.stack = find_stack(ids, record->wake.stack);
    else if (record->type == WEFT_RECORD_COUNT)
        record->count.stack = find_stack(ids, record->count.stack);
    else if (record->type == WEFT_RECORD_PARK)
        record->park.stack = find_stack(ids, record->park.stack);
    else if (record->type == WEFT_RECORD_ADDRESS)
        record->address.module = look_up(ids->modules, record->address.module);
    if (record->type == WEFT_RECORD_INTERVAL) {
        record->interval.stack = find_stack(ids, record->interval.stack);
        record->interval.waker_stack = find_stack(ids, record->interval.waker_stack);
    }
}
