/* Reads folded stacks, as flame graph tools write them: `main;work;leaf 42` on each line. */
#include "analysis/import/profiles/counted.h"
#include "analysis/import/profiles/readers.h"
#include "analysis/import/text/scan.h"
#include "symbols/names.h"

#include <inttypes.h>
#include <math.h>

/* This many lines show whether a text is folded stacks. */
#define TELLING_LINES 64
/* Bytes: more than any figure that fits 64 bits, with its decimals. */
#define MAX_FIGURE 40
/* Lines between two reports of progress: a few milliseconds' worth. */
#define PROGRESS_STEP 1024

/* What stackcollapse-perf.pl and async-profiler append to a name. */
static const struct {
    const char *suffix;
    const char *module;
    uint32_t module_flags;
    uint32_t frame_flags;
} annotations[] = {
    {"_[k]", "[kernel]", WEFT_MODULE_KERNEL, 0},
    {"_[i]", NULL, 0, WEFT_FRAME_INLINED},
    {"_[j]", NULL, 0, 0},
    {"_[0]", NULL, 0, 0},
    {"_[1]", NULL, 0, 0},
};

typedef struct {
    WeftStacks *stacks;
    GHashTable *frames; /* from a frame's text to its index */
    GString *text;      /* of the current frame */
    GArray *rows;       /* WeftCountedStack */
    uint64_t unknown_count;
    uint64_t first_unknown_line;
    uint64_t first_comma_line;
} Reader;

/* A page that was copied from a browser has no-break spaces. */
static bool drop_last_blanks(WeftScan *line)
{
    const char *end = line->end;
    while (weft_scan_suffix(line, " ") || weft_scan_suffix(line, "\t") ||
           weft_scan_suffix(line, "\u00a0"))
        continue;
    return line->end < end;
}

/* Takes the last word off `line`, if it is a number and not the only word. awk and Perl write a
 * large one as 1.5e+06. */
static bool take_figure(WeftScan *line, double *figure)
{
    WeftScan rest = *line;
    while (rest.end > rest.next && rest.end[-1] && strchr("0123456789.e+-", rest.end[-1]))
        rest.end--;
    const size_t size = (size_t)(line->end - rest.end);
    if (size == 0 || size > MAX_FIGURE || *rest.end == '+' || *rest.end == '-')
        return false;
    char digits[MAX_FIGURE + 1];
    char *end = mempcpy(digits, rest.end, size);
    char *used;
    *end = '\0';
    *figure = g_ascii_strtod(digits, &used);
    if (used != end || *figure >= 0x1p128 || !drop_last_blanks(&rest))
        return false;
    *line = rest;
    return true;
}

/* Returns false for an empty line or a comment. Ruby has names such as #<Class:Oven>#bake. */
static bool trim(WeftScan *line)
{
    weft_scan_blanks(line);
    return line->next < line->end &&
           (*line->next != '#' || weft_scan_literal(&(WeftScan){line->next, line->end}, "#<"));
}

typedef struct {
    unsigned lines;
    unsigned counted;
    unsigned nested;        /* of those, the ones with several frames */
    unsigned named;         /* that start with no digit */
    unsigned counted_twice; /* and with two figures */
} Outline;

static Outline outline(const WeftInput *input)
{
    Outline found = {0};
    WeftScan text = weft_scan(input->data, input->size);
    double figure;
    for (WeftScan line; found.lines < TELLING_LINES && weft_scan_line(&text, &line);) {
        if (!trim(&line))
            continue;
        found.lines++;
        if (memchr(line.next, '\0', weft_scan_left(&line)) || !take_figure(&line, &figure))
            continue;
        found.counted++;
        found.nested += memchr(line.next, ';', weft_scan_left(&line)) != NULL;
        found.named += !weft_is_digit(*line.next);
        found.counted_twice += take_figure(&line, &figure);
    }
    return found;
}

bool weft_folded_recognise(const WeftInput *input)
{
    const Outline found = outline(input);
    const bool is_flat = found.lines > 1 && found.named == found.lines && found.counted_twice == 0;
    return is_flat || (found.nested > 0 && 2 * found.counted >= found.lines);
}

/* py-spy ends a name with its place, as in `work (app.py:12)`, and rbspy as in `work - app.rb:12`.
 */
static void split_place(char *name, WeftFrameRecord *frame)
{
    const bool has_brackets = g_str_has_suffix(name, ")");
    const char *opening = has_brackets ? " (" : " - ";
    char *open = g_strrstr(name, opening);
    char *colon = open ? strrchr(open, ':') : NULL;
    WeftScan number = colon ? weft_scan(colon + 1, strlen(colon + 1)) : (WeftScan){0};
    int32_t line;
    if (!colon || open == name || !weft_scan_id(&number, &line) ||
        weft_scan_left(&number) != has_brackets)
        return;
    *open = *colon = '\0';
    frame->file = open + strlen(opening);
    frame->line = (uint32_t)line;
}

static uint32_t add_frame(WeftStacks *stacks, const char *text)
{
    g_autofree char *copy = g_strdup(text);
    char *name = copy;
    WeftModuleRecord module = {0};
    WeftFrameRecord frame = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(annotations); i++) {
        if (!g_str_has_suffix(name, annotations[i].suffix))
            continue;
        name[strlen(name) - strlen(annotations[i].suffix)] = '\0';
        module = (WeftModuleRecord){.flags = annotations[i].module_flags, annotations[i].module};
        frame.flags = annotations[i].frame_flags;
    }
    /* DTrace and its followers write module`function. .NET's generic types are like List`1. */
    char *mark = strchr(name, '`');
    if (mark && mark > name && mark[1] && !weft_is_digit(mark[1]) && !module.path) {
        *mark = '\0';
        module.path = name;
        name = mark + 1;
    }
    split_place(name, &frame);
    g_autofree char *tidy = weft_name_from_profile(name);
    frame.function = g_str_equal(name, "[unknown]") ? NULL : tidy;
    frame.module = weft_stacks_add_module(stacks, &module);
    return weft_counted_make_frame(stacks, frame);
}

static uint32_t add_stack(Reader *reader, WeftScan line)
{
    uint32_t stack = WEFT_STACK_NONE;
    while (line.next < line.end) {
        const char *start = line.next;
        const bool is_last = !weft_scan_past(&line, ";");
        line.next = is_last ? line.end : line.next;
        g_string_append_len(g_string_truncate(reader->text, 0), start,
                            line.next - start - !is_last);
        const char *name = g_strstrip(reader->text->str);
        gpointer frame;
        if (!*name)
            continue;
        if (!g_hash_table_lookup_extended(reader->frames, name, NULL, &frame)) {
            frame = GUINT_TO_POINTER(add_frame(reader->stacks, name));
            g_hash_table_insert(reader->frames, g_strdup(name), frame);
        }
        stack = weft_counted_add_frame(reader->stacks, stack, GPOINTER_TO_UINT(frame));
    }
    return stack;
}

/* 1,234 is a thousand in some countries and one in others. */
static bool has_comma_figure(WeftScan line)
{
    const char *end = line.end;
    while (line.end > line.next && line.end[-1] && strchr("0123456789,.", line.end[-1]))
        line.end--;
    return memchr(line.end, ',', (size_t)(end - line.end)) && weft_is_digit(end[-1]) &&
           drop_last_blanks(&line) && memchr(line.next, ';', weft_scan_left(&line));
}

static void read_line(Reader *reader, WeftScan line, uint64_t number)
{
    WeftCountedStack row = {0};
    if (!take_figure(&line, &row.weight)) {
        if (!reader->first_comma_line && has_comma_figure(line))
            reader->first_comma_line = number;
        if (reader->unknown_count++ == 0)
            reader->first_unknown_line = number;
    } else if (row.weight > 0) {
        if (row.weight == floor(row.weight) && row.weight <= (double)WEFT_MAX_COUNTED_SAMPLES)
            row.count = (uint64_t)row.weight;
        row.stack = add_stack(reader, line);
        g_array_append_val(reader->rows, row);
    }
}

bool weft_folded_read(const WeftInput *input, GError **error)
{
    const Outline found = outline(input);
    if (found.counted_twice == found.counted) {
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_UNSUPPORTED,
                    "%s has folded stacks with two counts on each line, as for a differential "
                    "flame graph. Open one of the two profiles that it was made from.",
                    input->name);
        return false;
    }
    g_autoptr(GHashTable) frames = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(WeftCountedStack));
    Reader reader = {weft_machine_stacks(input->machine), frames, name, .rows = rows};
    WeftScan text = weft_scan(input->data, input->size);
    WeftScan line;
    for (uint64_t number = 1; weft_scan_line(&text, &line); number++) {
        if (number % PROGRESS_STEP == 0 && !weft_input_advance(input, 0, error))
            return false;
        if (trim(&line))
            read_line(&reader, line, number);
    }
    if (reader.first_comma_line) {
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_DAMAGED,
                    "%s has a comma in the count on line %" PRIu64
                    ", which can be read in two ways. "
                    "Write counts as in 1234 or 1.5.",
                    input->name, reader.first_comma_line);
        return false;
    }
    if (reader.unknown_count > 0)
        weft_machine_warn(input->machine,
                          "Lines that do not end in a count were left out: %" PRIu64
                          " of them, from line %" PRIu64 " on.",
                          reader.unknown_count, reader.first_unknown_line);
    weft_machine_warn(input->machine, "Folded stacks do not say what they count. These are shown "
                                      "as samples of CPU time.");
    return weft_counted_profile_add(&(WeftCountedProfile){.stacks = rows}, input, error);
}
