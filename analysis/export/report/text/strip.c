#include "analysis/export/report/text/strip.h"

#include "analysis/model/index/track_columns.h"
#include "analysis/query/profile/units.h"

#include <string.h>

typedef enum {
    MARK_RUNNING,
    MARK_PARTLY_RUNNING,
    MARK_RUNNABLE,
    MARK_LOCK,
    MARK_INPUT_OUTPUT,
    MARK_BLOCKED,
    MARK_UNKNOWN,
    MARK_ABSENT,
} Mark;

static const struct {
    const char *ascii;
    const char *unicode;
    WeftStyle style;
    const char *label;
} marks[] = {
    [MARK_RUNNING] = {"#", "▇", WEFT_STYLE_GREEN, "running"},
    [MARK_PARTLY_RUNNING] = {"=", "▃", WEFT_STYLE_GREEN, "partly running"},
    [MARK_RUNNABLE] = {"+", "+", WEFT_STYLE_YELLOW, "waiting for a CPU"},
    [MARK_LOCK] = {"L", "L", WEFT_STYLE_RED, "lock"},
    [MARK_INPUT_OUTPUT] = {"I", "I", WEFT_STYLE_BLUE, "I/O"},
    [MARK_BLOCKED] = {".", "·", WEFT_STYLE_DIM, "other wait"},
    [MARK_UNKNOWN] = {"?", "?", WEFT_STYLE_DIM, "unknown"},
    [MARK_ABSENT] = {" ", " ", WEFT_STYLE_PLAIN, NULL},
};

/* A column counts as running, or as partly running, from these shares of its time. */
#define RUNNING_SHARE 0.8
#define PARTLY_RUNNING_SHARE 0.4

static Mark choose_mark(const WeftShares *shares)
{
    const int64_t total = weft_shares_total(shares);
    if (total == 0)
        return MARK_ABSENT;
    const double running = (double)shares->state[WEFT_STATE_RUNNING] / (double)total;
    if (running >= PARTLY_RUNNING_SHARE)
        return running >= RUNNING_SHARE ? MARK_RUNNING : MARK_PARTLY_RUNNING;

    const int64_t *reason = shares->reason;
    int64_t times[MARK_ABSENT] = {
        [MARK_RUNNABLE] = weft_shares_runnable(shares),
        [MARK_LOCK] = reason[WEFT_REASON_MUTEX] + reason[WEFT_REASON_RWLOCK] +
                      reason[WEFT_REASON_KERNEL_LOCK],
        [MARK_INPUT_OUTPUT] = reason[WEFT_REASON_DISK] + reason[WEFT_REASON_PAGE_FAULT] +
                              reason[WEFT_REASON_PIPE] + reason[WEFT_REASON_SOCKET],
        [MARK_UNKNOWN] = shares->state[WEFT_STATE_UNKNOWN],
    };
    times[MARK_BLOCKED] = weft_shares_blocked(shares) - times[MARK_LOCK] - times[MARK_INPUT_OUTPUT];
    Mark best = MARK_RUNNABLE;
    for (Mark mark = best; mark < MARK_ABSENT; mark++)
        if (times[mark] > times[best])
            best = mark;
    return best;
}

static const char *glyph(const WeftTerminal *terminal, Mark mark)
{
    return terminal->has_unicode ? marks[mark].unicode : marks[mark].ascii;
}

int64_t *weft_strip_edges(WeftRange range, uint32_t count)
{
    const int64_t length = weft_range_length(range);
    int64_t *edges = g_new(int64_t, count + 1);
    for (uint32_t i = 0; i <= count; i++)
        edges[i] = range.from + length / count * i + length % count * i / count;
    return edges;
}

WeftShares *weft_strip_sum_columns(const WeftTrace *trace, const GArray *threads,
                                   const int64_t *edges, uint32_t count)
{
    WeftShares *sums = g_new0(WeftShares, count);
    g_autofree WeftShares *shares = g_new(WeftShares, count);
    for (guint i = 0; i < threads->len; i++) {
        weft_track_columns(&trace->threads[g_array_index(threads, uint32_t, i)].track, edges, count,
                           shares);
        for (uint32_t column = 0; column < count; column++)
            weft_shares_add(&sums[column], &shares[column]);
    }
    return sums;
}

void weft_strip_put_ruler(const WeftScope *scope, WeftTerminal *terminal, int columns)
{
    const int64_t origin = scope->trace->range.from;
    const int64_t step = weft_range_length(scope->range) / columns;
    const WeftFigure left = scope->range.from == origin
                                ? (WeftFigure){"0"}
                                : weft_format_seconds(scope->range.from - origin, step);
    const WeftFigure right = weft_format_seconds(scope->range.to - origin, step);
    const int gap = columns - (int)(strlen(left.text) + strlen(right.text));
    if (gap < 1) {
        weft_terminal_pad(terminal, columns);
        return;
    }
    weft_terminal_put(terminal, WEFT_STYLE_DIM, left.text);
    weft_terminal_pad(terminal, gap);
    weft_terminal_put(terminal, WEFT_STYLE_DIM, right.text);
}

void weft_strip_put(WeftStrips *strips, WeftTerminal *terminal, const GArray *threads, int columns)
{
    const uint32_t count = (uint32_t)columns;
    g_autofree int64_t *edges = weft_strip_edges(strips->scope->range, count);
    g_autofree WeftShares *sums =
        weft_strip_sum_columns(strips->scope->trace, threads, edges, count);
    g_autoptr(GString) run = g_string_new(NULL);
    for (uint32_t column = 0; column < count;) {
        const Mark mark = choose_mark(&sums[column]);
        for (g_string_truncate(run, 0); column < count && choose_mark(&sums[column]) == mark;
             column++)
            g_string_append(run, glyph(terminal, mark));
        weft_terminal_put(terminal, marks[mark].style, run->str);
        strips->used |= 1U << mark;
    }
}

void weft_strip_put_legend(const WeftStrips *strips, WeftTerminal *terminal)
{
    int column = 0;
    for (Mark mark = 0; mark < MARK_ABSENT; mark++) {
        if (!(strips->used & 1U << mark))
            continue;
        const int width = (int)(strlen("  # ") + strlen(marks[mark].label));
        if (column + width > terminal->width) {
            weft_terminal_end_line(terminal);
            column = 0;
        }
        weft_terminal_pad(terminal, 2);
        weft_terminal_put(terminal, marks[mark].style, glyph(terminal, mark));
        weft_terminal_pad(terminal, 1);
        weft_terminal_put(terminal, WEFT_STYLE_DIM, marks[mark].label);
        column += width;
    }
    if (column > 0)
        weft_terminal_end_line(terminal);
}
