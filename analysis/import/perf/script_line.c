#include "analysis/import/perf/script_line.h"

#include "analysis/import/events/event_text.h"
#include "analysis/import/perf/common.h"

/* Bytes. Android prints whole package names where the kernel has 15 bytes. */
#define MAX_TASK_NAME 128
#define NANOSECOND_DIGITS 9
/* Columns, with the blank before them. */
#define PERIOD_WIDTH 11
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

static bool is_modifiers(WeftScan text)
{
    while (text.next < text.end && *text.next && strchr(EVENT_MODIFIERS, *text.next))
        text.next++;
    return text.next == text.end;
}

static bool take_event(WeftScan *scan, WeftScriptHead *head)
{
    WeftScan ahead = *scan;
    uint64_t period = 0;
    if (!weft_scan_decimal(&ahead, &period) || !weft_scan_blanks(&ahead)) {
        ahead = *scan;
        period = 0;
    }
    WeftName word = weft_scan_word(&ahead);
    WeftScan name = weft_scan(word.text, word.size);
    WeftScan prefix = name;
    if (!weft_scan_suffix(&name, ":") && !weft_scan_literal(&prefix, "PERF_RECORD_"))
        return false;
    WeftScan after_colon = name;
    if (weft_scan_past(&after_colon, ":")) {
        name.end = after_colon.next - 1;
        if (!is_modifiers(after_colon) && prefix.next == word.text) {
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
    const char *start = scan->next;
    while (weft_is_blank(start[-1]))
        start--;
    WeftScan ahead = *scan;
    uint64_t period;
    if (weft_scan_decimal(&ahead, &period) && ahead.next - start == PERIOD_WIDTH &&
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
    take_time(&scan, head);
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
    const char *plus = memrchr(line.next, '+', weft_scan_left(&line));
    WeftScan offset = {plus ? plus : line.end, line.end};
    if (weft_scan_literal(&offset, "+0x") && weft_scan_hex(&offset, &frame->symbol_offset))
        line.end = plus;
    frame->symbol = known(weft_scan_rest(&line));
    return true;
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
