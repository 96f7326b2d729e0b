/* Version 7 has sections in any order, which a chain of option sections points to. */
#include "analysis/import/dat/parts.h"

#include "format/page.h"

/* Bytes, unpacked. The largest section is the kernel's symbols, with up to 30 MiB. */
#define MAX_SECTION_SIZE (256 << 20)
/* trace-cmd writes one option section, and one more for each instance. */
#define MAX_OPTION_SECTIONS 1024

typedef struct {
    uint16_t id;
    bool is_packed;
    uint64_t start; /* of its contents */
    uint64_t size;
} Section;

typedef struct {
    WeftDat *dat;
    uint64_t offsets[WEFT_DAT_COMMANDS + 1]; /* of the sections, by the id of their option */
    GPtrArray *buffers;                      /* GBytes: the options that describe them */
    uint64_t last_buffer_offset;
    bool is_chain_broken;
} Reader;

static bool find_section(const WeftDat *dat, uint64_t offset, Section *section)
{
    const uint16_t packed_flag = 1;
    WeftCursor file = weft_cursor(dat->input->data, dat->input->size);
    weft_cursor_seek(&file, offset);
    section->id = weft_cursor_u16(&file);
    section->is_packed = weft_cursor_u16(&file) & packed_flag && dat->codec != WEFT_CODEC_NONE;
    weft_cursor_u32(&file); /* its description */
    section->size = weft_cursor_u64(&file);
    section->start = file.offset;
    return !file.failed;
}

static GBytes *read_section(const WeftDat *dat, uint64_t offset, uint16_t id)
{
    Section section;
    if (!find_section(dat, offset, &section) || section.id != id)
        return NULL;
    WeftCursor file = weft_cursor(dat->input->data, dat->input->size);
    weft_cursor_seek(&file, section.start);
    if (!section.is_packed) {
        const uint8_t *contents = weft_cursor_take(&file, section.size);
        return contents ? g_bytes_new_static(contents, section.size) : NULL;
    }

    WeftBlock block = {0};
    block.packed_size = weft_cursor_u32(&file);
    block.size = weft_cursor_u32(&file);
    block.packed = weft_cursor_take(&file, block.packed_size);
    if (!block.packed || block.size > MAX_SECTION_SIZE)
        return NULL;
    ZSTD_DCtx *zstd = NULL;
    g_autofree uint8_t *bytes = g_malloc((size_t)block.size + 1);
    const bool is_whole = weft_block_unpack(&zstd, dat->codec, &block, bytes);
    ZSTD_freeDCtx(zstd);
    return is_whole ? g_bytes_new_take(g_steal_pointer(&bytes), block.size) : NULL;
}

static WeftCursor cursor_of(GBytes *bytes)
{
    WeftCursor cursor = weft_cursor(bytes ? g_bytes_get_data(bytes, NULL) : NULL,
                                    bytes ? g_bytes_get_size(bytes) : 0);
    cursor.failed = !bytes;
    return cursor;
}

/* Returns the offset of the next option section, or 0. */
static uint64_t read_options(Reader *reader, uint64_t offset)
{
    g_autoptr(GBytes) bytes = read_section(reader->dat, offset, WEFT_DAT_DONE);
    WeftCursor options = cursor_of(bytes);
    while (true) {
        uint16_t id = weft_cursor_u16(&options);
        WeftCursor option = weft_cursor_part(&options, weft_cursor_u32(&options));
        reader->is_chain_broken = option.failed;
        if (option.failed || id == WEFT_DAT_DONE)
            return weft_cursor_u64(&option);
        if (id == WEFT_DAT_BUFFER && reader->buffers->len < WEFT_DAT_MAX_STREAMS)
            g_ptr_array_add(reader->buffers, g_bytes_new(option.data, option.size));
        else if (id == WEFT_DAT_BUFFER_TEXT)
            reader->dat->is_latency_text = true;
        else if (id >= WEFT_DAT_HEADERS && id <= WEFT_DAT_COMMANDS)
            reader->offsets[id] = weft_cursor_u64(&option);
        else
            weft_dat_read_option(reader->dat, id, option);
    }
}

static GBytes *read_kallsyms(const WeftDat *dat)
{
    return read_section(dat, dat->kallsyms_offset, WEFT_DAT_KALLSYMS);
}

static bool read_parts(Reader *reader, GError **error)
{
    static const struct {
        WeftDatOption id;
        const char *name;
        void (*read)(WeftDat *dat, WeftCursor *cursor);
    } parts[] = {
        {WEFT_DAT_HEADERS, "page header", weft_dat_read_headers},
        {WEFT_DAT_FTRACE_FORMATS, "event formats", weft_dat_read_ftrace_formats},
        {WEFT_DAT_EVENT_FORMATS, "event formats", weft_dat_read_event_formats},
        {WEFT_DAT_COMMANDS, "task names", weft_dat_read_commands},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        uint64_t offset = reader->offsets[parts[i].id];
        if (offset == 0)
            continue;
        g_autoptr(GBytes) bytes = read_section(reader->dat, offset, (uint16_t)parts[i].id);
        WeftCursor cursor = cursor_of(bytes);
        parts[i].read(reader->dat, &cursor);
        if (cursor.failed)
            return weft_dat_fail(reader->dat, parts[i].name, offset, error);
    }
    reader->dat->read_kallsyms = read_kallsyms;
    reader->dat->kallsyms_offset = reader->offsets[WEFT_DAT_KALLSYMS];
    return true;
}

static bool read_buffer(Reader *reader, WeftCursor option)
{
    WeftDat *dat = reader->dat;
    uint64_t section_offset = weft_cursor_u64(&option);
    weft_cursor_string(&option); /* the instance's name */
    const char *clock = weft_cursor_string(&option);
    Section section;
    if (!find_section(dat, section_offset, &section) || section.id != WEFT_DAT_BUFFER)
        return false;
    reader->last_buffer_offset = MAX(reader->last_buffer_offset, section_offset);

    WeftPageStream stream = {
        .buffer = dat->buffer_count++,
        .page_size = weft_cursor_u32(&option),
        .codec = section.is_packed ? dat->codec : WEFT_CODEC_NONE,
    };
    for (uint32_t left = weft_cursor_u32(&option); left > 0 && !option.failed; left--) {
        stream.cpu = weft_cursor_u32(&option);
        uint64_t offset = weft_cursor_u64(&option);
        uint64_t size = weft_cursor_u64(&option);
        if (size == 0)
            continue;
        if (!weft_dat_add_stream(dat, &stream, offset, size))
            return false;
        weft_dat_note_clock(dat, clock, strlen(clock));
    }
    return !option.failed;
}

/* One CPU's plain pages end where the time steps back. */
static uint64_t measure_plain_run(const WeftDat *dat, uint64_t offset, uint64_t end)
{
    WeftCursor file = weft_cursor(dat->input->data, dat->input->size);
    weft_cursor_seek(&file, offset);
    for (uint64_t last_time = 0; file.offset < end;) {
        uint64_t size = file.offset - offset;
        const uint8_t *page = weft_cursor_take(&file, dat->page_size);
        if (!page)
            return end - offset;
        if (weft_load_u64(page) < last_time)
            return size;
        last_time = weft_load_u64(page);
    }
    return file.offset - offset;
}

/* A buffer's table of CPUs comes after its data, so a cut file lacks it. But the CPUs' data lie in
 * order, each from a page boundary on. */
static void salvage_buffer(WeftDat *dat, const Section *section)
{
    WeftPageStream stream = {
        .buffer = dat->buffer_count++,
        .page_size = dat->page_size,
        .codec = section->is_packed ? dat->codec : WEFT_CODEC_NONE,
    };
    uint64_t end = section->start + MIN(section->size, UINT64_MAX / 2);
    uint64_t offset = section->start;
    for (; offset > 0 && stream.cpu < dat->cpu_count; stream.cpu++) {
        offset = (offset + dat->page_size - 1) / dat->page_size * dat->page_size;
        if (offset >= end)
            break;
        uint64_t size = section->is_packed ? 0 : measure_plain_run(dat, offset, end);
        offset = weft_dat_add_stream(dat, &stream, offset, size);
        dat->has_guessed_cpus = true;
    }
}

static void salvage_buffers(const Reader *reader, uint64_t offset)
{
    Section section;
    while (find_section(reader->dat, offset, &section)) {
        if (section.id == WEFT_DAT_BUFFER && offset > reader->last_buffer_offset)
            salvage_buffer(reader->dat, &section);
        offset = section.start + MIN(section.size, reader->dat->input->size);
    }
}

static bool read_codec(WeftDat *dat, WeftCursor *file, GError **error)
{
    const char *name = weft_cursor_string(file);
    weft_cursor_string(file); /* its version */
    if (file->failed)
        return weft_dat_fail(dat, "header", file->offset, error);
    if (g_str_equal(name, "zstd")) {
        dat->codec = WEFT_CODEC_ZSTD;
    } else if (g_str_equal(name, "zlib")) {
        dat->codec = WEFT_CODEC_ZLIB;
    } else if (!g_str_equal(name, "none")) {
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_UNSUPPORTED,
                    "%s is compressed with neither zstd nor zlib. Convert it with "
                    "`trace-cmd convert --compression none -i FILE -o plain.dat`.",
                    dat->input->name);
        return false;
    }
    return true;
}

bool weft_dat_read_version_7(WeftDat *dat, WeftCursor *file, GError **error)
{
    if (!read_codec(dat, file, error))
        return false;
    g_autoptr(GPtrArray) buffers = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    Reader reader = {.dat = dat, .buffers = buffers};
    uint64_t first = weft_cursor_u64(file);
    uint64_t next = first;
    for (int count = 0; next > 0 && count < MAX_OPTION_SECTIONS; count++) {
        uint64_t offset = next;
        next = read_options(&reader, offset);
        if (next > 0 && next <= offset)
            return weft_dat_fail(dat, "options", offset, error);
    }
    if (reader.offsets[WEFT_DAT_HEADERS] == 0)
        return weft_dat_fail(dat, "options", first ? first : file->offset, error);
    if (!read_parts(&reader, error))
        return false;

    for (guint i = 0; i < buffers->len; i++)
        dat->is_cut |= !read_buffer(&reader, cursor_of(buffers->pdata[i]));
    /* A writer that was killed leaves the chain ending before the first buffer. */
    if (reader.is_chain_broken || (buffers->len == 0 && !dat->is_latency_text)) {
        salvage_buffers(&reader, file->offset);
        dat->is_cut |= reader.is_chain_broken || dat->has_guessed_cpus;
    }
    return true;
}
