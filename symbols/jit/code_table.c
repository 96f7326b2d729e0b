#include "symbols/jit/code_table.h"

#include <string.h>

/* No compiler inlines this deep. */
#define MAX_INLINED_FRAMES 128

/* Spans that overlap compare as equal. */
static int compare_spans(gconstpointer left, gconstpointer right, gpointer data G_GNUC_UNUSED)
{
    const WeftAddressRange *a = left;
    const WeftAddressRange *b = right;
    return (a->start >= b->end) - (a->end <= b->start);
}

static guint hash_function(gconstpointer key)
{
    const WeftJitFunction *function = key;
    return g_direct_hash(function->name) * 31 + g_direct_hash(function->file) + function->line;
}

static gboolean is_same_function(gconstpointer left, gconstpointer right)
{
    const WeftJitFunction *a = left;
    const WeftJitFunction *b = right;
    return a->name == b->name && a->module == b->module && a->file == b->file &&
           a->line == b->line && a->is_method == b->is_method;
}

void weft_jit_table_init(WeftJitTable *table)
{
    *table = (WeftJitTable){
        .pieces = g_tree_new_full(compare_spans, NULL, g_free, NULL),
        .functions = g_hash_table_new_full(hash_function, is_same_function, g_free, NULL),
        .strings = g_string_chunk_new(4096),
    };
}

void weft_jit_table_deinit(WeftJitTable *table)
{
    g_tree_unref(table->pieces);
    g_hash_table_unref(table->functions);
    g_string_chunk_free(table->strings);
}

const WeftJitFunction *weft_jit_table_intern(WeftJitTable *table, WeftJitFunction function)
{
    WeftJitFunction *kept = g_hash_table_lookup(table->functions, &function);
    if (!kept) {
        kept = g_memdup2(&function, sizeof function);
        g_hash_table_add(table->functions, kept);
    }
    table->has_methods |= function.is_method;
    return kept;
}

/* Takes `code`. */
static void insert(WeftJitTable *table, WeftJitCode *code)
{
    if (code->span.end <= code->span.start) {
        g_free(code);
        return;
    }
    code->serial = ++table->last_serial;
    while (g_tree_remove(table->pieces, code))
        continue;
    g_tree_insert(table->pieces, code, code);
}

void weft_jit_table_add(WeftJitTable *table, const WeftJitCode *code, const WeftJitRow *rows)
{
    WeftJitCode *kept = g_malloc(sizeof *code + code->row_count * sizeof *rows);
    *kept = *code;
    if (code->row_count > 0)
        memcpy(kept->rows, rows, code->row_count * sizeof *rows);
    insert(table, kept);
}

static WeftJitCode *find(const WeftJitTable *table, uint64_t address)
{
    if (address == UINT64_MAX)
        return NULL;
    return g_tree_lookup(table->pieces, &(WeftAddressRange){address, address + 1});
}

void weft_jit_table_move(WeftJitTable *table, uint64_t from, uint64_t to)
{
    WeftJitCode *code = find(table, from);
    if (!code || code->span.start != from)
        return;
    g_tree_steal(table->pieces, code);
    code->span = (WeftAddressRange){to, to + (code->span.end - from)};
    code->base = to;
    insert(table, code);
}

const WeftJitCode *weft_jit_table_find(const WeftJitTable *table, uint64_t address)
{
    return find(table, address);
}

GArray *weft_jit_table_frames(const WeftJitTable *table, const WeftJitCode *code, uint64_t address)
{
    GArray *frames = g_array_new(FALSE, FALSE, sizeof(WeftJitFunction));
    uint32_t first = 0;
    while (first < code->row_count && code->rows[first].end <= address - code->base)
        first++;
    for (uint32_t i = first; i < code->row_count && code->rows[i].end == code->rows[first].end &&
                             frames->len < MAX_INLINED_FRAMES;
         i++) {
        WeftJitFunction frame = *code->rows[i].function;
        frame.line = code->rows[i].line;
        g_array_append_val(frames, frame);
    }
    if (frames->len == 0) {
        WeftJitFunction frame = *code->function;
        if (table->has_methods && !frame.is_method)
            frame.module = WEFT_JIT_STUB_MODULE;
        g_array_append_val(frames, frame);
    }
    return frames;
}
