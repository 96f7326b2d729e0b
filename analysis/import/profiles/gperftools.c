/* Reads a gperftools CPU profile: a header, counted stacks, a trailer, and the text of the
 * process's maps. It has no threads and no times. */
#include "analysis/import/perf/stack_sink.h"
#include "analysis/import/profiles/counted.h"
#include "analysis/import/profiles/readers.h"
#include "analysis/import/text/scan.h"
#include "format/cursor.h"

#define HEADER_WORDS 5
/* Microseconds: the profiler's default, for a file whose own makes no sense. */
#define DEFAULT_PERIOD 10000
#define MAX_PERIOD 1000000

typedef struct {
    size_t word_size;
    int64_t period;
    WeftCursor records;
    WeftScan maps;
} Profile;

/* The header is 0, 3, 0, the period and 0, in words of 4 or 8 bytes. 0 if there is none. */
static size_t find_word_size(const WeftInput *input)
{
    for (size_t size = 4; size <= 8; size += 4) {
        WeftCursor cursor = weft_cursor(input->data, input->size);
        uint64_t words[HEADER_WORDS];
        for (size_t i = 0; i < HEADER_WORDS; i++)
            words[i] = weft_cursor_word(&cursor, size);
        if (!cursor.failed && words[0] == 0 && words[1] == 3 && words[2] == 0 && words[4] == 0)
            return size;
    }
    return 0;
}

bool weft_gperftools_recognise(const WeftInput *input)
{
    return find_word_size(input) > 0;
}

/* Returns false where the records are cut. The trailer has a count of 0. */
static bool take_record(WeftCursor *cursor, size_t word_size, uint64_t *count, WeftCursor *chain)
{
    *count = weft_cursor_word(cursor, word_size);
    uint64_t depth = weft_cursor_word(cursor, word_size);
    *chain = weft_cursor_part(cursor, MIN(depth, UINT32_MAX) * word_size);
    return !cursor->failed;
}

static Profile outline(const WeftInput *input)
{
    Profile profile = {.word_size = find_word_size(input)};
    WeftCursor cursor = weft_cursor(input->data, input->size);
    weft_cursor_skip(&cursor, 3 * profile.word_size);
    uint64_t period = weft_cursor_word(&cursor, profile.word_size);
    profile.period = 1000 * (int64_t)(period > 0 && period <= MAX_PERIOD ? period : DEFAULT_PERIOD);
    weft_cursor_skip(&cursor, profile.word_size);
    profile.records = cursor;

    uint64_t count;
    WeftCursor chain;
    while (take_record(&cursor, profile.word_size, &count, &chain) && count > 0)
        continue;
    if (cursor.failed)
        weft_machine_warn_cut(
            input->machine,
            "The profile is cut short or damaged at byte %zu, before its list of "
            "binaries. Let the program end normally, so that it writes the whole.",
            cursor.offset);
    profile.maps = weft_scan(cursor.data + cursor.offset, weft_cursor_left(&cursor));
    return profile;
}

/* A line `build=PATH` gives the meaning of `$build` in the lines after it. Returns the
 * name of the program, or NULL. */
static char *read_maps(WeftScan maps, WeftUnwinder *unwinder)
{
    g_autofree char *build = NULL;
    char *program = NULL;
    for (WeftScan line; weft_scan_line(&maps, &line);) {
        weft_scan_blanks(&line);
        bool is_build = weft_scan_literal(&line, "build=");
        g_autofree char *text = g_strndup(line.next, weft_scan_left(&line));
        WeftMapping mapping;
        if (is_build) {
            g_free(build);
            build = g_steal_pointer(&text);
        } else if (weft_mapping_parse(text, &mapping) && mapping.is_executable) {
            g_autoptr(GString) path = g_string_new(mapping.path);
            if (build)
                g_string_replace(path, "$build", build, 1);
            mapping.path = path->str;
            weft_unwinder_map(unwinder, WEFT_COUNTED_PID, &mapping);
            if (!program && path->len > 0)
                program = g_path_get_basename(path->str);
        }
    }
    return program;
}

static uint32_t add_stack(WeftUnwinder *unwinder, WeftCursor words, size_t word_size)
{
    g_autoptr(GArray) chain = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    while (weft_cursor_left(&words) > 0) {
        uint64_t address = weft_cursor_word(&words, word_size);
        /* Some of its unwinders give the interrupted address a second time. */
        if (chain->len != 1 || address != g_array_index(chain, uint64_t, 0))
            g_array_append_val(chain, address);
    }
    WeftSnapshot snapshot = {WEFT_COUNTED_PID, (const uint64_t *)chain->data,
                             .chain_length = chain->len};
    return weft_unwinder_stack(unwinder, &snapshot);
}

bool weft_gperftools_read(const WeftInput *input, GError **error)
{
    Profile profile = outline(input);
    g_autoptr(WeftUnwinder) unwinder =
        weft_stacks_create_unwinder(weft_machine_stacks(input->machine), WEFT_ARCHITECTURE_OTHER,
                                    weft_input_file_sources(input));
    g_autofree char *program = read_maps(profile.maps, unwinder);

    g_autoptr(GArray) stacks = g_array_new(FALSE, FALSE, sizeof(WeftCountedStack));
    WeftCountedStack row;
    WeftCursor chain;
    while (take_record(&profile.records, profile.word_size, &row.count, &chain) && row.count > 0) {
        if (!weft_input_advance(input, 0, error))
            return false;
        row.stack = add_stack(unwinder, chain, profile.word_size);
        row.weight = (double)row.count * (double)profile.period;
        g_array_append_val(stacks, row);
    }
    const WeftCountedProfile counted = {stacks, profile.period, WEFT_SESSION_USER_ONLY, program};
    return weft_counted_profile_add(&counted, input, error);
}
