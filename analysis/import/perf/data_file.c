#include "analysis/import/perf/data_file.h"

#include "analysis/import/decompress.h"
#include "analysis/import/perf/data_features.h"
#include "symbols/address_ranges.h"

#include <inttypes.h>
#include <zstd.h>

#define PIPE_HEADER_SIZE 16
#define SECTION_SIZE 16
#define FEATURE_BITS 256
#define UNPACK_STEP (1 << 20)
/* Bytes: far enough ahead to hide a read from memory. */
#define READ_AHEAD 2048

typedef struct {
    WeftPerfFile *file;
    const WeftInput *input;
    ZSTD_DCtx *zstd;
    int64_t latest_time;
    uint64_t unreadable_count;
    size_t flaw_offset; /* of the first place where the file is cut or damaged; or SIZE_MAX */
    bool is_too_large;
} Reader;

static void destroy_attribute(gpointer data)
{
    WeftPerfAttribute *attribute = data;
    g_free(attribute->name);
    g_free(attribute);
}

void weft_perf_file_destroy(WeftPerfFile *file)
{
    if (!file)
        return;
    for (size_t i = 0; i < WEFT_PERF_TEXT_COUNT; i++)
        g_free(file->texts[i]);
    g_hash_table_unref(file->build_ids);
    g_clear_pointer(&file->tracepoints, weft_tracepoints_destroy);
    g_hash_table_unref(file->attributes_by_id);
    g_ptr_array_unref(file->attributes);
    g_array_unref(file->entries);
    g_string_free(file->unpacked, TRUE);
    g_bytes_unref(file->input);
    g_free(file);
}

WeftPerfAttribute *weft_perf_file_parse(const WeftPerfFile *file, const uint8_t *bytes,
                                        WeftPerfRecord *record)
{
    if (file->attributes->len == 0)
        return NULL;
    /* What perf makes up for the processes that were running already has the id 0. */
    WeftPerfAttribute *attribute = file->attributes->pdata[0];
    uint64_t id = file->attributes->len > 1 ? weft_perf_record_id(bytes, &attribute->settings) : 0;
    const WeftPerfShortcut *shortcut = &file->shortcuts[id % G_N_ELEMENTS(file->shortcuts)];
    if (id != 0)
        attribute = shortcut->id == id
                        ? shortcut->attribute
                        : g_hash_table_lookup(file->attributes_by_id, GSIZE_TO_POINTER(id));
    return attribute && weft_perf_record_parse_head(bytes, &attribute->settings, record) ? attribute
                                                                                         : NULL;
}

static void note_flaw(Reader *reader, const uint8_t *where)
{
    size_t offset = (size_t)((uintptr_t)where - (uintptr_t)reader->input->data);
    reader->flaw_offset = MIN(reader->flaw_offset, MIN(offset, reader->input->size));
}

static void add_entry(Reader *reader, const uint8_t *bytes)
{
    WeftPerfFile *file = reader->file;
    WeftPerfRecord record;
    WeftPerfAttribute *attribute = weft_perf_file_parse(file, bytes, &record);
    if (!attribute) {
        reader->unreadable_count++;
        return;
    }
    const struct perf_event_attr *settings = &attribute->settings;
    bool is_sample = record.type == PERF_RECORD_SAMPLE;
    /* A record with no time keeps its place in the file. */
    if ((settings->sample_type & PERF_SAMPLE_TIME) && (is_sample || settings->sample_id_all))
        reader->latest_time = record.time;
    attribute->sample_count += is_sample;
    file->has_task_switches |= record.type == PERF_RECORD_SWITCH;
    file->has_cpu_switches |= record.type == PERF_RECORD_SWITCH_CPU_WIDE;
    g_array_append_val(file->entries, ((WeftPerfEntry){reader->latest_time, bytes}));
}

/* All compressed records are pieces of one stream, and a record within may span two of them. */
static bool unpack(Reader *reader, WeftCursor packed)
{
    GString *unpacked = reader->file->unpacked;
    if (!reader->zstd)
        reader->zstd = ZSTD_createDCtx();
    ZSTD_inBuffer input = {packed.data, packed.size, 0};
    for (bool is_full = true; is_full || input.pos < input.size;) {
        size_t size = unpacked->len;
        reader->is_too_large = size > weft_memory_input_limit();
        if (reader->is_too_large)
            return false;
        g_string_set_size(unpacked, size + UNPACK_STEP);
        ZSTD_outBuffer output = {unpacked->str + size, UNPACK_STEP, 0};
        size_t result = ZSTD_decompressStream(reader->zstd, &output, &input);
        g_string_set_size(unpacked, size + output.pos);
        if (ZSTD_isError(result))
            return false;
        is_full = output.pos == output.size;
    }
    return !packed.failed;
}

static void read_piped_attribute(WeftPerfFile *file, WeftCursor body)
{
    WeftCursor size_field = body;
    weft_cursor_seek(&size_field, offsetof(struct perf_event_attr, size));
    WeftCursor settings = weft_cursor_part(&body, weft_cursor_u32(&size_field));
    if (settings.size >= PERF_ATTR_SIZE_VER0)
        weft_perf_add_attribute(file, settings, body);
}

/* Some of these are followed by data that their size does not count, which `stream` steps over. */
static bool read_own_record(Reader *reader, uint32_t type, WeftCursor body, WeftCursor *stream)
{
    WeftPerfFile *file = reader->file;
    switch (type) {
    case WEFT_PERF_ATTRIBUTE:
        read_piped_attribute(file, body);
        break;
    case WEFT_PERF_TRACING_DATA:
        weft_perf_read_tracing_data(file, weft_cursor_part(stream, weft_cursor_u32(&body)));
        break;
    case WEFT_PERF_BUILD_ID:
        weft_perf_read_build_ids(file, weft_cursor(body.data - WEFT_PERF_HEADER_SIZE,
                                                   body.size + WEFT_PERF_HEADER_SIZE));
        break;
    case WEFT_PERF_AUXILIARY_TRACE:
        weft_cursor_skip(stream, weft_cursor_u64(&body));
        break;
    case WEFT_PERF_FEATURE: {
        uint64_t feature = weft_cursor_u64(&body);
        weft_perf_read_feature(file, feature, body);
        break;
    }
    case WEFT_PERF_COMPRESSED:
        return unpack(reader, body);
    case WEFT_PERF_COMPRESSED_ALIGNED:
        return unpack(reader, weft_cursor_part(&body, weft_cursor_u64(&body)));
    default:
        break;
    }
    return !stream->failed;
}

static void read_records(Reader *reader, WeftCursor stream, bool is_unpacked)
{
    while (weft_cursor_left(&stream) > 0) {
        const uint8_t *bytes = stream.data + stream.offset;
        __builtin_prefetch(bytes + MIN(READ_AHEAD, weft_cursor_left(&stream)));
        uint32_t type = weft_cursor_u32(&stream);
        weft_cursor_u16(&stream);
        WeftCursor body =
            weft_cursor_part(&stream, weft_cursor_u16(&stream) - WEFT_PERF_HEADER_SIZE);
        if (body.failed || (type >= WEFT_PERF_FIRST_OWN_RECORD && !is_unpacked &&
                            !read_own_record(reader, type, body, &stream))) {
            note_flaw(reader, bytes);
            return;
        }
        if (type < WEFT_PERF_FIRST_OWN_RECORD)
            add_entry(reader, bytes);
    }
}

/* Reads an offset and a size, and gives that part of the file. */
static WeftCursor take_section(const WeftInput *input, WeftCursor *table)
{
    WeftCursor whole = weft_cursor(input->data, input->size);
    weft_cursor_seek(&whole, weft_cursor_u64(table));
    uint64_t size = weft_cursor_u64(table);
    whole.failed |= table->failed;
    return weft_cursor_part(&whole, size);
}

static void read_attributes(Reader *reader, WeftCursor table, uint64_t entry_size)
{
    size_t id_bytes = 0;
    while (entry_size >= PERF_ATTR_SIZE_VER0 + SECTION_SIZE &&
           weft_cursor_left(&table) >= entry_size && id_bytes <= reader->input->size) {
        WeftCursor settings = weft_cursor_part(&table, entry_size - SECTION_SIZE);
        WeftCursor ids = take_section(reader->input, &table);
        id_bytes += ids.size;
        weft_perf_add_attribute(reader->file, settings, ids);
    }
}

static void read_features(Reader *reader, WeftCursor bitmap, WeftCursor table)
{
    for (unsigned feature = 0; feature < 8 * bitmap.size; feature++) {
        if (!(bitmap.data[feature / 8] >> feature % 8 & 1))
            continue;
        WeftCursor section = take_section(reader->input, &table);
        if (section.failed)
            note_flaw(reader, reader->input->data + reader->input->size);
        weft_perf_read_feature(reader->file, feature, section);
    }
}

static void read_sections(Reader *reader, WeftCursor header)
{
    const WeftInput *input = reader->input;
    uint64_t entry_size = weft_cursor_u64(&header);
    read_attributes(reader, take_section(input, &header), entry_size);
    WeftCursor rest = weft_cursor(input->data, input->size);
    weft_cursor_seek(&rest, weft_cursor_u64(&header));
    uint64_t size = weft_cursor_u64(&header);
    weft_cursor_skip(&header, SECTION_SIZE);
    /* perf fills in the size, and writes the features, only when it ends in good order. */
    bool is_whole = size > 0 && size <= weft_cursor_left(&rest);
    WeftCursor records = weft_cursor_part(&rest, is_whole ? size : weft_cursor_left(&rest));
    if (is_whole)
        read_features(reader, weft_cursor_part(&header, FEATURE_BITS / 8), rest);
    else
        note_flaw(reader, input->data + input->size);
    read_records(reader, records, false);
}

static bool check(const Reader *reader, GError **error)
{
    const WeftInput *input = reader->input;
    if (reader->is_too_large)
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_TOO_LARGE,
                    "%s unpacks to more than %zu MiB, half of this machine's memory. Unpack it "
                    "with `perf inject -i FILE -o plain.data`, and open that.",
                    input->name, weft_memory_input_limit() >> 20);
    else if (reader->file->is_folder)
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_UNSUPPORTED,
                    "%s is one file of a folder from `perf record --threads`. Convert the folder "
                    "with `perf script -i FOLDER > perf.txt`, and open that.",
                    input->name);
    else if (reader->file->attributes->len == 0)
        g_set_error(
            error, WEFT_ERROR, WEFT_ERROR_DAMAGED,
            "%s is a perf.data file that is cut short or damaged in its header, before byte "
            "%zu. Copy it again, or record again.",
            input->name, MIN(reader->flaw_offset, input->size));
    else
        return true;
    return false;
}

static void warn_of_flaws(const Reader *reader)
{
    if (reader->flaw_offset != SIZE_MAX)
        weft_machine_warn_cut(
            reader->input->machine,
            "The file is cut short or damaged at byte %zu, and is shown as far as "
            "that. Copy it again, or let `perf record` end by itself or by Ctrl-C.",
            reader->flaw_offset);
    if (reader->unreadable_count > 0)
        weft_machine_warn_damaged(
            reader->input->machine,
            "Records that are damaged or belong to no event of the file were left "
            "out: %" PRIu64 " of them.",
            reader->unreadable_count);
}

WeftPerfFile *weft_perf_file_read(const WeftInput *input, GError **error)
{
    g_autoptr(WeftPerfFile) file = g_new(WeftPerfFile, 1);
    *file = (WeftPerfFile){
        .input = g_bytes_ref(input->bytes),
        .unpacked = g_string_new(NULL),
        .entries = g_array_new(FALSE, FALSE, sizeof(WeftPerfEntry)),
        .attributes = g_ptr_array_new_with_free_func(destroy_attribute),
        .attributes_by_id = g_hash_table_new(NULL, NULL),
        .build_ids =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref),
    };
    Reader reader = {.file = file, .input = input, .flaw_offset = SIZE_MAX};
    WeftCursor cursor = weft_cursor(input->data, input->size);
    weft_cursor_skip(&cursor, strlen(WEFT_PERF_MAGIC));
    if (weft_cursor_u64(&cursor) == PIPE_HEADER_SIZE)
        read_records(&reader, cursor, false);
    else
        read_sections(&reader, cursor);
    ZSTD_freeDCtx(reader.zstd);
    if (!check(&reader, error))
        return NULL;
    read_records(&reader, weft_cursor(file->unpacked->str, file->unpacked->len), true);
    warn_of_flaws(&reader);
    weft_address_ranges_sort(file->entries);
    return g_steal_pointer(&file);
}
