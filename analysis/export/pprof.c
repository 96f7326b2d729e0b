/* pprof's profile.proto, in gzip. */
#include "analysis/export/formats.h"

#include "analysis/export/report/sections/summary.h"
#include "format/protobuf/wire.h"

#include <gio/gio.h>
#include <string.h>

enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_DURATION = 10,
    PROFILE_PERIOD_TYPE = 11,
    PROFILE_PERIOD = 12,
    PROFILE_COMMENT = 13,
    TYPE_NAME = 1,
    TYPE_UNIT = 2,
    SAMPLE_LOCATION = 1,
    SAMPLE_VALUE = 2,
    ROW_ID = 1, /* of a mapping, location or function */
    MAPPING_FILE = 5,
    MAPPING_BUILD_ID = 6,
    MAPPING_HAS_FUNCTIONS = 7,
    LOCATION_MAPPING = 2,
    LOCATION_LINE = 4,
    LINE_FUNCTION = 1,
    LINE_NUMBER = 2,
    FUNCTION_NAME = 2,
    FUNCTION_FILE = 4,
};

/* Ids are rows plus 1. The locations of placeholders come after those of the frames. */
typedef struct {
    const WeftProfile *profile;
    GByteArray *out;
    GHashTable *strings;
    bool *has_module;
    bool *has_function;
    bool *has_location;
} Encoder;

static void put_message(GByteArray *message, unsigned field, const GByteArray *inner)
{
    weft_proto_put_bytes(message, field, inner->data, inner->len);
}

/* The string's index in the table. It must outlive the encoder. */
static uint64_t intern(Encoder *encoder, const char *text)
{
    void *index;
    if (!g_hash_table_lookup_extended(encoder->strings, text, NULL, &index)) {
        index = GUINT_TO_POINTER(g_hash_table_size(encoder->strings));
        g_hash_table_insert(encoder->strings, (char *)text, index);
        weft_proto_put_bytes(encoder->out, PROFILE_STRING, text, (guint)strlen(text));
    }
    return GPOINTER_TO_UINT(index);
}

static void put_type(Encoder *encoder, unsigned field, const char *name, const char *unit)
{
    g_autoptr(GByteArray) type = g_byte_array_new();
    weft_proto_put_number(type, TYPE_NAME, intern(encoder, name));
    weft_proto_put_number(type, TYPE_UNIT, intern(encoder, unit));
    put_message(encoder->out, field, type);
}

static bool is_new(bool *seen, uint32_t row)
{
    const bool was_seen = seen[row];
    seen[row] = true;
    return !was_seen;
}

static uint64_t define_mapping(Encoder *encoder, uint32_t row)
{
    if (is_new(encoder->has_module, row)) {
        const WeftModule *module = &encoder->profile->stacks->modules[row];
        g_autoptr(GByteArray) mapping = g_byte_array_new();
        weft_proto_put_number(mapping, ROW_ID, row + 1);
        weft_proto_put_number(mapping, MAPPING_FILE, intern(encoder, module->path));
        weft_proto_put_number(mapping, MAPPING_BUILD_ID, intern(encoder, module->build_id));
        weft_proto_put_number(mapping, MAPPING_HAS_FUNCTIONS, true);
        put_message(encoder->out, PROFILE_MAPPING, mapping);
    }
    return row + 1;
}

static uint64_t define_function(Encoder *encoder, const WeftFrame *frame)
{
    if (is_new(encoder->has_function, frame->function)) {
        const char *name = weft_profile_function_name(encoder->profile->stacks, frame->function);
        g_autoptr(GByteArray) function = g_byte_array_new();
        weft_proto_put_number(function, ROW_ID, frame->function + 1);
        weft_proto_put_number(function, FUNCTION_NAME, intern(encoder, name));
        weft_proto_put_number(function, FUNCTION_FILE, intern(encoder, frame->file));
        put_message(encoder->out, PROFILE_FUNCTION, function);
    }
    return frame->function + 1;
}

static uint64_t define_location(Encoder *encoder, uint32_t row)
{
    if (is_new(encoder->has_location, row)) {
        const WeftStacks *stacks = encoder->profile->stacks;
        const WeftFrame frame = weft_profile_frame(stacks, row);
        g_autoptr(GByteArray) line = g_byte_array_new();
        weft_proto_put_number(line, LINE_FUNCTION, define_function(encoder, &frame));
        weft_proto_put_number(line, LINE_NUMBER, frame.line);
        g_autoptr(GByteArray) location = g_byte_array_new();
        weft_proto_put_number(location, ROW_ID, row + 1);
        if (!weft_profile_is_placeholder(stacks, frame.function))
            weft_proto_put_number(
                location, LOCATION_MAPPING,
                define_mapping(encoder, stacks->functions[frame.function].module));
        put_message(location, LOCATION_LINE, line);
        put_message(encoder->out, PROFILE_LOCATION, location);
    }
    return row + 1;
}

static void put_samples(Encoder *encoder)
{
    const WeftProfile *profile = encoder->profile;
    const bool has_counts = profile->kind == WEFT_PROFILE_CPU;
    if (has_counts)
        put_type(encoder, PROFILE_SAMPLE_TYPE, "samples", "count");
    if (profile->is_timed)
        put_type(encoder, PROFILE_SAMPLE_TYPE, weft_profile_kind_name(profile->kind),
                 "nanoseconds");

    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = 0; i < profile->entry_count; i++) {
        const WeftProfileEntry *entry = &profile->entries[i];
        g_autoptr(GByteArray) sample = g_byte_array_new();
        weft_profile_frames(profile, entry, g_array_set_size(frames, 0));
        for (guint depth = 0; depth < frames->len; depth++)
            weft_proto_put_number(sample, SAMPLE_LOCATION,
                                  define_location(encoder, g_array_index(frames, uint32_t, depth)));
        if (has_counts)
            weft_proto_put_number(sample, SAMPLE_VALUE, entry->weight.samples);
        if (profile->is_timed)
            weft_proto_put_number(sample, SAMPLE_VALUE, (uint64_t)entry->weight.time);
        put_message(encoder->out, PROFILE_SAMPLE, sample);
    }
}

/* pprof takes the first mapping for the program. */
static void define_program(Encoder *encoder)
{
    const WeftProfile *profile = encoder->profile;
    for (uint32_t i = 0; i < profile->entry_count; i++) {
        const uint32_t blamed = weft_stack_inner_part(profile->stacks, profile->entries[i].stack);
        if (weft_stack_has_frame(blamed)) {
            define_mapping(encoder, weft_stack_function(profile->stacks, blamed)->module);
            return;
        }
    }
}

static bool write_compressed(const GByteArray *bytes, FILE *out, GError **error)
{
    g_autoptr(GZlibCompressor) gzip = g_zlib_compressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP, -1);
    g_autoptr(GOutputStream) memory = g_memory_output_stream_new_resizable();
    g_autoptr(GOutputStream) stream = g_converter_output_stream_new(memory, G_CONVERTER(gzip));
    if (!g_output_stream_write_all(stream, bytes->data, bytes->len, NULL, NULL, error) ||
        !g_output_stream_close(stream, NULL, error))
        return false;
    GMemoryOutputStream *result = G_MEMORY_OUTPUT_STREAM(memory);
    fwrite(g_memory_output_stream_get_data(result), 1, g_memory_output_stream_get_data_size(result),
           out);
    return true;
}

bool weft_export_pprof(const WeftExport *request, FILE *out, GError **error)
{
    g_autoptr(WeftProfile) profile = weft_export_create_profile(request, error);
    if (!profile)
        return false;
    const WeftTrace *trace = request->scope->trace;
    const WeftStacks *stacks = profile->stacks;
    g_autofree char *title = weft_summary_title(request->scope);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    g_autoptr(GHashTable) strings = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree bool *has_module = g_new0(bool, stacks->module_count);
    g_autofree bool *has_function = g_new0(bool, weft_profile_function_count(stacks));
    g_autofree bool *has_location = g_new0(bool, stacks->frame_count + WEFT_PLACEHOLDER_COUNT);
    Encoder encoder = {profile, bytes, strings, has_module, has_function, has_location};

    intern(&encoder, ""); /* the table must start with it */
    define_program(&encoder);
    put_samples(&encoder);
    weft_proto_put_number(bytes, PROFILE_COMMENT, intern(&encoder, title));
    if (!(trace->flags & WEFT_SESSION_TIMELESS))
        weft_proto_put_number(bytes, PROFILE_DURATION,
                              (uint64_t)weft_range_length(request->scope->range));
    if (profile->kind == WEFT_PROFILE_CPU && profile->is_timed) {
        put_type(&encoder, PROFILE_PERIOD_TYPE, "cpu", "nanoseconds");
        weft_proto_put_number(bytes, PROFILE_PERIOD, (uint64_t)trace->sample_period);
    }
    return write_compressed(bytes, out, error);
}
