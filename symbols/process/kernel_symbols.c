#include "symbols/process/kernel_symbols.h"

#include <errno.h>
#include <unistd.h>

/* kallsyms gives no sizes, so a function ends at the next symbol or after this many bytes. Code
 * that the kernel generates would otherwise take the name of whatever lies far below it. */
#define MAX_FUNCTION_BYTES (128 << 10)
/* Far more than a line. The kernel gives a page at a time anyway. */
#define READ_BYTES (64 << 10)

/* Symbols that mark a boundary and are no function. */
static const char *const marker_suffixes[] = {"_text_start", "_text_end"};
static const char *const markers[] = {"_text",      "_stext",     "_etext",
                                      "_sinittext", "_einittext", NULL};

static bool is_marker(const char *name)
{
    if (*name != '_' || !strstr(name, "text"))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(marker_suffixes); i++)
        if (g_str_has_suffix(name, marker_suffixes[i]))
            return true;
    return g_strv_contains(markers, name);
}

/* A line is `ffffffff81000000 T name`, with a tab and `[module]` after it for a module's symbol. */
static void add_line(WeftKernelSymbols *kernel, const char *line)
{
    const char *type = strchr(line, ' ');
    if (!type || !type[1] || !strchr("tTwW", type[1]) || type[2] != ' ')
        return;
    const char *name = type + 3;
    /* The padding before each function has a symbol too, and never runs. */
    if (g_str_has_prefix(name, "__pfx_"))
        return;
    uint64_t address = 0;
    for (const char *digit = line; digit < type; digit++)
        address = address << 4 | (uint64_t)((*digit & 0xf) + (*digit > '9' ? 9 : 0));
    if (address == 0)
        return;
    /* The owner follows the name as a second string. */
    char *copy = g_string_chunk_insert_len(kernel->names, name, (gssize)strlen(name) + 1);
    *strchrnul(copy, '\t') = '\0';
    name = copy;
    WeftSymbol symbol = {{address, address}, name, is_marker(name)};
    g_array_append_val(kernel->symbols, symbol);
    if (!symbol.rank)
        return;
    if (g_str_equal(name, "_text") || (!kernel->base && g_str_equal(name, "_stext")))
        kernel->base = address;
    if (g_str_equal(name, "_stext"))
        kernel->head_size = address - kernel->base;
    if (g_str_equal(name, "_etext"))
        kernel->end = address;
}

static void add_lines(WeftKernelSymbols *kernel, int fd)
{
    g_autofree char *text = g_malloc(READ_BYTES + 1);
    size_t size = 0;
    for (ssize_t count;
         (count = TEMP_FAILURE_RETRY(read(fd, text + size, READ_BYTES - size))) > 0;) {
        char *line = text;
        const char *text_end = text + size + count;
        for (char *end; (end = memchr(line, '\n', (size_t)(text_end - line))); line = end + 1) {
            *end = '\0';
            add_line(kernel, line);
        }
        size = (size_t)(text_end - line);
        memmove(text, line, size);
    }
    text[size] = '\0';
    add_line(kernel, text);
}

WeftKernelSymbols *weft_kernel_symbols_create(void)
{
    WeftKernelSymbols *kernel = g_atomic_rc_box_new0(WeftKernelSymbols);
    kernel->names = g_string_chunk_new(READ_BYTES);
    kernel->symbols = g_array_new(FALSE, FALSE, sizeof(WeftSymbol));
    g_mutex_init(&kernel->rest_lock);
    kernel->rest_fd = -1;
    return kernel;
}

WeftKernelSymbols *weft_kernel_symbols_read(int fd)
{
    WeftKernelSymbols *kernel = weft_kernel_symbols_create();
    add_lines(kernel, fd);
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

const WeftSymbol *weft_kernel_symbols_find(WeftKernelSymbols *symbols, uint64_t address)
{
    const WeftSymbol *symbol = weft_address_ranges_find(symbols->symbols, address);
    if (symbol || (address >= symbols->base && address < symbols->end))
        return symbol;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&symbols->rest_lock);
    if (symbols->rest_fd >= 0) {
        symbols->rest = weft_kernel_symbols_read(symbols->rest_fd);
        close(g_steal_fd(&symbols->rest_fd));
    }
    return symbols->rest ? weft_address_ranges_find(symbols->rest->symbols, address) : NULL;
}

const char *weft_kernel_symbol_owner(const WeftSymbol *symbol)
{
    return symbol->name + strlen(symbol->name) + 1;
}

void weft_kernel_symbols_move(WeftKernelSymbols *symbols, uint64_t base)
{
    uint64_t distance = base - symbols->base;
    if (distance == 0)
        return;
    guint kept = 0;
    WeftSymbol *all = (WeftSymbol *)symbols->symbols->data;
    for (guint i = 0; i < symbols->symbols->len; i++) {
        WeftAddressRange span = all[i].span;
        if (span.start >= symbols->base && span.start < symbols->end)
            all[kept++] =
                (WeftSymbol){{span.start + distance, span.end + distance}, all[i].name, 0};
    }
    g_array_set_size(symbols->symbols, kept);
    symbols->base += distance;
    symbols->end += distance;
}

WeftKernelSymbols *weft_kernel_symbols_share(WeftKernelSymbols *symbols)
{
    return symbols ? g_atomic_rc_box_acquire(symbols) : NULL;
}

static void clear_symbols(void *data)
{
    WeftKernelSymbols *symbols = data;
    if (symbols->rest_fd >= 0)
        close(symbols->rest_fd);
    weft_kernel_symbols_destroy(symbols->rest);
    g_mutex_clear(&symbols->rest_lock);
    g_array_unref(symbols->symbols);
    g_clear_pointer(&symbols->cached_names, g_variant_unref);
    g_string_chunk_free(symbols->names);
}

void weft_kernel_symbols_destroy(WeftKernelSymbols *symbols)
{
    if (symbols)
        g_atomic_rc_box_release_full(symbols, clear_symbols);
}
