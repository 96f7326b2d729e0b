#include "analysis/import/dat/dat.h"

#include "analysis/import/dat/parts.h"
#include "analysis/import/machine/kernel_names.h"
#include "analysis/import/pages/page_load.h"
#include "format/page.h"

#include <event-parse.h>

static const char magic[] = "\x17\x08\x44tracing";

/* Few files need their symbols, so these are parsed when the first is asked for, which may be long
 * after the load. */
typedef struct {
    WeftKernelNames names;
    WeftInput input; /* only its bytes */
    WeftDat dat;     /* only the way to its symbols */
    GMutex lock;
    struct tep_handle *symbols;
} Namer;

bool weft_dat_recognise(const WeftInput *input)
{
    return memcmp(input->data, magic, MIN(input->size, strlen(magic))) == 0;
}

static struct tep_handle *parse_symbols(const WeftDat *dat)
{
    struct tep_handle *symbols = tep_alloc();
    g_assert(symbols);
    g_autoptr(GBytes) bytes = dat->read_kallsyms ? dat->read_kallsyms(dat) : NULL;
    WeftCursor part = bytes ? weft_cursor(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes))
                            : weft_cursor(NULL, 0);
    part = weft_cursor_part(&part, weft_cursor_u32(&part));
    g_autofree char *text = g_strndup((const char *)part.data, part.size);
    tep_parse_kallsyms(symbols, text);
    return symbols;
}

static const char *find_function(WeftKernelNames *names, uint64_t address)
{
    Namer *namer = (Namer *)names;
    g_mutex_lock(&namer->lock);
    if (!namer->symbols)
        namer->symbols = parse_symbols(&namer->dat);
    const char *name = tep_find_function(namer->symbols, address);
    g_mutex_unlock(&namer->lock);
    return name;
}

static WeftName name_function(uint64_t address, void *namer)
{
    const char *name = find_function(namer, address);
    return name ? (WeftName){name, (uint32_t)strlen(name)} : (WeftName){"", 0};
}

static void destroy_namer(WeftKernelNames *names)
{
    Namer *namer = (Namer *)names;
    g_clear_pointer(&namer->symbols, tep_free);
    g_mutex_clear(&namer->lock);
    g_bytes_unref(namer->input.bytes);
    g_free(namer);
}

static Namer *create_namer(const WeftDat *dat)
{
    Namer *namer = g_new(Namer, 1);
    *namer = (Namer){
        .names = {find_function, destroy_namer},
        .input = {dat->input->data, dat->input->size, .bytes = g_bytes_ref(dat->input->bytes)},
        .dat = {&namer->input, .codec = dat->codec, .read_kallsyms = dat->read_kallsyms,
                .kallsyms_offset = dat->kallsyms_offset},
    };
    g_mutex_init(&namer->lock);
    return namer;
}

static bool refuse(const WeftDat *dat, const char *what, GError **error)
{
    g_set_error(error, WEFT_ERROR, WEFT_ERROR_UNSUPPORTED,
                "%s is a trace.dat %s. Convert it with `trace-cmd report -t -i FILE > trace.txt`, "
                "and open that.",
                dat->input->name, what);
    return false;
}

static bool read_structure(WeftDat *dat, GError **error)
{
    WeftCursor file = weft_cursor(dat->input->data, dat->input->size);
    weft_cursor_skip(&file, strlen(magic));
    const char *version = weft_cursor_string(&file);
    uint8_t byte_order = weft_cursor_u8(&file);
    dat->long_size = weft_cursor_u8(&file);
    dat->page_size = weft_cursor_u32(&file);
    if (!file.failed && !g_str_equal(version, "6") && !g_str_equal(version, "7"))
        return refuse(dat, "of a version other than 6 and 7", error);
    if (byte_order == 1)
        return refuse(dat, "from a big-endian machine", error);
    if (file.failed || byte_order != 0 || (dat->long_size != 4 && dat->long_size != 8) ||
        dat->page_size < WEFT_MIN_PAGE_SIZE || dat->page_size > WEFT_MAX_PAGE_SIZE)
        return weft_dat_fail(dat, "header", file.offset, error);

    if (!(*version == '6' ? weft_dat_read_version_6 : weft_dat_read_version_7)(dat, &file, error))
        return false;
    if (dat->is_latency_text && dat->pages->streams->len == 0)
        return refuse(dat, "that holds a latency tracer's text", error);
    for (guint i = 0; i < dat->pages->streams->len; i++)
        if (((const WeftPageStream *)dat->pages->streams->pdata[i])->blocks->len > 0)
            return true;
    return !dat->is_cut || weft_dat_fail(dat, "event data", dat->input->size, error);
}

static void warn_of_clock(const WeftDat *dat)
{
    static const char *const tick_clocks[] = {"counter", "uptime", "x86-tsc", "ppc-tb", NULL};
    if (dat->clock_name && g_strv_contains(tick_clocks, dat->clock_name) && !dat->clock.multiplier)
        weft_machine_warn(dat->input->machine,
                          "The trace's %s clock counts ticks, which are shown as nanoseconds, so "
                          "no duration is true. Record with `trace-cmd record -C mono`.",
                          dat->clock_name);
    if (dat->has_mixed_clocks)
        weft_machine_warn(dat->input->machine,
                          "The trace's instances have different clocks, so their events may be out "
                          "of step. Give each of them `-C mono` when recording.");
}

static void warn_of_flaws(const WeftDat *dat)
{
    WeftMachine *machine = dat->input->machine;
    if (dat->is_cut)
        weft_machine_warn_cut(machine,
                              "The file is cut short or damaged, and is shown as far as each "
                              "CPU's data goes. Copy the file again if you can.");
    if (dat->has_guessed_cpus)
        weft_machine_warn_damaged(machine,
                                  "The file has lost its table of CPUs, so they are numbered in "
                                  "the order of their data; the numbers may not be the real ones.");
    if (dat->bad_format_count > 0)
        weft_machine_warn(machine, "Event formats in the file could not be read: %u of them.",
                          dat->bad_format_count);
    warn_of_clock(dat);
}

static bool load_events(WeftDat *dat, GError **error)
{
    WeftRecord session = {
        WEFT_RECORD_SESSION,
        .session = {.cpu_count = dat->cpu_count <= WEFT_MAX_CPUS ? dat->cpu_count : 0,
                    .page_size = dat->page_size,
                    .long_size = dat->long_size,
                    .page_header = ""},
    };
    weft_machine_add(dat->input->machine, &session);
    warn_of_flaws(dat);
    dat->pages->clock = dat->clock;

    Namer *namer = create_namer(dat);
    bool is_loaded =
        weft_page_set_load(g_steal_pointer(&dat->pages), dat->input, name_function, namer, error);
    weft_machine_set_kernel_names(dat->input->machine, &namer->names);
    return is_loaded;
}

bool weft_dat_read(const WeftInput *input, GError **error)
{
    WeftDat dat = {.input = input};
    bool is_loaded = read_structure(&dat, error) && load_events(&dat, error);
    weft_page_set_destroy(dat.pages);
    g_free(dat.clock_name);
    return is_loaded;
}
