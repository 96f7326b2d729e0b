#include "analysis/export/pftrace/writer.h"

#define SEQUENCE 1

void weft_pftrace_init(Writer *writer, const WeftExport *request, FILE *out)
{
    const WeftTrace *trace = request->scope->trace;
    *writer = (Writer){
        request,
        request->scope,
        trace,
        out,
        .sequence = SEQUENCE,
        .packet = g_byte_array_new(),
        .interned = g_byte_array_new(),
        .track_count = trace->thread_count,
        .has_module = g_new0(bool, trace->stacks.module_count),
        .has_frame = g_new0(bool, trace->stacks.frame_count),
        .has_stack = g_new0(bool, trace->stacks.stack_count),
    };
}

void weft_pftrace_deinit(Writer *writer)
{
    g_byte_array_unref(writer->packet);
    g_byte_array_unref(writer->interned);
    for (size_t i = 0; i < G_N_ELEMENTS(writer->strings); i++)
        g_clear_pointer(&writer->strings[i], g_hash_table_unref);
    g_free(writer->has_module);
    g_free(writer->has_frame);
    g_free(writer->has_stack);
}

guint weft_pftrace_begin(Writer *writer, int64_t time, uint32_t field)
{
    GByteArray *packet = g_byte_array_set_size(writer->packet, 0);
    weft_proto_open(packet, TRACE_PACKET);
    if (time >= 0)
        weft_proto_put_number(packet, PACKET_TIMESTAMP, (uint64_t)time);
    weft_proto_put_number(packet, PACKET_SEQUENCE, writer->sequence);
    if (field == PACKET_DEFAULTS)
        weft_proto_put_number(packet, PACKET_SEQUENCE_FLAGS, SEQUENCE_STATE_CLEARED);
    return weft_proto_open(packet, field);
}

void weft_pftrace_end(Writer *writer, guint start)
{
    const guint packet_start = 2; /* after a byte for the tag, and one for the size */
    GByteArray *packet = writer->packet;
    weft_proto_close(packet, start);
    if (writer->interned->len > 0)
        weft_proto_put_bytes(packet, PACKET_INTERNED_DATA, writer->interned->data,
                             writer->interned->len);
    g_byte_array_set_size(writer->interned, 0);
    weft_proto_close(packet, packet_start);
    fwrite(packet->data, 1, packet->len, writer->out);
}

static guint open_entry(Writer *writer, uint32_t table, uint64_t id)
{
    const guint start = weft_proto_open(writer->interned, table);
    weft_proto_put_number(writer->interned, ENTRY_ID, id);
    return start;
}

uint64_t weft_pftrace_string(Writer *writer, uint32_t table, const char *text)
{
    if (!writer->strings[table])
        writer->strings[table] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    guint id = GPOINTER_TO_UINT(g_hash_table_lookup(writer->strings[table], text));
    if (id)
        return id;
    id = g_hash_table_size(writer->strings[table]) + 1;
    g_hash_table_insert(writer->strings[table], g_strdup(text), GUINT_TO_POINTER(id));
    const guint start = open_entry(writer, table, id);
    weft_proto_put_string(writer->interned, ENTRY_STRING, text);
    weft_proto_close(writer->interned, start);
    return id;
}

/* An entry's strings must be interned before it is opened. Its id is its row plus 1. */
static void define_module(Writer *writer, uint32_t index)
{
    const WeftModule *module = &writer->trace->stacks.modules[index];
    g_auto(GStrv) parts =
        g_strsplit(module->flags & WEFT_MODULE_KERNEL ? "kernel" : module->path, "/", -1);
    g_autoptr(GByteArray) fields = g_byte_array_new();
    for (char **part = parts; index > 0 && *part; part++)
        if (**part)
            weft_proto_put_number(fields, MAPPING_PATH_PART,
                                  weft_pftrace_string(writer, INTERNED_PATH_PART, *part));
    /* Perfetto takes a build id of 32 bytes or more to be in hexadecimal already. */
    weft_proto_put_number(fields, MAPPING_BUILD_ID,
                          weft_pftrace_string(writer, INTERNED_BUILD_ID, module->build_id));
    const guint start = open_entry(writer, INTERNED_MAPPING, index + UINT64_C(1));
    g_byte_array_append(writer->interned, fields->data, fields->len);
    weft_proto_close(writer->interned, start);
    writer->has_module[index] = true;
}

static void define_frame(Writer *writer, uint32_t index)
{
    const WeftFrame *frame = &writer->trace->stacks.frames[index];
    const WeftFunction *function = &writer->trace->stacks.functions[frame->function];
    if (!writer->has_module[function->module])
        define_module(writer, function->module);
    const uint64_t name = weft_pftrace_string(writer, INTERNED_FUNCTION, function->name);
    const uint64_t file =
        *frame->file ? weft_pftrace_string(writer, INTERNED_SOURCE_PATH, frame->file) : 0;

    GByteArray *out = writer->interned;
    const guint start = open_entry(writer, INTERNED_FRAME, index + UINT64_C(1));
    weft_proto_put_number(out, FRAME_FUNCTION, name);
    weft_proto_put_number(out, FRAME_MAPPING, function->module + UINT64_C(1));
    weft_proto_put_number(out, FRAME_OFFSET, frame->offset);
    if (file) {
        weft_proto_put_number(out, FRAME_SOURCE_PATH, file);
        weft_proto_put_number(out, FRAME_LINE, frame->line);
    }
    weft_proto_close(out, start);
    writer->has_frame[index] = true;
}

uint64_t weft_pftrace_stack(Writer *writer, uint32_t leaf)
{
    const WeftStack *stacks = writer->trace->stacks.stacks;
    if (writer->has_stack[leaf])
        return leaf;
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t stack = leaf; weft_stack_has_frame(stack); stack = stacks[stack].caller) {
        if (!writer->has_frame[stacks[stack].frame])
            define_frame(writer, stacks[stack].frame);
        g_array_append_val(frames, stacks[stack].frame);
    }
    const guint start = open_entry(writer, INTERNED_CALLSTACK, leaf);
    for (guint i = frames->len; i-- > 0;)
        weft_proto_put_number(writer->interned, CALLSTACK_FRAME,
                              g_array_index(frames, uint32_t, i) + UINT64_C(1));
    weft_proto_close(writer->interned, start);
    writer->has_stack[leaf] = true;
    return leaf;
}
