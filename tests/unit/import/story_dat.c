/* A story as a trace.dat, laid out as trace-cmd does it. */
#include "tests/unit/import/story.h"

#include "analysis/import/dat/parts.h"
#include "format/page_builder.h"

#include <zlib.h>
#include <zstd.h>

typedef struct {
    const Story *story;
    const StoryKernel *kernel;
    const StoryDat *form;
    GByteArray *out;
    size_t link; /* version 7: where the next option section's offset goes */
} Writer;

/* Returns where the number is, so that it can be set later. */
static size_t put(GByteArray *out, uint64_t value, size_t size)
{
    g_byte_array_set_size(out, out->len + (guint)size);
    weft_store(out->data + out->len - size, value, size);
    return out->len - size;
}

static void put_string(GByteArray *out, const char *text)
{
    g_byte_array_append(out, (const uint8_t *)text, (guint)strlen(text) + 1);
}

static void put_text(GByteArray *out, const char *text, size_t length_size)
{
    put(out, strlen(text), length_size);
    g_byte_array_append(out, (const uint8_t *)text, (guint)strlen(text));
}

static void put_option(GByteArray *out, uint16_t id, const void *data, uint32_t size)
{
    put(out, id, 2);
    put(out, size, 4);
    g_byte_array_append(out, data, size);
}

static void put_packed(const Writer *writer, const uint8_t *data, size_t size)
{
    uLongf packed_size = 2 * size + 128;
    g_autofree uint8_t *packed = g_malloc(packed_size);
    if (writer->form->codec == WEFT_CODEC_ZLIB)
        g_assert_cmpint(compress2(packed, &packed_size, data, size, 1), ==, Z_OK);
    else
        packed_size = ZSTD_compress(packed, packed_size, data, size, 1);
    put(writer->out, packed_size, 4);
    put(writer->out, size, 4);
    g_byte_array_append(writer->out, packed, (guint)packed_size);
}

static void put_part(const Writer *writer, WeftDatOption id, GByteArray *out)
{
    if (id == WEFT_DAT_HEADERS) {
        g_autofree char *header =
            weft_page_header_text(writer->kernel->page_size, writer->kernel->long_size);
        put_string(out, "header_page");
        put_text(out, header, 8);
        put_string(out, "header_event");
        put_text(out, weft_page_entry_text(), 8);
    } else if (id == WEFT_DAT_EVENT_FORMATS) {
        g_autoptr(GPtrArray) formats = story_formats(writer->kernel);
        put(out, 1, 4);
        put_string(out, "sched");
        put(out, formats->len, 4);
        for (guint i = 0; i < formats->len; i++)
            put_text(out, formats->pdata[i], 8);
    } else if (id == WEFT_DAT_KALLSYMS) {
        g_autofree char *symbols =
            g_strdup_printf("c0001000 T %s\nc0002000 t %s\t[module]\nc0003000 T %s\nc0004000 T z\n",
                            story_functions[0], story_functions[1], story_functions[2]);
        put_text(out, symbols, 4);
    } else if (id == WEFT_DAT_COMMANDS) {
        put_text(out, "99 saved name\n", 8);
    } else if (id == WEFT_DAT_FTRACE_FORMATS) {
        put(out, 0, 4);
    } else {
        put_text(out, "0xc0005000 : \"trace_printk\"\n", 4);
    }
}

static uint32_t kinds_of(const Writer *writer, size_t buffer)
{
    const uint32_t *kinds = writer->form->buffer_kinds;
    return buffer == 0 && !kinds[0] && !kinds[1] ? STORY_ALL_KINDS : kinds[buffer];
}

/* Appends each CPU's offset and size to `table`, after its number in version 7. */
static void put_cpus(const Writer *writer, size_t buffer, GByteArray *table)
{
    GByteArray *out = writer->out;
    guint chunk_size = 2 * writer->kernel->page_size;
    for (uint32_t cpu = 0; cpu < writer->story->cpu_count; cpu++) {
        g_autoptr(GByteArray) pages =
            story_pages(writer->story, writer->kernel, cpu, 0, INT64_MAX, kinds_of(writer, buffer));
        guint start = out->len + -out->len % writer->kernel->page_size;
        g_autofree uint8_t *padding = g_malloc0(start - out->len + 1);
        g_byte_array_append(out, padding, start - out->len);
        if (writer->form->codec == WEFT_CODEC_NONE) {
            g_byte_array_append(out, pages->data, pages->len);
        } else if (pages->len > 0) {
            put(out, (pages->len + chunk_size - 1) / chunk_size, 4);
            for (guint offset = 0; offset < pages->len; offset += chunk_size)
                put_packed(writer, pages->data + offset, MIN(chunk_size, pages->len - offset));
        }
        if (writer->form->version == 7)
            put(table, cpu, 4);
        put(table, start, 8);
        put(table, out->len - start, 8);
    }
}

static void put_version_6(Writer *writer)
{
    const StoryDat *form = writer->form;
    GByteArray *out = writer->out;
    for (WeftDatOption id = WEFT_DAT_HEADERS; id <= WEFT_DAT_COMMANDS; id++)
        put_part(writer, id, out);
    put(out, writer->story->cpu_count, 4);

    size_t links[G_N_ELEMENTS(form->buffer_kinds)] = {0};
    if (form->option_id || form->clock || kinds_of(writer, 1)) {
        put_string(out, "options  ");
        for (size_t buffer = 1; buffer < G_N_ELEMENTS(links) && kinds_of(writer, buffer);
             buffer++) {
            put_option(out, WEFT_DAT_BUFFER, "\0\0\0\0\0\0\0\0name", 13);
            links[buffer] = out->len - 13;
        }
        if (form->clock)
            put_option(out, WEFT_DAT_TRACE_CLOCK, "", 0);
        if (form->option_id)
            put_option(out, form->option_id, form->option, form->option_size);
        put(out, WEFT_DAT_DONE, 2);
    }
    for (size_t buffer = 0; buffer < G_N_ELEMENTS(links) && (buffer == 0 || links[buffer]);
         buffer++) {
        if (buffer > 0)
            weft_store(out->data + links[buffer], out->len, 8);
        put_string(out, "flyrecord");
        guint place = out->len;
        g_byte_array_set_size(out, place + 16 * writer->story->cpu_count);
        g_autofree char *clocks = g_strconcat("local [", form->clock, "] mono\n", NULL);
        if (form->clock)
            put_text(out, clocks, 8);
        g_autoptr(GByteArray) table = g_byte_array_new();
        put_cpus(writer, buffer, table);
        memcpy(out->data + place, table->data, table->len);
    }
}

static size_t start_section(const Writer *writer, uint16_t id)
{
    size_t offset = put(writer->out, id, 2);
    put(writer->out, id != WEFT_DAT_DONE && writer->form->codec != WEFT_CODEC_NONE, 2);
    put(writer->out, 0, 4);
    put(writer->out, 0, 8);
    return offset;
}

static void end_section(const Writer *writer, size_t offset)
{
    weft_store(writer->out->data + offset + 8, writer->out->len - offset - 16, 8);
}

static void put_options(Writer *writer, GByteArray *options)
{
    size_t offset = start_section(writer, WEFT_DAT_DONE);
    weft_store(writer->out->data + writer->link, offset, 8);
    put_option(options, WEFT_DAT_DONE, &(uint64_t){0}, 8);
    g_byte_array_append(writer->out, options->data, options->len);
    writer->link = writer->out->len - 8;
    end_section(writer, offset);
    g_byte_array_set_size(options, 0);
}

static void put_version_7(Writer *writer)
{
    static const char *const codecs[] = {"none", "zstd", "zlib"};
    const StoryDat *form = writer->form;
    put_string(writer->out, codecs[form->codec]);
    put_string(writer->out, "1");
    writer->link = put(writer->out, 0, 8);

    g_autoptr(GByteArray) options = g_byte_array_new();
    g_autoptr(GByteArray) part = g_byte_array_new();
    for (WeftDatOption id = WEFT_DAT_HEADERS; id <= WEFT_DAT_COMMANDS; id++) {
        uint64_t offset = start_section(writer, (uint16_t)id);
        put_part(writer, id, g_byte_array_set_size(part, 0));
        if (form->codec == WEFT_CODEC_NONE)
            g_byte_array_append(writer->out, part->data, part->len);
        else
            put_packed(writer, part->data, part->len);
        end_section(writer, offset);
        put_option(options, (uint16_t)id, &offset, 8);
    }
    put_option(options, WEFT_DAT_CPU_COUNT, &writer->story->cpu_count, 4);
    if (form->option_id)
        put_option(options, form->option_id, form->option, form->option_size);
    put_options(writer, options);

    for (size_t buffer = 0; buffer < G_N_ELEMENTS(form->buffer_kinds); buffer++) {
        if (!kinds_of(writer, buffer))
            continue;
        size_t offset = start_section(writer, WEFT_DAT_BUFFER);
        put(g_byte_array_set_size(part, 0), offset, 8);
        put_string(part, buffer == 0 ? "" : "name");
        put_string(part, form->clock ? form->clock : "local");
        put(part, writer->kernel->page_size, 4);
        put(part, writer->story->cpu_count, 4);
        put_cpus(writer, buffer, part);
        end_section(writer, offset);
        put_option(options, WEFT_DAT_BUFFER, part->data, part->len);
        put_options(writer, options);
    }
}

GBytes *story_as_dat(const Story *story, const StoryKernel *kernel, const StoryDat *form)
{
    Writer writer = {story, kernel, form, g_byte_array_new(), 0};
    put_string(writer.out, form->version == 6 ? "\x17\x08\x44tracing6" : "\x17\x08\x44tracing7");
    put(writer.out, 0, 1);
    put(writer.out, 4, 1); /* a 32-bit trace-cmd, whatever the kernel */
    put(writer.out, kernel->page_size, 4);
    (form->version == 6 ? put_version_6 : put_version_7)(&writer);
    return g_byte_array_free_to_bytes(writer.out);
}
