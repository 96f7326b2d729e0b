#include "analysis/import/load.h"

#include "analysis/import/dat/dat.h"
#include "analysis/import/decompress.h"
#include "analysis/import/foreign.h"
#include "analysis/import/perf/readers.h"
#include "analysis/import/perfetto/perfetto.h"
#include "analysis/import/profiles/readers.h"
#include "analysis/import/text/ftrace.h"
#include "analysis/import/weft_file.h"
#include "analysis/model/text.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Bytes in which every format shows what it is. A page of systrace has up to 32 MiB of scripts. */
#define TELLING_SIZE (33 << 20)

typedef struct {
    const char *name;
    bool (*recognise)(const WeftInput *input);
    bool (*read)(const WeftInput *input, GError **error);
} Format;

/* The first that recognises the input reads it, so those with a magic number come first. */
static const Format formats[] = {
    {"weft", weft_file_recognise, weft_file_read},
    {"trace.dat", weft_dat_recognise, weft_dat_read},
    {"perf.data", weft_perf_data_recognise, weft_perf_data_read},
    {"gperftools", weft_gperftools_recognise, weft_gperftools_read},
    {"perfetto", weft_perfetto_recognise, weft_perfetto_read},
    {"pprof", weft_pprof_recognise, weft_pprof_read},
    {"ftrace", weft_ftrace_recognise, weft_ftrace_read},
    {"perf-script", weft_perf_script_recognise, weft_perf_script_read},
    {"folded", weft_folded_recognise, weft_folded_read},
};

/* Replaces the input's bytes with ones on the heap, which it takes. */
static bool replace_bytes(WeftInput *input, GBytes *bytes)
{
    if (!bytes)
        return false;
    g_bytes_unref(input->bytes);
    input->bytes = bytes;
    input->data = g_bytes_get_data(bytes, &input->size);
    input->is_mapped = false;
    return true;
}

static bool starts_with(const WeftInput *input, const char *mark)
{
    return input->size >= strlen(mark) && memcmp(input->data, mark, strlen(mark)) == 0;
}

static bool decompress(WeftInput *input, GError **error)
{
    if (!weft_is_compressed(input->bytes))
        return true;
    size_t flaw_offset = SIZE_MAX;
    if (!replace_bytes(input, weft_decompress(input->bytes, input->name, &flaw_offset, error)))
        return false;
    if (flaw_offset != SIZE_MAX)
        weft_machine_warn_cut(
            input->machine,
            "The compressed file is cut short or damaged at byte %zu, and is shown "
            "as far as it unpacks. Copy the file again if you can.",
            flaw_offset);
    return true;
}

static bool is_utf16(const WeftInput *input)
{
    return starts_with(input, "\xff\xfe") || starts_with(input, "\xfe\xff");
}

static bool drop_byte_order_mark(WeftInput *input, GError **error)
{
    static const char utf8_mark[] = "\xef\xbb\xbf";
    if (starts_with(input, utf8_mark)) {
        input->data += strlen(utf8_mark);
        input->size -= strlen(utf8_mark);
        return true;
    }
    if (!is_utf16(input))
        return true;

    size_t used;
    size_t size;
    char *text = g_convert((const char *)input->data, (gssize)input->size, "UTF-8", "UTF-16", &used,
                           &size, NULL);
    if (!text)
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_DAMAGED,
                    "%s starts as UTF-16 text, but is not valid at byte %zu. Save it as UTF-8.",
                    input->name, used);
    return text && replace_bytes(input, g_bytes_new_take(text, size));
}

/* Text whose lines end in a carriage return alone would pass for one long line. */
static void mend_line_endings(WeftInput *input)
{
    const size_t head_size = MIN(input->size, 4096);
    if (head_size == 0 || !memchr(input->data, '\r', head_size) ||
        memchr(input->data, '\n', head_size) || memchr(input->data, '\0', head_size) ||
        weft_file_recognise(input))
        return;
    char *text = g_strndup((const char *)input->data, input->size);
    g_strdelimit(text, "\r", '\n');
    replace_bytes(input, g_bytes_new_take(text, strlen(text)));
}

static const Format *find_format(const WeftInput *input, GError **error)
{
    if (input->size == 0) {
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_NOT_A_TRACE,
                    "%s is empty. Copy it again, or make a trace with `weft record -- COMMAND`.",
                    input->name);
        return NULL;
    }
    if (weft_foreign_refuse(input, error))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (formats[i].recognise(input))
            return &formats[i];
    weft_foreign_explain(input, error);
    return NULL;
}

static WeftTrace *read_input(WeftInput *input, GError **error)
{
    if (!decompress(input, error) || !drop_byte_order_mark(input, error))
        return NULL;
    mend_line_endings(input);
    const Format *format = find_format(input, error);
    if (!format || !format->read(input, error) || !weft_input_advance(input, 1, error))
        return NULL;
    weft_input_release(input, input->data, input->size);
    WeftTrace *trace = weft_machine_finish(input->machine, format->name, error);
    if (!trace)
        g_prefix_error(error, "%s: ", input->name);
    return trace;
}

static WeftTrace *load(GBytes *bytes, bool is_mapped, const char *name,
                       const WeftLoadOptions *options, GError **error)
{
    static const WeftLoadOptions defaults = {0};
    g_autoptr(WeftDeclarations) declarations = NULL;
    if (options && options->primitives &&
        !(declarations = weft_declarations_load(options->primitives, error)))
        return NULL;
    g_autoptr(WeftMachine) machine = weft_machine_create();
    weft_machine_set_declarations(machine, declarations);
    WeftInput input = {
        .bytes = g_bytes_ref(bytes),
        .is_mapped = is_mapped,
        .name = name,
        .options = options ? options : &defaults,
        .machine = machine,
    };
    weft_machine_set_own_patterns(machine, input.options->own_patterns);
    input.data = g_bytes_get_data(bytes, &input.size);
    WeftTrace *trace = read_input(&input, error);
    g_bytes_unref(input.bytes);
    return trace;
}

static void set_read_error(const char *name, int code, GError **error)
{
    const char *remedy = code == EISDIR   ? "Name a trace file inside it."
                         : code == EACCES ? "Ask its owner for access, or copy it with sudo."
                                          : "Check the name.";
    g_set_error(error, G_FILE_ERROR, (int)g_file_error_from_errno(code), "Cannot read %s: %s. %s",
                name, code == EISDIR ? "it is a folder" : g_strerror(code), remedy);
}

/* Whether a stream that starts like this could be a trace. */
static bool check_head(const uint8_t *data, size_t size, const char *name, GError **error)
{
    WeftInput input = {data, size, g_bytes_new_static(data, size), .name = name};
    bool may_be_trace = weft_is_compressed(input.bytes) || is_utf16(&input);
    if (!may_be_trace && drop_byte_order_mark(&input, NULL)) {
        mend_line_endings(&input);
        may_be_trace = find_format(&input, error);
    }
    g_bytes_unref(input.bytes);
    return may_be_trace;
}

/* Returns the count read, which is short only at the end; or -1. */
static ssize_t read_fully(int fd, uint8_t *data, size_t size)
{
    size_t filled = 0;
    for (ssize_t count = 1; count > 0 && filled < size; filled += (size_t)count)
        if ((count = TEMP_FAILURE_RETRY(read(fd, data + filled, size - filled))) < 0)
            return -1;
    return (ssize_t)filled;
}

/* For a pipe, and for files such as tracefs's `trace` that do not know their size. */
static GBytes *read_stream(int fd, const char *name, GError **error)
{
    const size_t limit = weft_input_stream_limit();
    g_autofree uint8_t *data = NULL;
    size_t size = 0;
    for (size_t room = MIN(TELLING_SIZE, limit); room > size; room = MIN(room + room / 4, limit)) {
        uint8_t *grown = g_try_realloc(data, room);
        if (!grown)
            break;
        data = grown;
        const ssize_t count = read_fully(fd, data + size, room - size);
        if (count < 0) {
            set_read_error(name, errno, error);
            return NULL;
        }
        const bool is_head = size == 0;
        size += (size_t)count;
        if (size < room)
            return g_bytes_new_take(g_realloc(g_steal_pointer(&data), size + 1), size);
        if (is_head && !check_head(data, size, name, error))
            return NULL;
    }
    g_set_error(error, WEFT_ERROR, WEFT_ERROR_TOO_LARGE,
                "%s has more than %zu MiB, which is all that fits in the memory that Weft may use. "
                "Save it to a file first, and open that.",
                name, size >> 20);
    return NULL;
}

static WeftTrace *load_descriptor(int fd, const char *name, const WeftLoadOptions *options,
                                  GError **error)
{
    if (isatty(fd)) {
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_NOT_A_TRACE,
                    "%s is a terminal. Name a trace file, or pipe one in.", name);
        return NULL;
    }
    struct stat status;
    bool can_map = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0 &&
                   lseek(fd, 0, SEEK_CUR) == 0;
    g_autoptr(GMappedFile) mapping = can_map ? g_mapped_file_new_from_fd(fd, false, NULL) : NULL;
    g_autoptr(GBytes) bytes =
        mapping ? g_mapped_file_get_bytes(mapping) : read_stream(fd, name, error);
    return bytes ? load(bytes, mapping, name, options, error) : NULL;
}

static bool check_symbol_paths(const char *const *paths, GError **error)
{
    for (; paths && *paths; paths++) {
        if (access(*paths, R_OK) != 0) {
            const int code = errno;
            g_autofree char *name = weft_text_clean(*paths, -1);
            set_read_error(name, code, error);
            return false;
        }
    }
    return true;
}

WeftTrace *weft_trace_load(const char *path, const WeftLoadOptions *options, GError **error)
{
    if (options && !check_symbol_paths(options->symbol_paths, error))
        return NULL;
    if (g_str_equal(path, "-"))
        return load_descriptor(STDIN_FILENO, "standard input", options, error);

    g_autofree char *name = weft_text_clean(path, -1);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0) {
        set_read_error(name, errno, error);
        return NULL;
    }
    WeftTrace *trace = load_descriptor(fd, name, options, error);
    close(fd);
    return trace;
}

WeftTrace *weft_trace_load_bytes(GBytes *bytes, const char *name, const WeftLoadOptions *options,
                                 GError **error)
{
    g_autofree char *clean_name = weft_text_clean(name, -1);
    return load(bytes, false, clean_name, options, error);
}
