#include "capture/unwind/kernel_symbols.h"

#include <errno.h>
#include <unistd.h>

/* kallsyms gives no sizes, so a function ends at the next symbol or after this many bytes. Code
 * that the kernel generates would otherwise take the name of whatever lies far below it. */
#define MAX_FUNCTION_BYTES (128 << 10)
#define READ_BYTES (1 << 20)

/* Symbols that mark a boundary and are no function. */
static const char *const marker_suffixes[] = {"_text_start", "_text_end"};
static const char *const markers[] = {"_text",      "_stext",     "_etext",
                                      "_sinittext", "_einittext", NULL};

static char *read_all(int fd)
{
    GString *text = g_string_new(NULL);
    for (ssize_t count = 1; count > 0 || (count < 0 && errno == EINTR);) {
        size_t size = text->len;
        g_string_set_size(text, size + READ_BYTES);
        count = read(fd, text->str + size, READ_BYTES);
        g_string_set_size(text, size + (size_t)MAX(count, 0));
    }
    return g_string_free(text, FALSE);
}

static bool is_marker(const char *name)
{
    if (*name != '_')
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(marker_suffixes); i++)
        if (g_str_has_suffix(name, marker_suffixes[i]))
            return true;
    return g_strv_contains(markers, name);
}

/* A line is `ffffffff81000000 T name`, with a tab and `[module]` after it for a module's symbol. */
static void add_line(WeftKernelSymbols *kernel, char *line)
{
    uint64_t address = 0;
    for (int digit; (digit = g_ascii_xdigit_value(*line)) >= 0; line++)
        address = address << 4 | (unsigned)digit;
    if (address == 0 || line[0] != ' ' || !line[1] || !strchr("tTwW", line[1]) || line[2] != ' ')
        return;
    char *name = line + 3;
    *strchrnul(name, '\t') = '\0';
    /* The padding before each function has a symbol too, and never runs. */
    if (g_str_has_prefix(name, "__pfx_"))
        return;
    if (g_str_equal(name, "_text") || (!kernel->base && g_str_equal(name, "_stext")))
        kernel->base = address;
    if (g_str_equal(name, "_etext"))
        kernel->end = address;
    WeftSymbol symbol = {{address, address}, name, is_marker(name)};
    g_array_append_val(kernel->symbols, symbol);
}

WeftKernelSymbols *weft_kernel_symbols_read(int fd)
{
    WeftKernelSymbols *kernel = g_new0(WeftKernelSymbols, 1);
    kernel->text = read_all(fd);
    kernel->symbols = g_array_new(FALSE, FALSE, sizeof(WeftSymbol));
    for (char *rest = kernel->text; rest;)
        add_line(kernel, strsep(&rest, "\n"));
    if (kernel->symbols->len == 0) {
        weft_kernel_symbols_destroy(kernel);
        return NULL;
    }
    weft_symbols_index(kernel->symbols);
    WeftSymbol *all = (WeftSymbol *)kernel->symbols->data;
    for (guint i = 0; i < kernel->symbols->len; i++) {
        uint64_t next = i + 1 < kernel->symbols->len ? all[i + 1].span.start : UINT64_MAX;
        if (!all[i].rank)
            all[i].span.end += MIN(next - all[i].span.start, MAX_FUNCTION_BYTES);
    }
    return kernel;
}

void weft_kernel_symbols_move(WeftKernelSymbols *symbols, uint64_t base)
{
    uint64_t distance = base - symbols->base;
    if (distance == 0)
        return;
    guint kept = 0;
    WeftSymbol *all = (WeftSymbol *)symbols->symbols->data;
    for (guint i = 0; i < symbols->symbols->len; i++) {
        WeftSpan span = all[i].span;
        if (span.start >= symbols->base && span.start < symbols->end)
            all[kept++] =
                (WeftSymbol){{span.start + distance, span.end + distance}, all[i].name, 0};
    }
    g_array_set_size(symbols->symbols, kept);
    symbols->base += distance;
    symbols->end += distance;
}

void weft_kernel_symbols_destroy(WeftKernelSymbols *symbols)
{
    if (!symbols)
        return;
    g_array_unref(symbols->symbols);
    g_free(symbols->text);
    g_free(symbols);
}
