#include "analysis/import/text/ftrace.h"

#include "analysis/import/events/feed.h"
#include "analysis/import/events/task_states.h"
#include "analysis/import/text/ftrace_index.h"
#include "analysis/import/text/ftrace_slices.h"

#include <inttypes.h>

/* Bytes in which the first event must lie. Systrace puts a viewer of several MiB before it. */
#define MAX_PREAMBLE_SIZE (32 << 20)
/* Bytes. Memory is given back in steps of this size, since each step is a system call. */
#define RELEASE_STEP (8 << 20)
/* A line takes about this many times the bytes of the kernel's own record. */
#define TEXT_EXPANSION 3
/* Lines. Another thread has written them, and they are slow to come from its cache. */
#define READ_AHEAD 8
/* Slots in which to remember whose name the machine has been told already. */
#define NAMED_SLOTS 4096

typedef struct {
    uint64_t count;
    uint64_t first_line;
} Strays;

typedef struct {
    const WeftInput *input;
    WeftFeed *feed;
    WeftSparseIndex *index;
    bool has_shifted_states;
    bool has_bare_times;
    bool has_stopped; /* after the stretch that was asked for */
    uint64_t line_number;
    const char *released; /* up to here */

    /* Lines that make no sense count only between events: a title, a prompt or HTML is no flaw. */
    bool is_among_events;
    Strays strays;
    Strays pending_strays;

    int32_t cpu_count;
    uint64_t overwritten_count;
    int32_t named_tids[NAMED_SLOTS];

    uint32_t stack_cpu; /* WEFT_NO_CPU unless a wanted stack is being read */
    size_t frame_count;
    uint32_t frames[WEFT_MAX_KERNEL_FRAMES];
} Reader;

/* In `perf script`, a thread id of -1 can make a line look like ftrace's. */
static bool is_convincing(const WeftFtraceLine *line)
{
    return line->task.size > 0 && !weft_is_blank(line->task.text[line->task.size - 1]) &&
           line->task.text[line->task.size - 1] != '/';
}

bool weft_ftrace_recognise(const WeftInput *input)
{
    WeftScan text = weft_scan(input->data, MIN(input->size, MAX_PREAMBLE_SIZE));
    WeftFtraceLine parsed;
    for (WeftScan line; weft_ftrace_next_line(&text, &line);)
        if (weft_ftrace_line_parse(line, &parsed) && is_convincing(&parsed))
            return true;
    return false;
}

/* Whether a last line with no newline can be taken as it is. */
static bool is_whole(WeftScan line)
{
    WeftFtraceLine parsed;
    WeftSchedEvent event;
    WeftName function;
    uint64_t number;
    uint32_t cpu;
    /* A fork and an exec end with a thread id, which may have lost digits. */
    if (weft_ftrace_line_parse(line, &parsed))
        return parsed.fields.size > 0 && weft_ftrace_line_decode(&parsed, false, &event) &&
               event.kind != WEFT_SCHED_FORK && event.kind != WEFT_SCHED_EXEC;
    bool is_prompt_or_markup = line.next == line.end || strchr("$#%>`", line.end[-1]);
    return is_prompt_or_markup || weft_ftrace_frame_parse(line, &function, &number) ||
           weft_ftrace_loss_parse(line, &cpu, &number);
}

static WeftScan without_cut_line(const WeftInput *input)
{
    WeftScan text = weft_scan(input->data, input->size);
    const char *newline = memrchr(text.next, '\n', input->size);
    WeftScan rest = {newline ? newline + 1 : text.end, text.end};
    WeftScan line;
    if (weft_ftrace_next_line(&rest, &line) && !is_whole(line))
        text.end = line.next;
    return text;
}

static bool has_shifted_states(WeftScan text)
{
    bool is_shifted = false;
    WeftScan line;
    for (int count = 0; count < WEFT_SHIFT_SEARCH_LIMIT && weft_ftrace_next_line(&text, &line);) {
        WeftFtraceLine parsed;
        WeftSchedEvent event;
        if (!weft_ftrace_line_parse(line, &parsed))
            continue;
        count++;
        weft_ftrace_line_decode(&parsed, false, &event);
        if (weft_task_states_look_shifted(&event, &is_shifted))
            break;
    }
    return is_shifted;
}

static void add_strays(Strays *strays, Strays more)
{
    if (strays->count == 0)
        strays->first_line = more.first_line;
    strays->count += more.count;
}

static void finish_stack(Reader *reader)
{
    if (reader->stack_cpu != WEFT_NO_CPU)
        weft_feed_stack(reader->feed, reader->stack_cpu, reader->frames, reader->frame_count);
    reader->stack_cpu = WEFT_NO_CPU;
    reader->frame_count = 0;
}

/* `cpus=4`, and `# entries-in-buffer/entries-written: 1371/4015   #P:4` */
static void read_header_line(Reader *reader, WeftScan line)
{
    uint64_t kept;
    uint64_t written;
    if (weft_scan_past(&line, "entries-written: ") && weft_scan_decimal(&line, &kept) &&
        weft_scan_literal(&line, "/") && weft_scan_decimal(&line, &written) && written > kept)
        reader->overwritten_count = written - kept;
    if (weft_scan_literal(&line, "cpus=") || weft_scan_past(&line, "#P:"))
        weft_scan_id(&line, &reader->cpu_count);
}

static bool read_frame(Reader *reader, WeftScan line)
{
    WeftName function;
    uint64_t address;
    if (!weft_ftrace_frame_parse(line, &function, &address))
        return false;
    if (reader->stack_cpu != WEFT_NO_CPU && reader->frame_count < WEFT_MAX_KERNEL_FRAMES)
        reader->frames[reader->frame_count++] =
            weft_feed_add_frame(reader->feed, function, address);
    return true;
}

static void read_other_line(Reader *reader, WeftScan line)
{
    uint64_t number;
    uint32_t cpu;
    weft_scan_blanks(&line);
    if (weft_scan_left(&line) == 0 || read_frame(reader, line))
        return;
    if (weft_ftrace_loss_parse(line, &cpu, &number)) {
        finish_stack(reader);
        weft_feed_loss(reader->feed, cpu, number);
    } else if (reader->index->events.count == 0) {
        read_header_line(reader, line);
    } else if (weft_scan_past(&(WeftScan){line.next, line.end}, "</script>")) {
        reader->is_among_events = false;
    } else if (reader->is_among_events && *line.next != '#') {
        add_strays(&reader->pending_strays, (Strays){1, reader->line_number});
    }
}

/* The header gives the total of overwritten events, which goes to the first CPU. Each other CPU has
 * a `buffer started` line, and its loss of unknown size counts as one. */
static uint64_t first_overwritten_count(const Reader *reader)
{
    WeftScan text = weft_scan(reader->input->data, reader->input->size);
    uint64_t count = reader->overwritten_count;
    while (count > 1 && weft_scan_past(&text, " buffer started ####"))
        count--;
    return count;
}

static void start_events(Reader *reader, WeftScan line)
{
    WeftFtraceLine first;
    weft_ftrace_line_parse(line, &first);
    if (reader->cpu_count > 0 && reader->cpu_count <= WEFT_MAX_CPUS) {
        WeftRecord session = {
            WEFT_RECORD_SESSION,
            .session = {.cpu_count = (uint32_t)reader->cpu_count, .page_header = ""},
        };
        weft_machine_add(reader->input->machine, &session);
    }
    if (reader->overwritten_count > 0)
        weft_feed_loss(reader->feed, first.cpu, first_overwritten_count(reader));
    reader->has_bare_times = first.has_bare_time;
}

static inline void prefetch_line(const WeftParsedLine *line)
{
    for (size_t offset = 0; offset < sizeof *line; offset += 64)
        __builtin_prefetch((const char *)line + offset);
}

static inline void suggest_name(Reader *reader, const WeftParsedLine *line)
{
    int32_t *slot = &reader->named_tids[line->tid % NAMED_SLOTS];
    if (*slot == line->tid || line->task.size == 0)
        return;
    /* <...>, <idle> and <1234> stand in for a name. */
    if (line->task.text[0] == '<' && line->task.text[line->task.size - 1] == '>')
        return;
    *slot = line->tid;
    weft_machine_suggest_name(reader->input->machine, line->tid, line->task);
}

static void start_stack(Reader *reader, WeftScan line)
{
    WeftFtraceLine parsed;
    weft_ftrace_line_parse(line, &parsed);
    if (weft_feed_wants_stack(reader->feed, parsed.cpu))
        reader->stack_cpu = parsed.cpu;
    /* `trace-cmd report -N` has the first frame on this line. */
    read_frame(reader, weft_scan(parsed.fields.text, parsed.fields.size));
}

static inline void read_event(Reader *reader, const WeftParsedLine *line)
{
    if (G_UNLIKELY(reader->index->events.count == 0))
        start_events(reader, line->text);
    const char **place = weft_sparse_index_count(reader->index, line->event.time);
    if (G_UNLIKELY(place))
        *place = line->text.next;
    if (G_UNLIKELY(reader->stack_cpu != WEFT_NO_CPU))
        finish_stack(reader);
    if (G_UNLIKELY(reader->pending_strays.count > 0)) {
        if (reader->is_among_events)
            add_strays(&reader->strays, reader->pending_strays);
        reader->pending_strays.count = 0;
    }
    reader->is_among_events = true;

    if (G_LIKELY(line->kind == WEFT_LINE_EVENT)) {
        weft_feed_event(reader->feed, line->buffer, &line->event);
        suggest_name(reader, line);
    } else if (line->kind == WEFT_LINE_MALFORMED) {
        add_strays(&reader->strays, (Strays){1, reader->line_number});
    } else if (line->kind == WEFT_LINE_KERNEL_STACK) {
        start_stack(reader, line->text);
    }
}

static bool advance_to(Reader *reader, const char *position, GError **error)
{
    const WeftInput *input = reader->input;
    if (position - reader->released >= RELEASE_STEP) {
        weft_input_release(input, reader->released, (size_t)(position - reader->released));
        reader->released = position;
    }
    return weft_input_advance(
        input, (double)(position - (const char *)input->data) / (double)input->size, error);
}

static bool read_lines(Reader *reader, WeftScan text, GError **error)
{
    const WeftInput *input = reader->input;
    const uint32_t threads = weft_input_threads(input, input->size);
    g_autoptr(WeftFtraceSlices) slices =
        weft_ftrace_slices_create(text, reader->has_shifted_states,
                                  weft_machine_start_jobs(input->machine, threads), threads);
    WeftStretch stretch = weft_input_stretch(input, input->size / TEXT_EXPANSION);
    const WeftParsedLine *lines;
    for (size_t count; !reader->has_stopped && (count = weft_ftrace_slices_next(slices, &lines));) {
        if (!advance_to(reader, lines->text.next, error))
            return false;
        for (const WeftParsedLine *line = lines; line < lines + count; line++) {
            if (lines + count - line > READ_AHEAD)
                prefetch_line(line + READ_AHEAD);
            reader->line_number++;
            if (line->kind == WEFT_LINE_OTHER)
                read_other_line(reader, line->text);
            else
                read_event(reader, line);
        }
        reader->has_stopped = !weft_machine_keep_stretch(input->machine, &stretch);
    }
    finish_stack(reader);
    return true;
}

static void warn_of_flaws(const Reader *reader, bool is_cut)
{
    const WeftInput *input = reader->input;
    const Strays *strays = &reader->strays;
    if (is_cut && reader->is_among_events && !reader->has_stopped)
        weft_machine_warn_cut(input->machine,
                              "The last line, %" PRIu64 ", is cut short and was left out.",
                              reader->line_number + 1);
    if (strays->count > 0)
        weft_machine_warn_damaged(
            input->machine,
            "%" PRIu64 " line%s not understood and left out, starting with line "
            "%" PRIu64 ".",
            strays->count, strays->count == 1 ? " was" : "s were", strays->first_line);
    if (reader->has_bare_times)
        weft_machine_warn(input->machine,
                          "The times have no unit and are taken as nanoseconds, which is wrong for "
                          "the counter, uptime and TSC clocks. The mono clock leaves no doubt.");
}

bool weft_ftrace_read(const WeftInput *input, GError **error)
{
    g_autoptr(WeftFeed) feed = weft_feed_create(input->machine);
    g_autofree Reader *reader = g_new0(Reader, 1);
    reader->input = input;
    reader->feed = feed;
    WeftScan text = without_cut_line(input);
    reader->has_shifted_states = has_shifted_states(text);
    reader->index = weft_ftrace_index_create(input->bytes, text.end, reader->has_shifted_states);
    reader->released = text.next;
    reader->stack_cpu = WEFT_NO_CPU;
    weft_machine_set_events(input->machine, &reader->index->events);
    if (!read_lines(reader, text, error))
        return false;
    warn_of_flaws(reader, weft_scan_left(&text) < input->size);
    return true;
}
