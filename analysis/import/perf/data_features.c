#include "analysis/import/perf/data_features.h"

enum {
    FEATURE_TRACING_DATA = 1,
    FEATURE_BUILD_IDS = 2,
    FEATURE_HOST = 3,
    FEATURE_KERNEL = 4,
    FEATURE_ARCHITECTURE = 6,
    FEATURE_CPU_COUNT = 7,
    FEATURE_CPU_MODEL = 8,
    FEATURE_COMMAND = 11,
    FEATURE_EVENT_NAMES = 12,
    FEATURE_FOLDER = 24,
};

static const uint64_t text_features[] = {
    [WEFT_PERF_HOST] = FEATURE_HOST,
    [WEFT_PERF_KERNEL] = FEATURE_KERNEL,
    [WEFT_PERF_ARCHITECTURE] = FEATURE_ARCHITECTURE,
    [WEFT_PERF_CPU_MODEL] = FEATURE_CPU_MODEL,
};

#define BUILD_ID_BYTES 20
#define BUILD_ID_FIELD_BYTES 24
#define MISC_HAS_BUILD_ID_SIZE (1 << 15)

static char *take_text(WeftCursor *cursor)
{
    WeftCursor text = weft_cursor_part(cursor, weft_cursor_u32(cursor));
    return g_strndup((const char *)text.data, text.size);
}

void weft_perf_add_attribute(WeftPerfFile *file, WeftCursor settings, WeftCursor ids)
{
    /* Settings only ever grow at their end, and a field that is absent is zero. */
    WeftPerfAttribute *attribute = g_new0(WeftPerfAttribute, 1);
    memcpy(&attribute->settings, settings.data, MIN(settings.size, sizeof attribute->settings));
    g_ptr_array_add(file->attributes, attribute);
    while (weft_cursor_left(&ids) >= sizeof(uint64_t)) {
        const uint64_t id = weft_cursor_u64(&ids);
        g_hash_table_insert(file->attributes_by_id, GSIZE_TO_POINTER(id), attribute);
        file->shortcuts[id % G_N_ELEMENTS(file->shortcuts)] = (WeftPerfShortcut){id, attribute};
    }
}

static void read_formats(WeftPerfFile *file, WeftCursor *section, const char *system)
{
    for (uint32_t count = weft_cursor_u32(section); count > 0 && !section->failed; count--) {
        WeftCursor text = weft_cursor_part(section, weft_cursor_u64(section));
        if (!text.failed)
            weft_tracepoints_add(file->tracepoints, system, (const char *)text.data, text.size);
    }
}

void weft_perf_read_tracing_data(WeftPerfFile *file, WeftCursor section)
{
    if (file->tracepoints || !weft_cursor_accept(&section, "\x17\x08\x44tracing", 10))
        return;
    weft_cursor_string(&section); /* the version */
    weft_cursor_u8(&section);     /* the byte order */
    file->events.long_size = weft_cursor_u8(&section) == 4 ? 4 : 8;
    file->tracepoints = weft_tracepoints_create(file->events.long_size);
    weft_cursor_u32(&section); /* the page size */
    for (int i = 0; i < 2; i++) {
        weft_cursor_string(&section); /* header_page, then header_event */
        weft_cursor_skip(&section, weft_cursor_u64(&section));
    }
    read_formats(file, &section, "ftrace");
    for (uint32_t count = weft_cursor_u32(&section); count > 0 && !section.failed; count--)
        read_formats(file, &section, weft_cursor_string(&section));
}

void weft_perf_read_build_ids(WeftPerfFile *file, WeftCursor section)
{
    while (weft_cursor_left(&section) > 0) {
        weft_cursor_u32(&section);
        uint16_t misc = weft_cursor_u16(&section);
        WeftCursor body =
            weft_cursor_part(&section, weft_cursor_u16(&section) - WEFT_PERF_HEADER_SIZE);
        weft_cursor_u32(&body); /* the pid of a guest */
        const uint8_t *id = weft_cursor_take(&body, BUILD_ID_FIELD_BYTES);
        const char *path = weft_cursor_string(&body);
        if (body.failed)
            return;
        bool has_size = misc & MISC_HAS_BUILD_ID_SIZE;
        size_t size = has_size ? MIN(id[BUILD_ID_BYTES], BUILD_ID_BYTES) : BUILD_ID_BYTES;
        /* Older files pad a short id with zeros. */
        while (!has_size && size > 0 && weft_load_u32(id + size - 4) == 0)
            size -= 4;
        g_hash_table_insert(file->build_ids, g_strdup(path), g_bytes_new(id, size));
    }
}

static void read_command(WeftPerfFile *file, WeftCursor section)
{
    GString *command = g_string_new(NULL);
    for (uint32_t count = weft_cursor_u32(&section); count > 0 && !section.failed; count--) {
        g_autofree char *word = take_text(&section);
        g_string_append_printf(command, "%s%s", command->len ? " " : "", word);
    }
    g_free(file->texts[WEFT_PERF_COMMAND]);
    file->texts[WEFT_PERF_COMMAND] = g_string_free(command, FALSE);
}

static void read_event_names(WeftPerfFile *file, WeftCursor section)
{
    uint32_t count = weft_cursor_u32(&section);
    uint32_t settings_size = weft_cursor_u32(&section);
    for (uint32_t i = 0; i < MIN(count, file->attributes->len) && !section.failed; i++) {
        WeftPerfAttribute *attribute = file->attributes->pdata[i];
        weft_cursor_skip(&section, settings_size);
        uint64_t id_count = weft_cursor_u32(&section);
        g_free(attribute->name);
        attribute->name = take_text(&section);
        weft_cursor_skip(&section, id_count * sizeof(uint64_t));
    }
}

void weft_perf_read_feature(WeftPerfFile *file, uint64_t feature, WeftCursor section)
{
    for (size_t i = 0; i < G_N_ELEMENTS(text_features); i++)
        if (feature == text_features[i] && !file->texts[i] && !section.failed)
            file->texts[i] = take_text(&section);
    switch (feature) {
    case FEATURE_TRACING_DATA:
        weft_perf_read_tracing_data(file, section);
        break;
    case FEATURE_BUILD_IDS:
        weft_perf_read_build_ids(file, section);
        break;
    case FEATURE_CPU_COUNT:
        weft_cursor_u32(&section); /* those that could be plugged in */
        file->cpu_count = weft_cursor_u32(&section);
        break;
    case FEATURE_COMMAND:
        read_command(file, section);
        break;
    case FEATURE_EVENT_NAMES:
        read_event_names(file, section);
        break;
    case FEATURE_FOLDER:
        file->is_folder = true;
        break;
    default:
        break;
    }
}
