#include "analysis/import/dat/parts.h"

#include "analysis/import/text/scan.h"
#include "format/page.h"

#include <inttypes.h>

/* Bytes. Plain pages are cut into blocks of this size, by which progress is counted. */
#define PLAIN_BLOCK_SIZE (1 << 20)

bool weft_dat_fail(const WeftDat *dat, const char *part, uint64_t offset, GError **error)
{
    g_set_error(error, WEFT_ERROR, WEFT_ERROR_DAMAGED,
                "%s is cut short or damaged at byte %" PRIu64 ", in its %s. Copy it again, or "
                "record again.",
                dat->input->name, MIN(offset, dat->input->size), part);
    return false;
}

static WeftScan take_text(WeftCursor *cursor)
{
    WeftCursor text = weft_cursor_part(cursor, weft_cursor_u64(cursor));
    return weft_scan(text.data, text.size);
}

static void expect(WeftCursor *cursor, const char *label)
{
    cursor->failed |= !weft_cursor_accept(cursor, label, strlen(label) + 1);
}

void weft_dat_read_headers(WeftDat *dat, WeftCursor *cursor)
{
    expect(cursor, "header_page");
    WeftScan page = take_text(cursor);
    expect(cursor, "header_event");
    take_text(cursor);

    /* A 32-bit trace-cmd may have run on a 64-bit kernel. */
    int32_t size;
    if (weft_scan_past(&page, " commit;") && weft_scan_past(&page, "size:") &&
        weft_scan_id(&page, &size) && (size == 4 || size == 8))
        dat->long_size = (uint32_t)size;
    dat->pages = weft_page_set_create(dat->long_size);
}

static void read_formats(WeftDat *dat, WeftCursor *cursor, const char *system)
{
    const size_t max_system_name = 255;
    cursor->failed |= strlen(system) > max_system_name;
    for (uint32_t left = weft_cursor_u32(cursor); left > 0 && !cursor->failed; left--) {
        WeftScan text = take_text(cursor);
        dat->bad_format_count += !weft_tracepoints_add(dat->pages->tracepoints, system, text.next,
                                                       weft_scan_left(&text));
    }
}

void weft_dat_read_ftrace_formats(WeftDat *dat, WeftCursor *cursor)
{
    read_formats(dat, cursor, "ftrace");
}

void weft_dat_read_event_formats(WeftDat *dat, WeftCursor *cursor)
{
    for (uint32_t left = weft_cursor_u32(cursor); left > 0 && !cursor->failed; left--)
        read_formats(dat, cursor, weft_cursor_string(cursor));
}

void weft_dat_read_commands(WeftDat *dat, WeftCursor *cursor)
{
    WeftScan text = take_text(cursor);
    int32_t tid;
    for (WeftScan line; weft_scan_line(&text, &line);)
        if (weft_scan_id(&line, &tid) && weft_scan_literal(&line, " "))
            weft_machine_suggest_name(dat->input->machine, tid, weft_scan_rest(&line));
}

static void read_processes(WeftDat *dat, WeftScan text)
{
    int32_t tid;
    int32_t pid;
    for (WeftScan line; weft_scan_line(&text, &line);)
        if (weft_scan_id(&line, &tid) && weft_scan_blanks(&line) && weft_scan_id(&line, &pid))
            weft_machine_suggest_process(dat->input->machine, tid, pid);
}

/* `Linux host 6.1.0 x86_64` */
static void read_uname(WeftDat *dat, const char *text)
{
    static const char *const keys[] = {NULL, "host", "kernel", "architecture"};
    g_auto(GStrv) words = g_strsplit(text, " ", G_N_ELEMENTS(keys));
    if (g_strv_length(words) != G_N_ELEMENTS(keys))
        return;
    for (size_t i = 1; i < G_N_ELEMENTS(keys); i++)
        weft_machine_add(dat->input->machine,
                         &(WeftRecord){WEFT_RECORD_INFO, .info = {keys[i], words[i]}});
}

static void read_tsc_scale(WeftDat *dat, WeftCursor *option)
{
    uint32_t multiplier = weft_cursor_u32(option);
    uint32_t shift = weft_cursor_u32(option);
    if (!option->failed && shift <= 32) {
        dat->clock.multiplier = multiplier;
        dat->clock.shift = shift;
    }
}

void weft_dat_read_option(WeftDat *dat, uint16_t id, WeftCursor option)
{
    const uint64_t ns_per_us = 1000;
    if (id == WEFT_DAT_DATE || id == WEFT_DAT_OFFSET) {
        uint64_t offset = (uint64_t)g_ascii_strtoll(weft_cursor_string(&option), NULL, 0);
        dat->clock.offset += id == WEFT_DAT_DATE ? offset * ns_per_us : offset;
    } else if (id == WEFT_DAT_TSC_TO_NS) {
        read_tsc_scale(dat, &option);
    } else if (id == WEFT_DAT_UNAME) {
        read_uname(dat, weft_cursor_string(&option));
    } else if (id == WEFT_DAT_CPU_COUNT && option.size == sizeof(uint32_t)) {
        dat->cpu_count = weft_cursor_u32(&option);
    } else if (id == WEFT_DAT_CPU_COUNT) {
        /* gpuvis's trace-cmd used this id for tracefs's saved_tgids. */
        read_processes(dat, weft_scan(option.data, option.size));
    }
}

void weft_dat_note_clock(WeftDat *dat, const char *text, size_t size)
{
    const size_t max_clock_name = 32;
    WeftScan scan = weft_scan(text, size);
    weft_scan_past(&scan, "[");
    g_autofree char *name = g_strndup(scan.next, MIN(weft_scan_left(&scan), max_clock_name));
    name[strcspn(name, "] \n")] = '\0';
    if (!dat->clock_name)
        dat->clock_name = g_steal_pointer(&name);
    else
        dat->has_mixed_clocks |= !g_str_equal(name, dat->clock_name);
}

static void add_plain_blocks(WeftPageStream *stream, WeftCursor *data, uint64_t size)
{
    uint32_t step = MAX(PLAIN_BLOCK_SIZE / stream->page_size, 1) * stream->page_size;
    size_t left = weft_cursor_left(data);
    stream->ends_in_gap |= size > left;
    for (size = size > left ? left - left % stream->page_size : size; size > 0;) {
        uint32_t block_size = (uint32_t)MIN(size, step);
        WeftBlock block = {weft_cursor_take(data, block_size), block_size, block_size, false};
        g_array_append_val(stream->blocks, block);
        size -= block_size;
    }
}

static void add_packed_blocks(WeftPageStream *stream, WeftCursor *data)
{
    for (uint32_t left = weft_cursor_u32(data); left > 0 && !data->failed; left--) {
        WeftBlock block = {0};
        block.packed_size = weft_cursor_u32(data);
        block.size = weft_cursor_u32(data);
        data->failed |= block.packed_size == 0 || block.size > WEFT_MAX_BLOCK_SIZE;
        block.packed = weft_cursor_take(data, block.packed_size);
        if (block.packed)
            g_array_append_val(stream->blocks, block);
    }
    stream->ends_in_gap |= data->failed;
}

uint64_t weft_dat_add_stream(WeftDat *dat, const WeftPageStream *stream, uint64_t offset,
                             uint64_t size)
{
    if (stream->cpu >= WEFT_MAX_CPUS || stream->page_size < WEFT_MIN_PAGE_SIZE ||
        stream->page_size > WEFT_MAX_PAGE_SIZE || dat->claimed_size > dat->input->size ||
        dat->pages->streams->len >= WEFT_DAT_MAX_STREAMS)
        return 0;
    WeftPageStream *added = weft_page_set_add_stream(dat->pages, stream);
    WeftCursor data = weft_cursor(dat->input->data, dat->input->size);
    bool is_inside = weft_cursor_seek(&data, offset);
    if (stream->codec == WEFT_CODEC_NONE)
        add_plain_blocks(added, &data, size);
    else
        add_packed_blocks(added, &data);
    dat->claimed_size += is_inside ? data.offset - offset : 0;
    dat->is_cut |= added->ends_in_gap;
    return added->ends_in_gap ? dat->input->size : data.offset;
}
