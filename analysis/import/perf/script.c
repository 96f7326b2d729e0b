/* Reads the text of `perf script`, and that of simpleperf's report_sample.py. */
#include "analysis/import/events/event_stack.h"
#include "analysis/import/events/task_states.h"
#include "analysis/import/perf/common.h"
#include "analysis/import/perf/readers.h"
#include "analysis/import/perf/script_events.h"
#include "analysis/import/perf/script_stacks.h"

#include <inttypes.h>

/* Bytes in which the first event must lie; the comments of --header can be long. */
#define MAX_PREAMBLE (1 << 20)
/* Lines between two reports of progress: a few milliseconds' worth. */
#define PROGRESS_STEP 16384
/* perf sorts by time, so a few lines at most go back. Of gaps between lines, about half do. */
#define LINES_PER_STEP_BACK 4

/* What must be known of the whole text before its first event is passed on. */
typedef struct {
    char *profiled; /* the name of the event that the profile is of; NULL with no samples */
    WeftPerfSampling usual;
    WeftPerfSwitches switches;
    uint64_t timed_count;
    uint64_t back_count; /* of the heads whose time is before that of the last */
    bool is_system_wide; /* it has CPUs or the idle task */
    bool has_shifted_states;
} Survey;

typedef struct {
    WeftMachine *machine;
    Survey survey;
    WeftScriptStacks stacks;
    WeftSparseIndex *index;
    WeftScriptHead head; /* of the current sample or event */
    WeftSchedEvent event;
    bool has_head;
    bool follows_blank_line;
    int64_t time;
    WeftTargetRecord command;
    GHashTable *names; /* by tid, the last WeftName that was passed on */
    uint64_t unknown_count;
    uint64_t first_unknown_line;
} Reader;

/* Indentation is lost in pasting. Without it, only the module tells a frame from other text, in
 * which a word such as `add` can pass for an address. */
static bool parse_frame_line(WeftScan line, WeftScriptFrame *frame)
{
    WeftScan copy = line;
    return weft_script_parse_frame(line, frame) && (weft_scan_blanks(&copy) || frame->has_module);
}

static bool take_filled_line(WeftScan *text, WeftScan *line)
{
    while (weft_scan_line(text, line))
        if (line->next < line->end)
            return true;
    return false;
}

bool weft_perf_script_recognise(const WeftInput *input)
{
    WeftScan text = weft_scan(input->data, MIN(input->size, MAX_PREAMBLE));
    WeftScriptHead head;
    WeftScriptFrame frame;
    for (WeftScan line; weft_scan_line(&text, &line);) {
        if (!weft_script_parse_head(line, &head))
            continue;
        WeftScan ahead = text;
        if (weft_script_is_event(&head) || weft_script_parse_own_frame(&head, &frame) ||
            (head.time >= 0 && head.period > 0) ||
            (take_filled_line(&ahead, &line) && parse_frame_line(line, &frame)))
            return true;
    }
    return false;
}

static bool is_sample(const WeftScriptHead *head)
{
    return !weft_script_is_event(head) && !weft_script_is_record(head);
}

static bool is_profiled(const Survey *survey, const WeftScriptHead *head)
{
    return is_sample(head) && survey->profiled &&
           weft_name_is(weft_perf_event_without_unit(head->event), survey->profiled);
}

static bool measures_time(const char *event)
{
    return !*event || weft_perf_event_measures_time(event);
}

/* Returns whether the profile is now of another event. */
static bool survey_sample(Survey *survey, const WeftScriptHead *head)
{
    if (survey->profiled && measures_time(survey->profiled))
        return false;
    WeftName event = weft_perf_event_without_unit(head->event);
    g_autofree char *name = g_strndup(event.text, event.size);
    if (survey->profiled && !measures_time(name))
        return false;
    g_free(survey->profiled);
    survey->profiled = g_steal_pointer(&name);
    return true;
}

static WeftPerfSwitches source_of_switch(const WeftScriptHead *head)
{
    if (weft_name_is(head->event, "sched_switch"))
        return WEFT_PERF_SWITCH_TRACEPOINT;
    if (weft_name_is(head->event, "PERF_RECORD_SWITCH"))
        return WEFT_PERF_TASK_SWITCH_RECORDS;
    return weft_script_is_switch_record(head) ? WEFT_PERF_CPU_SWITCH_RECORDS
                                              : WEFT_PERF_NO_SWITCHES;
}

static Survey survey_text(WeftScan text)
{
    Survey survey = {.switches = WEFT_PERF_NO_SWITCHES};
    WeftPeriodEstimate estimate;
    weft_period_estimate_init(&estimate);
    bool knows_states = false;
    int64_t last_time = 0;
    WeftScriptHead head;
    WeftSchedEvent event;
    for (WeftScan line; weft_scan_line(&text, &line);) {
        if (!weft_script_parse_head(line, &head))
            continue;
        if (head.time >= 0) {
            survey.timed_count++;
            survey.back_count += head.time < last_time;
            last_time = head.time;
        }
        WeftPerfSwitches source = source_of_switch(&head);
        survey.switches = MIN(survey.switches, source);
        /* The records that perf makes up at the start have the id 0. */
        survey.is_system_wide |=
            head.cpu != WEFT_NO_CPU || (head.tid == 0 && !weft_script_is_record(&head));
        if (is_sample(&head) && survey_sample(&survey, &head))
            g_array_set_size(estimate.samples, 0);
        if (is_profiled(&survey, &head))
            weft_period_estimate_add(&estimate, head.tid, head.time, head.period);
        if (!knows_states && source == WEFT_PERF_SWITCH_TRACEPOINT && head.tid == 0 &&
            weft_script_parse_event(&head, false, &event))
            knows_states = weft_task_states_look_shifted(&event, &survey.has_shifted_states);
    }
    survey.usual = weft_period_estimate_finish(&estimate);
    if (!survey.profiled)
        survey.usual.period = 0;
    else if (strstr(survey.profiled, "-clock") && survey.usual.events > 0 &&
             survey.usual.events <= WEFT_PERF_MAX_PERIOD)
        survey.usual.period = (int64_t)survey.usual.events;
    return survey;
}

/* Passes on the stack of the current sample or event, now that all its frames have been read. */
static void finish_head(Reader *reader)
{
    const WeftScriptHead *head = &reader->head;
    GArray *pending = reader->stacks.pending;
    if (reader->has_head && is_profiled(&reader->survey, head)) {
        WeftSampleRecord sample = {reader->time,
                                   head->cpu,
                                   head->tid,
                                   head->pid,
                                   .stack = weft_script_stacks_take(&reader->stacks),
                                   .weight = weft_perf_weigh(reader->survey.usual, head->period)};
        weft_machine_add(reader->machine, &(WeftRecord){WEFT_RECORD_SAMPLE, .sample = sample});
    } else if (reader->has_head && pending->len > 0 && weft_event_wants_stack(&reader->event)) {
        WeftRecord record =
            weft_event_stack_record(&reader->event, weft_script_stacks_take(&reader->stacks));
        weft_machine_add(reader->machine, &record);
    }
    g_array_set_size(pending, 0);
    reader->has_head = false;
}

static void note_task(Reader *reader, const WeftScriptHead *head)
{
    if (head->tid <= 0)
        return;
    const WeftName *last = g_hash_table_lookup(reader->names, GINT_TO_POINTER(head->tid));
    if (last && last->size == head->task.size &&
        memcmp(last->text, head->task.text, last->size) == 0)
        return;
    weft_machine_suggest_name(reader->machine, head->tid, head->task);
    if (last && reader->survey.switches != WEFT_PERF_SWITCH_TRACEPOINT)
        weft_perf_rename(reader->machine, reader->time, head->tid, head->task);
    g_hash_table_insert(reader->names, GINT_TO_POINTER(head->tid),
                        g_memdup2(&head->task, sizeof head->task));
    if (head->pid > 0)
        weft_machine_suggest_process(reader->machine, head->tid, head->pid);
    weft_perf_note_name(reader->machine, &reader->command, reader->time, head->tid, head->task);
}

static bool read_event(Reader *reader, const char *line)
{
    if (reader->head.time < 0 ||
        !weft_script_parse_event(&reader->head, reader->survey.has_shifted_states, &reader->event))
        return false;
    const char **place = weft_sparse_index_count(reader->index, reader->time);
    if (place)
        *place = line;
    weft_perf_feed(reader->machine, reader->survey.switches, &reader->event);
    return true;
}

static bool read_head(Reader *reader, const WeftScriptHead *head, const char *line)
{
    finish_head(reader);
    reader->head = *head;
    reader->event.kind = WEFT_SCHED_NONE;
    if (head->time >= 0)
        reader->time = head->time;
    else if (reader->survey.timed_count == 0 && is_profiled(&reader->survey, head))
        reader->time += reader->survey.usual.period;
    if (weft_script_is_event(head) && !read_event(reader, line))
        return false;
    note_task(reader, head);
    reader->has_head = true;

    WeftScan rest = head->rest;
    WeftScriptFrame frame;
    uint64_t count;
    if (is_sample(head) && weft_script_parse_own_frame(head, &frame))
        g_array_append_val(reader->stacks.pending, frame);
    if (weft_name_is(head->event, "PERF_RECORD_LOST") && weft_scan_literal(&rest, "lost ") &&
        weft_scan_decimal(&rest, &count))
        weft_perf_lose(reader->machine, reader->survey.switches, reader->time, head->cpu, count);
    return true;
}

/* Returns whether the line was understood. */
static bool read_line(Reader *reader, WeftScan line)
{
    WeftScriptHead head;
    WeftScriptFrame frame;
    const bool follows_blank_line = reader->follows_blank_line;
    reader->follows_blank_line = line.next == line.end;
    /* A frame of generated code, such as `1234 Stub: add (perf-1.map)`, can pass for a head. */
    if (weft_script_parse_head(line, &head) &&
        (head.time >= 0 || head.task.size > 0 || !reader->has_head ||
         !parse_frame_line(line, &frame)))
        return read_head(reader, &head, line.next);
    GArray *pending = reader->stacks.pending;
    if (reader->has_head && parse_frame_line(line, &frame)) {
        g_array_append_val(pending, frame);
        return true;
    }
    if (line.next == line.end ||
        (pending->len > 0 && weft_script_parse_source(
                                 line, &g_array_index(pending, WeftScriptFrame, pending->len - 1))))
        return true;
    /* It stands where a head would, so any frames below it are not the last sample's. */
    if (follows_blank_line && pending->len > 0)
        finish_head(reader);
    return *line.next == '#' || weft_scan_literal(&line, "PERF_RECORD_");
}

/* A last line with no newline may have been cut, unless it ends like a frame or an event. */
static WeftScan without_cut_line(WeftScan text)
{
    const char *newline = memrchr(text.next, '\n', weft_scan_left(&text));
    WeftScan last = {newline ? newline + 1 : text.next, text.end};
    WeftScriptHead head;
    WeftSchedEvent event;
    bool is_event = weft_script_parse_head(last, &head) && weft_script_is_event(&head);
    if (is_event ? !weft_script_parse_event(&head, false, &event) : !weft_scan_suffix(&last, ")"))
        text.end = last.next;
    return text;
}

static bool read_lines(Reader *reader, const WeftInput *input, WeftScan text, GError **error)
{
    bool has_begun = false;
    WeftScan line;
    for (uint64_t number = 1; weft_scan_line(&text, &line); number++) {
        double fraction = 1 - (double)weft_scan_left(&text) / (double)input->size;
        if (number % PROGRESS_STEP == 0 && !weft_input_advance(input, fraction, error))
            return false;
        /* What comes before the first event is a prompt or a title. */
        if (!read_line(reader, line) && has_begun && reader->unknown_count++ == 0)
            reader->first_unknown_line = number;
        has_begun |= reader->has_head;
    }
    finish_head(reader);
    weft_perf_settle_command(reader->machine, &reader->command);
    if (reader->unknown_count > 0)
        weft_machine_warn_damaged(reader->machine,
                                  "Lines that were not understood were left out: %" PRIu64
                                  " of them, from line %" PRIu64 " on.",
                                  reader->unknown_count, reader->first_unknown_line);
    return true;
}

bool weft_perf_script_read(const WeftInput *input, GError **error)
{
    WeftScan text = without_cut_line(weft_scan(input->data, input->size));
    Reader reader = {.machine = input->machine, .survey = survey_text(text)};
    g_autofree char *profiled = reader.survey.profiled;
    WeftSessionRecord session = {
        .sample_period = reader.survey.usual.period,
        .flags = reader.survey.timed_count > 0 ? 0 : WEFT_SESSION_TIMELESS,
    };
    weft_machine_add(input->machine, &(WeftRecord){WEFT_RECORD_SESSION, .session = session});
    if (profiled && !reader.survey.is_system_wide)
        weft_perf_target_all(input->machine);
    if (profiled && !measures_time(profiled))
        weft_perf_warn_of_event(input->machine, profiled);
    if (reader.survey.back_count > MAX(reader.survey.timed_count / LINES_PER_STEP_BACK, 1))
        weft_machine_warn(input->machine,
                          "The times keep going back, as those of `perf script --deltatime` do, so "
                          "durations are wrong. Make the text again with plain `perf script`.");

    reader.index = weft_script_events_create(input, reader.survey.has_shifted_states);
    weft_machine_set_events(input->machine, &reader.index->events);
    weft_script_stacks_init(&reader.stacks, weft_machine_stacks(input->machine));
    g_autoptr(GHashTable) names G_GNUC_UNUSED = reader.names =
        g_hash_table_new_full(NULL, NULL, NULL, g_free);
    bool is_read = read_lines(&reader, input, text, error);
    weft_script_stacks_deinit(&reader.stacks);
    return is_read;
}
