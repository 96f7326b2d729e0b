#include "analysis/import/text/ftrace_line.h"

#include "analysis/import/events/event_text.h"
#include "analysis/model/trace.h"

enum {
    TASK_COLUMN_WIDTH = 16,
    LATENCY_TASK_COLUMN_WIDTH = 8,
    /* Bytes. Android prints whole package names, and an instance's name may come before. */
    MAX_HEAD_SIZE = 320,
    MAX_FLAGS = 8,
    NS_DIGITS = 9,
};

#define NS_PER_SECOND UINT64_C(1000000000)

bool weft_ftrace_next_line(WeftScan *text, WeftScan *line)
{
    if (!weft_scan_line(text, line))
        return false;
    if (!weft_scan_suffix(line, "\\n\\"))
        weft_scan_suffix(line, "\\n\";");
    return true;
}

static inline bool scan_cpu(WeftScan *scan, uint32_t *cpu)
{
    int32_t number;
    if (!weft_scan_id(scan, &number) || number >= WEFT_MAX_CPUS)
        return false;
    *cpu = (uint32_t)number;
    return true;
}

/* `(  347)` or `(-----)` */
static inline bool scan_process(WeftScan *scan, int32_t *pid)
{
    *pid = 0;
    if (!weft_scan_literal(scan, "("))
        return true;
    weft_scan_blanks(scan);
    while (weft_scan_literal(scan, "-"))
        continue;
    weft_scan_id(scan, pid);
    return weft_scan_literal(scan, ")") && weft_scan_blanks(scan);
}

/* The interrupt flag is the third, or the fourth on older real-time kernels. */
static inline bool scan_flags(WeftScan *scan, WeftContext *context)
{
    WeftName flags = weft_scan_word(scan);
    *context = flags.size >= 3 ? WEFT_CONTEXT_TASK : WEFT_CONTEXT_UNKNOWN;
    for (uint32_t i = 2; i < MIN(flags.size, 4); i++) {
        char flag = flags.text[i];
        if (flag == 'h' || flag == 'H' || flag == 'z' || flag == 'Z')
            *context = WEFT_CONTEXT_HARDIRQ;
        else if (flag == 's')
            *context = WEFT_CONTEXT_SOFTIRQ;
    }
    return flags.size <= MAX_FLAGS && weft_scan_blanks(scan);
}

static inline bool scan_time(WeftScan *scan, WeftFtraceLine *parsed)
{
    static const uint32_t scales[NS_DIGITS + 1] = {0,     100000000, 10000000, 1000000, 100000,
                                                   10000, 1000,      100,      10,      1};
    uint64_t time;
    uint64_t unit = 1;
    uint64_t fraction = 0;
    if (!weft_scan_decimal(scan, &time))
        return false;
    if (weft_scan_literal(scan, ".")) {
        const char *start = scan->next;
        if (!weft_scan_decimal(scan, &fraction) || scan->next - start > NS_DIGITS)
            return false;
        fraction *= scales[scan->next - start];
        unit = NS_PER_SECOND;
    } else if (weft_scan_literal(scan, "us")) {
        unit = 1000;
        if (scan->next < scan->end && *scan->next != ':')
            scan->next++; /* a mark for the delay until the next event */
    }
    parsed->has_bare_time = unit == 1;
    return !__builtin_mul_overflow(time, unit, &time) &&
           !__builtin_add_overflow(time, fraction, &parsed->time) && weft_scan_literal(scan, ":");
}

/* From just after the dash before the thread id to just after the time. */
static inline bool scan_columns(WeftScan *scan, WeftFtraceLine *parsed)
{
    if (!weft_scan_id(scan, &parsed->tid) || !weft_scan_blanks(scan) ||
        !scan_process(scan, &parsed->pid))
        return false;
    parsed->is_latency_format = !weft_scan_literal(scan, "[");
    if (!parsed->is_latency_format) {
        if (!scan_cpu(scan, &parsed->cpu) || !weft_scan_literal(scan, "]"))
            return false;
        weft_scan_blanks(scan);
        parsed->context = WEFT_CONTEXT_UNKNOWN;
        bool has_flags = scan->next < scan->end && !weft_is_digit(*scan->next);
        if (has_flags && !scan_flags(scan, &parsed->context))
            return false;
    } else if (!scan_cpu(scan, &parsed->cpu) || !scan_flags(scan, &parsed->context) ||
               parsed->context == WEFT_CONTEXT_UNKNOWN) {
        return false;
    }
    return scan_time(scan, parsed);
}

static inline void split_head(WeftScan head, WeftFtraceLine *parsed)
{
    parsed->instance = (WeftName){"", 0};
    weft_scan_blanks(&head);
    size_t width = parsed->is_latency_format ? LATENCY_TASK_COLUMN_WIDTH : TASK_COLUMN_WIDTH;
    if (weft_scan_left(&head) > width) {
        WeftScan rest = head;
        WeftName word = weft_scan_word(&rest);
        if (word.text[word.size - 1] == ':' && weft_scan_blanks(&rest)) {
            parsed->instance = word;
            head = rest;
        }
    }
    parsed->task = weft_scan_rest(&head);
}

/* The kernel prints system calls as `sys_futex(uaddr: ...)` and `sys_futex -> 0x0`. */
static void rename_system_call(WeftScan *rest, WeftFtraceLine *parsed)
{
    static const struct {
        const char *call, *enter, *exit;
    } calls[] = {
        {"sys_futex", "sys_enter_futex", "sys_exit_futex"},
        {"sys_futex_time32", "sys_enter_futex", "sys_exit_futex"},
        {"sys_futex_wait", "sys_enter_futex_wait", "sys_exit_futex_wait"},
        {"sys_futex_wake", "sys_enter_futex_wake", "sys_exit_futex_wake"},
        {"sys_futex_waitv", "sys_enter_futex_waitv", "sys_exit_futex_waitv"},
        {"sys_futex_requeue", "sys_enter_futex_requeue", "sys_exit_futex_requeue"},
        {"sys_clock_nanosleep", "sys_enter_clock_nanosleep", "sys_exit_clock_nanosleep"},
    };
    size_t row = 0;
    while (row < G_N_ELEMENTS(calls) && !weft_name_is(parsed->event, calls[row].call))
        row++;
    const char *name = NULL;
    if (row < G_N_ELEMENTS(calls) && weft_scan_literal(rest, "(")) {
        name = calls[row].enter;
        weft_scan_suffix(rest, ")");
    } else if (row < G_N_ELEMENTS(calls) && weft_scan_literal(rest, " ->")) {
        name = calls[row].exit;
    }
    if (name)
        parsed->event = (WeftName){name, (uint32_t)strlen(name)};
}

static inline void split_event(WeftScan rest, WeftFtraceLine *parsed)
{
    weft_scan_blanks(&rest);
    if (weft_scan_literal(&rest, "(") && weft_scan_past(&rest, ")"))
        weft_scan_blanks(&rest);
    const char *start = rest.next;
    while (rest.next < rest.end && (g_ascii_isalnum(*rest.next) || *rest.next == '_'))
        rest.next++;
    parsed->event = (WeftName){start, (uint32_t)(rest.next - start)};

    if (!weft_scan_literal(&rest, ":")) {
        rename_system_call(&rest, parsed);
        const char *name = NULL;
        if (weft_scan_literal(&rest, "<stack trace"))
            name = "kernel_stack";
        else if (weft_scan_literal(&rest, "<user stack trace"))
            name = "user_stack";
        if (name) {
            parsed->event = (WeftName){name, (uint32_t)strlen(name)};
            rest.next = rest.end;
        }
    }
    weft_scan_blanks(&rest);
    parsed->fields = weft_scan_rest(&rest);
}

static inline bool parse_from_dash(WeftScan line, const char *dash, WeftFtraceLine *parsed)
{
    WeftScan rest = {dash + 1, line.end};
    if (!scan_columns(&rest, parsed))
        return false;
    split_head((WeftScan){line.next, dash}, parsed);
    split_event(rest, parsed);
    return true;
}

bool weft_ftrace_line_parse(WeftScan line, WeftFtraceLine *parsed)
{
    /* A name can itself look like the columns, but it cannot reach past its own column. */
    size_t size = weft_scan_left(&line);
    if (size > TASK_COLUMN_WIDTH && line.next[TASK_COLUMN_WIDTH] == '-' &&
        parse_from_dash(line, line.next + TASK_COLUMN_WIDTH, parsed))
        return true;

    /* Where the column has moved, the last dash within a name's reach is the right one. */
    bool is_event = false;
    const char *end = line.next + MIN(size, MAX_HEAD_SIZE);
    for (const char *dash = line.next; dash < end; dash++) {
        dash = memchr(dash, '-', (size_t)(end - dash));
        if (!dash)
            break;
        WeftFtraceLine candidate;
        if (parse_from_dash(line, dash, &candidate)) {
            *parsed = candidate;
            is_event = true;
            end = dash + MIN(TASK_COLUMN_WIDTH, end - dash);
        }
    }
    return is_event;
}

bool weft_ftrace_line_decode(const WeftFtraceLine *line, bool has_shifted_states,
                             WeftSchedEvent *event)
{
    *event = (WeftSchedEvent){
        .time = line->time,
        .context = line->context,
        .cpu = line->cpu,
        .tid = line->tid,
        .pid = line->pid,
    };
    bool is_sound = weft_event_text_parse(line->event, line->fields, has_shifted_states, event);
    if (event->tid != line->tid)
        event->pid = 0;
    return is_sound;
}

bool weft_ftrace_loss_parse(WeftScan line, uint32_t *cpu, uint64_t *count)
{
    *count = 0;
    if (weft_scan_suffix(&line, " buffer started ####"))
        return weft_scan_past(&line, "# CPU ") && scan_cpu(&line, cpu);
    if (!(weft_scan_suffix(&line, "EVENTS]") || weft_scan_suffix(&line, "EVENTS DROPPED]")) ||
        !weft_scan_past(&line, "CPU:") || !scan_cpu(&line, cpu) || !weft_scan_literal(&line, " ["))
        return false;
    weft_scan_literal(&line, "LOST ");
    weft_scan_decimal(&line, count);
    return true;
}

bool weft_ftrace_frame_parse(WeftScan line, WeftName *function, uint64_t *address)
{
    weft_scan_blanks(&line);
    if (!weft_scan_literal(&line, "=>"))
        return false;
    weft_scan_blanks(&line);
    *function = weft_scan_word(&line);
    *address = 0;

    const uint32_t min_address_digits = 8;
    WeftScan word = weft_scan(function->text, function->size);
    if (weft_scan_literal(&word, "<"))
        weft_scan_suffix(&word, ">");
    if (weft_scan_hex(&word, address) && word.next == word.end &&
        function->size >= min_address_digits)
        function->size = 0;
    const char *plus = memchr(function->text, '+', function->size);
    if (plus)
        function->size = (uint32_t)(plus - function->text);
    return true;
}
