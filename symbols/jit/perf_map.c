/* Reads a perf map, and the two further kinds of line that Weft's JVM agent writes. */
#include "symbols/jit/readers.h"

#include <string.h>
#include <unistd.h>

/* Steps over `mark` and the hexadecimal number after it, if they come next. */
static bool take_number(char **text, char mark, uint64_t *number)
{
    if (**text != mark || !g_ascii_isxdigit((*text)[1]))
        return false;
    *number = g_ascii_strtoull(*text + 1, text, 16);
    return true;
}

static const WeftJitFunction *take_method(const WeftJitFile *file, char **text, char mark)
{
    uint64_t number;
    return take_number(text, mark, &number) && number < file->methods->len
               ? file->methods->pdata[number]
               : NULL;
}

/* `=NUMBER NAME<tab>FILE`, where the numbers count up from 0. */
static void declare_method(WeftJitFile *file, WeftJitTable *table, char *line)
{
    uint64_t number;
    if (!take_number(&line, '=', &number) || number != file->methods->len || *line++ != ' ')
        return;
    const char *name = strsep(&line, "\t");
    const WeftJitFunction function = {
        .name = weft_jit_name_java(name, table->strings),
        .module = WEFT_JIT_MODULE,
        .file = g_string_chunk_insert_const(table->strings, line ? line : ""),
        .is_method = true,
    };
    g_ptr_array_add(file->methods, (gpointer)weft_jit_table_intern(table, function));
}

/* `@METHOD`, perhaps `@BASE`, and for each stretch `;END` with `,METHOD:LINE` for each frame. */
static bool add_method(const WeftJitFile *file, WeftJitTable *table, WeftJitCode *code, char *text)
{
    code->function = take_method(file, &text, '@');
    if (!code->function)
        return false;
    take_number(&text, '@', &code->base);
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(WeftJitRow));
    for (uint64_t end, line; take_number(&text, ';', &end);) {
        for (const WeftJitFunction *function;
             (function = take_method(file, &text, ',')) && take_number(&text, ':', &line);)
            g_array_append_val(rows, ((WeftJitRow){(uint32_t)end, (uint32_t)line, function}));
    }
    code->row_count = rows->len;
    weft_jit_table_add(table, code, (const WeftJitRow *)(void *)rows->data);
    return true;
}

/* `START SIZE LABEL`, the numbers in hex with or without 0x. */
static void add_code(const WeftJitFile *file, WeftJitTable *table, const char *line)
{
    char *size_text;
    char *label;
    const uint64_t start = g_ascii_strtoull(line, &size_text, 16);
    const uint64_t end = start + g_ascii_strtoull(size_text, &label, 16);
    if (end <= start || !g_ascii_isspace(*label) || !*g_strstrip(label))
        return;
    WeftJitCode code = {.span = {start, end}, .base = start};
    if (add_method(file, table, &code, label))
        return;
    code.function = weft_jit_table_intern(table, weft_jit_name_parse(label, table->strings));
    weft_jit_table_add(table, &code, NULL);
}

static void add_lines(WeftJitFile *file, WeftJitTable *table, char *text, const char *end)
{
    for (char *newline; (newline = memchr(text, '\n', (size_t)(end - text))); text = newline + 1) {
        *newline = '\0';
        if (file->is_skipping)
            file->is_skipping = false;
        else if (*text == '=')
            declare_method(file, table, text);
        else
            add_code(file, table, text);
    }
}

void weft_perf_map_read(WeftJitFile *file, WeftJitTable *table)
{
    g_autofree char *buffer = g_malloc(WEFT_JIT_MAX_ITEM_BYTES);
    for (ssize_t size;
         file->taken_bytes < WEFT_JIT_MAX_FILE_BYTES &&
         (size = pread(file->fd, buffer, WEFT_JIT_MAX_ITEM_BYTES, file->position)) > 0;) {
        const char *last = memrchr(buffer, '\n', (size_t)size);
        if (!last && size < WEFT_JIT_MAX_ITEM_BYTES)
            return;
        file->position += last ? last + 1 - buffer : size;
        file->taken_bytes = (size_t)file->position;
        if (last)
            add_lines(file, table, buffer, last + 1);
        else
            file->is_skipping = true;
    }
}
