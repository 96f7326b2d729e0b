#include "analysis/import/perf/script_line.h"

#include "analysis/import/events/event_text.h"
#include "analysis/import/perf/common.h"

/* Bytes. Android prints whole package names where the kernel has 15 bytes. */
#define MAX_TASK_NAME 128
#define NANOSECOND_DIGITS 9
/* Columns, with the blank before them. */
#define PERIOD_WIDTH 11
#define ADDRESS_WIDTH 17
/* The letters of the column that -F +misc adds. */
#define MISC_FLAGS "KUHGgMESp"
/* What may follow the colon in an event's name without making it a tracepoint's. */
#define EVENT_MODIFIERS "ukhIGHpPSDWebR"

static const WeftName no_name = {"", 0};

/* A thread that has been reaped has the id -1. */
static bool take_id(WeftScan *scan, int32_t *id)
{
    *id = -1;
    return weft_scan_literal(scan, "-1") || weft_scan_id(scan, id);
}

static bool take_ids(WeftScan *scan, WeftScriptHead *head)
{
    if (!take_id(scan, &head->tid))
        return false;
    if (weft_scan_literal(scan, "/")) {
        head->pid = MAX(head->tid, 0);
        if (!take_id(scan, &head->tid))
            return false;
    }
    return weft_scan_blanks(scan);
}

static void take_cpu(WeftScan *scan, WeftScriptHead *head)
{
    WeftScan ahead = *scan;
    int32_t cpu;
    if (!weft_scan_literal(&ahead, "["))
        return;
    bool is_known = !weft_scan_literal(&ahead, "-");
    if (weft_scan_id(&ahead, &cpu) && weft_scan_literal(&ahead, "]")) {
        head->cpu = is_known ? MIN((uint32_t)cpu, WEFT_NO_CPU) : WEFT_NO_CPU;
        weft_scan_blanks(&ahead);
        *scan = ahead;
    }
}

static void take_time(WeftScan *scan, WeftScriptHead *head)
{
    WeftScan ahead = *scan;
    uint64_t time;
    uint64_t fraction;
    if (!weft_scan_decimal(&ahead, &time) || time > UINT32_MAX || !weft_scan_literal(&ahead, "."))
        return;
    const char *start = ahead.next;
    if (!weft_scan_decimal(&ahead, &fraction) || ahead.next - start > NANOSECOND_DIGITS)
        return;
    for (ptrdiff_t digits = ahead.next - start; digits < NANOSECOND_DIGITS; digits++)
        fraction *= 10;
    if (weft_scan_literal(&ahead, ":")) {
        head->time = (int64_t)(time * 1000000000 + fraction);
        weft_scan_blanks(&ahead);
        *scan = ahead;
    }
}

static bool has_only(WeftScan text, const char *letters)
{
    while (text.next < text.end && *text.next && strchr(letters, *text.next))
        text.next++;
    return text.next == text.end;
}

static void take_flags_and_time(WeftScan *scan, WeftScriptHead *head)
{
    WeftScan ahead = *scan;
    const WeftName flags = weft_scan_word(&ahead);
    weft_scan_blanks(&ahead);
    if (!has_only(weft_scan(flags.text, flags.size), MISC_FLAGS))
        ahead = *scan;
    take_time(&ahead, head);
    if (head->time >= 0)
        *scan = ahead;
}

/* Of the word from `start` to `end` and the blanks before it. Something must precede those. */
static ptrdiff_t column_width(const char *start, const char *end)
{
    while (weft_is_blank(start[-1]))
        start--;
    return end - start;
}

/* `Worker 1 4711 cycles:` has no period. With nothing else after the id, only the width tells. */
static uint64_t take_period(WeftScan *scan, const WeftScriptHead *head)
{
    const bool follows_lone_id = head->time < 0 && head->cpu == WEFT_NO_CPU && head->pid == 0;
    WeftScan ahead = *scan;
    uint64_t period;
    if (!weft_scan_decimal(&ahead, &period) ||
        (follows_lone_id && column_width(scan->next, ahead.next) < PERIOD_WIDTH) ||
        !weft_scan_blanks(&ahead))
        return 0;
    *scan = ahead;
    return period;
}

static bool take_event(WeftScan *scan, WeftScriptHead *head)
{
    WeftScan ahead = *scan;
    const uint64_t period = take_period(&ahead, head);
    WeftName word = weft_scan_word(&ahead);
    WeftScan name = weft_scan(word.text, word.size);
    WeftScan prefix = name;
    if (!weft_scan_suffix(&name, ":") && !weft_scan_literal(&prefix, "PERF_RECORD_"))
        return false;
    /* That is the time, so what was taken for the id is the end of the task's name. */
    if (has_only(name, "0123456789."))
        return false;
    WeftScan after_colon = name;
    if (weft_scan_past(&after_colon, ":")) {
        name.end = after_colon.next - 1;
        if (!has_only(after_colon, EVENT_MODIFIERS) && prefix.next == word.text) {
            head->system = weft_scan_rest(&name);
            name = after_colon;
        }
    }
    head->event = weft_scan_rest(&name);
    head->period = period;
    weft_scan_blanks(&ahead);
    *scan = ahead;
    return true;
}

/* With no event after it, only the width of its column tells a period from an address. */
static void take_lone_period(WeftScan *scan, WeftScriptHead *head)
{
    WeftScan ahead = *scan;
    uint64_t period;
    if (weft_scan_decimal(&ahead, &period) &&
        column_width(scan->next, ahead.next) == PERIOD_WIDTH &&
        (weft_scan_blanks(&ahead) || ahead.next == ahead.end)) {
        head->period = period;
        *scan = ahead;
    }
}

static bool parse_after_task(WeftScan scan, bool is_indented, WeftScriptHead *head)
{
    *head = (WeftScriptHead){.cpu = WEFT_NO_CPU, .time = -1, .system = no_name, .event = no_name};
    if (!take_ids(&scan, head))
        return false;
    take_cpu(&scan, head);
    take_flags_and_time(&scan, head);
    bool has_event = take_event(&scan, head);
    if (!has_event && head->time >= 0)
        take_lone_period(&scan, head);
    head->rest = scan;
    if (head->time >= 0 || !has_event)
        return head->time >= 0;
    /* A frame of generated code, such as `1234 RegExp: [a-z]`, is much like the barest head. */
    g_autofree char *event = g_strndup(head->event.text, head->event.size);
    return !is_indented || head->cpu != WEFT_NO_CPU || weft_perf_event_measures_time(event);
}

/* With -F comm,period,event. No id is printed as wide. */
static bool is_period_in_place_of_id(const char *task_end, WeftScan number,
                                     const WeftScriptHead *head)
{
    weft_scan_word(&number);
    return head->time < 0 && head->period == 0 && head->pid == 0 && head->cpu == WEFT_NO_CPU &&
           number.next - task_end == PERIOD_WIDTH;
}

/* A task's name may hold blanks and numbers, so each word is tried as the thread id. */
bool weft_script_parse_head(WeftScan line, WeftScriptHead *head)
{
    if (weft_scan_literal(&line, "\t") || weft_scan_literal(&line, "# "))
        return false;
    bool is_indented = weft_scan_blanks(&line);
    WeftScan task = {line.next, line.next};
    while (line.next < line.end && weft_scan_left(&task) <= MAX_TASK_NAME) {
        if ((weft_is_digit(*line.next) || *line.next == '-') &&
            parse_after_task(line, is_indented, head)) {
            if (is_period_in_place_of_id(task.end, line, head))
                return false;
            /* perf calls a task whose name it does not know by a colon and its id. */
            WeftScan unnamed = task;
            int32_t id;
            bool is_unnamed = weft_scan_literal(&unnamed, ":") && take_id(&unnamed, &id);
            head->task = is_unnamed ? no_name : weft_scan_rest(&task);
            return true;
        }
        weft_scan_word(&line);
        task.end = line.next;
        weft_scan_blanks(&line);
    }
    return false;
}

/* Takes a last `+0x...` off `text`, and returns its value or 0. */
static uint64_t take_offset(WeftScan *text)
{
    const char *plus = memrchr(text->next, '+', weft_scan_left(text));
    WeftScan digits = {plus ? plus : text->end, text->end};
    uint64_t offset = 0;
    if (weft_scan_literal(&digits, "+0x") && weft_scan_hex(&digits, &offset))
        text->end = plus;
    return offset;
}

/* Takes a last ` (...)` off `text`. Symbols have brackets too, but with no blank before them. */
static WeftName take_module(WeftScan *text)
{
    WeftScan inside = *text;
    if (!weft_scan_suffix(&inside, ")"))
        return no_name;
    unsigned depth = 1;
    for (const char *open = inside.end; open-- > text->next;) {
        depth += *open == ')';
        if (*open != '(' || --depth > 0)
            continue;
        if (open > text->next && !weft_is_blank(open[-1]))
            break;
        inside.next = open + 1;
        text->end = open > text->next ? open - 1 : open;
        take_offset(&inside);
        weft_scan_suffix(&inside, " (deleted)");
        return weft_scan_rest(&inside);
    }
    return no_name;
}

static WeftName known(WeftName name)
{
    return weft_name_is(name, "[unknown]") || weft_name_is(name, "unknown") ? no_name : name;
}

bool weft_script_parse_frame(WeftScan line, WeftScriptFrame *frame)
{
    *frame = (WeftScriptFrame){.file = no_name};
    weft_scan_blanks(&line);
    if (!weft_scan_hex(&line, &frame->address) ||
        (!weft_scan_blanks(&line) && line.next < line.end))
        return false;
    WeftName module = take_module(&line);
    frame->has_module = module.size > 0;
    frame->is_inlined = weft_name_is(module, "inlined");
    frame->module = frame->is_inlined ? no_name : known(module);
    frame->symbol_offset = take_offset(&line);
    frame->symbol = known(weft_scan_rest(&line));
    return true;
}

/* Columns such as the data's address and the weight come before the frame, and are no wider. */
static const char *find_frame_start(WeftScan rest)
{
    const char *start = rest.next;
    for (weft_scan_word(&rest); rest.next < rest.end;) {
        const char *column = rest.next;
        weft_scan_blanks(&rest);
        const WeftName word = weft_scan_word(&rest);
        if (rest.next - column >= ADDRESS_WIDTH &&
            has_only(weft_scan(word.text, word.size), "0123456789abcdef"))
            start = word.text;
    }
    return start;
}

/* Registers, branches and the instruction's bytes come after the module. */
static const char *find_frame_end(WeftScan rest)
{
    const char *end = rest.end;
    while (weft_scan_past(&rest, " (") && rest.next < rest.end) {
        const bool is_module = *rest.next == '/' || *rest.next == '[';
        for (unsigned depth = 1; depth > 0 && rest.next < rest.end; rest.next++)
            depth = *rest.next == '(' ? depth + 1 : *rest.next == ')' ? depth - 1 : depth;
        if (is_module || rest.next == rest.end)
            end = rest.next;
    }
    return end;
}

bool weft_script_parse_own_frame(const WeftScriptHead *head, WeftScriptFrame *frame)
{
    WeftScan text = {head->rest.next, find_frame_end(head->rest)};
    text.next = find_frame_start(text);
    return weft_script_parse_frame(text, frame);
}

bool weft_script_parse_source(WeftScan line, WeftScriptFrame *frame)
{
    if (!weft_scan_literal(&line, "  ") || weft_scan_blanks(&line))
        return false;
    frame->is_inlined |= weft_scan_suffix(&line, " (inlined)");
    const char *colon = memrchr(line.next, ':', weft_scan_left(&line));
    WeftScan number = {colon ? colon + 1 : line.end, line.end};
    int32_t value;
    /* With no line to tell, it prints `module[address]`. */
    if (!weft_scan_id(&number, &value))
        return weft_scan_suffix(&line, "]") || weft_scan_past(&line, "+");
    if (value > 0) {
        frame->file = (WeftName){line.next, (uint32_t)(colon - line.next)};
        frame->line = (uint32_t)value;
    }
    return true;
}

bool weft_script_parse_event(const WeftScriptHead *head, bool has_shifted_states,
                             WeftSchedEvent *event)
{
    *event = (WeftSchedEvent){
        .time = head->time,
        .cpu = head->cpu,
        .target_cpu = WEFT_NO_CPU,
        .tid = head->tid,
        .pid = head->pid,
    };
    if (head->system.size > 0)
        return weft_event_text_parse(head->event, weft_scan_rest(&head->rest), has_shifted_states,
                                     event);
    WeftScan rest = head->rest;
    bool is_out = weft_scan_literal(&rest, "OUT");
    weft_perf_set_switch(event, is_out, weft_scan_literal(&rest, " preempt"));
    return is_out || weft_scan_literal(&rest, "IN");
}
