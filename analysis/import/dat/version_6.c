/* Version 6 has its parts one after another, and each instance's table of CPUs before its data. */
#include "analysis/import/dat/parts.h"

#define LABEL(text) text, sizeof(text)

typedef struct {
    WeftDat *dat;
    uint32_t cpu_count;
    bool has_clock;    /* each table of CPUs is followed by the clock's name */
    GArray *instances; /* uint64_t: where their tables are */
} Reader;

static void read_options(Reader *reader, WeftCursor *file)
{
    for (uint16_t id; (id = weft_cursor_u16(file)) != WEFT_DAT_DONE;) {
        WeftCursor option = weft_cursor_part(file, weft_cursor_u32(file));
        if (id == WEFT_DAT_BUFFER) {
            uint64_t offset = weft_cursor_u64(&option);
            g_array_append_val(reader->instances, offset);
        } else if (id == WEFT_DAT_TRACE_CLOCK) {
            reader->has_clock = true;
        } else {
            weft_dat_read_option(reader->dat, id, option);
        }
    }
}

static bool read_buffer(Reader *reader, WeftCursor *file)
{
    WeftDat *dat = reader->dat;
    if (!weft_cursor_accept(file, LABEL("flyrecord")))
        return false;
    WeftPageStream stream = {.buffer = dat->buffer_count++, .page_size = dat->page_size};
    bool has_data = false;
    for (; stream.cpu < reader->cpu_count; stream.cpu++) {
        uint64_t offset = weft_cursor_u64(file);
        uint64_t size = weft_cursor_u64(file);
        if (file->failed || (size > 0 && !weft_dat_add_stream(dat, &stream, offset, size)))
            return false;
        has_data |= size > 0;
    }
    WeftCursor clock = weft_cursor_part(file, weft_cursor_u64(file));
    if (reader->has_clock && has_data && memchr(clock.data, '[', MIN(clock.size, 256)))
        weft_dat_note_clock(dat, (const char *)clock.data, clock.size);
    return true;
}

static GBytes *read_kallsyms(const WeftDat *dat)
{
    return g_bytes_new_static(dat->input->data + dat->kallsyms_offset,
                              dat->input->size - dat->kallsyms_offset);
}

static bool read_preamble(WeftDat *dat, WeftCursor *file, GError **error)
{
    weft_dat_read_headers(dat, file);
    weft_dat_read_ftrace_formats(dat, file);
    weft_dat_read_event_formats(dat, file);
    if (file->failed)
        return weft_dat_fail(dat, "event formats", file->offset, error);

    dat->read_kallsyms = read_kallsyms;
    dat->kallsyms_offset = file->offset;
    weft_cursor_skip(file, weft_cursor_u32(file));
    weft_cursor_skip(file, weft_cursor_u32(file)); /* trace_printk's formats */
    weft_dat_read_commands(dat, file);
    dat->cpu_count = weft_cursor_u32(file);
    if (file->failed || dat->cpu_count > WEFT_MAX_CPUS)
        return weft_dat_fail(dat, "symbols, task names or number of CPUs", file->offset, error);
    return true;
}

bool weft_dat_read_version_6(WeftDat *dat, WeftCursor *file, GError **error)
{
    if (!read_preamble(dat, file, error))
        return false;
    g_autoptr(GArray) instances = g_array_new(false, false, sizeof(uint64_t));
    Reader reader = {dat, dat->cpu_count, .instances = instances};
    if (weft_cursor_accept(file, LABEL("options  ")))
        read_options(&reader, file);
    dat->is_latency_text = weft_cursor_accept(file, LABEL("latency  "));
    if (dat->is_latency_text)
        return true;
    if (!read_buffer(&reader, file) ||
        (uint64_t)instances->len * reader.cpu_count > WEFT_DAT_MAX_STREAMS)
        return weft_dat_fail(dat, "options or table of CPUs", file->offset, error);

    for (guint i = 0; i < instances->len; i++) {
        WeftCursor table = weft_cursor(file->data, file->size);
        weft_cursor_seek(&table, g_array_index(instances, uint64_t, i));
        dat->is_cut |= !read_buffer(&reader, &table);
    }
    return true;
}
