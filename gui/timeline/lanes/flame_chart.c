#include "gui/timeline/lanes/flame_chart.h"

#include "gui/timeline/lanes.h"
#include "gui/timeline/lanes/band.h"

#define MOST_ROWS 32U
#define NARROWEST_LABEL 30

/* The depth is judged from this many stacks of each kind, spread evenly. */
#define DEPTH_PROBES 2048U

/* What one column shows. */
typedef struct {
    uint32_t stack;
    bool is_waiting;
} Shown;

/* A frame that has been on the stack since the column `first`. */
typedef struct {
    uint32_t function;
    uint32_t first;
    bool is_waiting;
} OpenBox;

typedef struct {
    WeftSlice columns;
    uint32_t row;
    uint32_t function;
    WeftColor color;
} Label;

typedef struct {
    WeftBand band;
    GArray *labels;
    OpenBox open[MOST_ROWS];
    uint32_t depth;
} Chart;

/* Kernel frames would make the chart as tall again, so only a stack with no others keeps them. */
static uint32_t drawn_part(const WeftStacks *stacks, uint32_t stack)
{
    const uint32_t user = weft_stack_user_part(stacks, stack);
    return weft_stack_has_frame(user) ? user : stack;
}

/* Fills `path` with the stack's outermost parts, shortest first, and returns how many. */
static uint32_t trace_path(const WeftStacks *stacks, uint32_t stack, uint32_t path[MOST_ROWS])
{
    uint32_t depth = 0;
    for (uint32_t s = stack; weft_stack_has_frame(s); s = stacks->stacks[s].caller)
        depth++;
    for (uint32_t row = depth; row-- > 0; stack = stacks->stacks[stack].caller) {
        if (row < MOST_ROWS)
            path[row] = stack;
    }
    return MIN(depth, MOST_ROWS);
}

static uint32_t deepen(const WeftStacks *stacks, uint32_t stack, uint32_t rows)
{
    uint32_t path[MOST_ROWS];
    const uint32_t depth = trace_path(stacks, drawn_part(stacks, stack), path);
    return MAX(depth, rows);
}

uint32_t weft_flame_chart_count_rows(const WeftTrace *trace, uint32_t index)
{
    const WeftThread *thread = &trace->threads[index];
    uint32_t rows = 0;
    for (uint32_t i = 0; i < thread->sample_count; i += thread->sample_count / DEPTH_PROBES + 1)
        rows = deepen(&trace->stacks, thread->samples[i].stack, rows);
    for (uint32_t i = 0; i < thread->wait_count; i += thread->wait_count / DEPTH_PROBES + 1)
        rows = deepen(&trace->stacks, thread->waits[i].stack, rows);
    return rows;
}

static Shown show_column(const WeftTrace *trace, const WeftThread *thread, WeftRange column,
                         WeftHotColumn hot)
{
    const uint32_t interval =
        weft_track_find(&thread->track, column.from + weft_range_length(column) / 2);
    if (interval != WEFT_NONE && weft_state_is_blocked(thread->track.state[interval]))
        return (Shown){drawn_part(&trace->stacks, weft_thread_wait(thread, interval)->stack), true};
    if (hot.sample == WEFT_NONE || interval == WEFT_NONE ||
        weft_state_is_runnable(thread->track.state[interval]))
        return (Shown){WEFT_STACK_NONE, false};
    return (Shown){drawn_part(&trace->stacks, thread->samples[hot.sample].stack), false};
}

static void close_box(Chart *chart, uint32_t column)
{
    const WeftScene *scene = chart->band.scene;
    const uint32_t scale = (uint32_t)scene->scale;
    const uint32_t row = --chart->depth;
    const OpenBox *box = &chart->open[row];
    const WeftWeight weight = {.time = 1, .waiting = box->is_waiting};
    Label label = {{box->first, column},
                   row,
                   box->function,
                   weft_color_of_flame(&scene->state->trace->stacks, box->function, &weight,
                                       scene->painter.theme)};
    const WeftHighlight highlight = scene->state->highlight;
    if (highlight.kind == WEFT_HIGHLIGHT_FUNCTION && highlight.index != box->function)
        label.color = weft_band_fade(scene, label.color);
    if (column - box->first >= NARROWEST_LABEL * scale) {
        g_array_append_val(chart->labels, label);
        label.columns.end -= scale;
    }
    const uint32_t top = row * WEFT_FLAME_ROW_HEIGHT * scale;
    weft_band_fill(&chart->band, label.columns,
                   (WeftSlice){top, top + (WEFT_FLAME_ROW_HEIGHT - 1) * scale}, label.color);
}

/* A caller keeps one box across its runs and waits, and looks waiting only if it always was. */
static void enter_stack(Chart *chart, uint32_t column, Shown shown, uint32_t rows)
{
    const WeftStacks *stacks = &chart->band.scene->state->trace->stacks;
    uint32_t path[MOST_ROWS];
    uint32_t depth = trace_path(stacks, shown.stack, path);
    depth = MIN(depth, rows);
    uint32_t kept = 0;
    while (kept < MIN(depth, chart->depth) &&
           chart->open[kept].function == weft_stack_frame(stacks, path[kept])->function)
        chart->open[kept++].is_waiting &= shown.is_waiting;
    while (chart->depth > kept)
        close_box(chart, column);
    for (; chart->depth < depth; chart->depth++)
        chart->open[chart->depth] = (OpenBox){
            weft_stack_frame(stacks, path[chart->depth])->function, column, shown.is_waiting};
}

void weft_flame_chart_paint(const WeftScene *scene, uint32_t thread, uint32_t rows, double y)
{
    const WeftTrace *trace = scene->state->trace;
    g_autofree WeftHotColumn *hot = g_new(WeftHotColumn, scene->column_count);
    weft_hotspots_columns(scene->state->document->hotspots, thread, scene->edges,
                          scene->column_count, hot);

    g_autoptr(GArray) labels = g_array_new(false, false, sizeof(Label));
    Chart chart = {weft_band_begin(scene, (int)rows * WEFT_FLAME_ROW_HEIGHT), labels, .depth = 0};
    Shown last = {WEFT_STACK_NONE, false};
    for (uint32_t i = 0; i < scene->column_count; i++) {
        const WeftRange column = {scene->edges[i], scene->edges[i + 1]};
        if (weft_range_length(column) == 0)
            continue;
        const Shown shown = show_column(trace, &trace->threads[thread], column, hot[i]);
        if (shown.stack != last.stack || shown.is_waiting != last.is_waiting)
            enter_stack(&chart, i, shown, rows);
        last = shown;
    }
    while (chart.depth > 0)
        close_box(&chart, scene->column_count);
    weft_band_finish(&chart.band);
    weft_band_paint(&chart.band, y);

    for (guint i = 0; i < labels->len; i++) {
        const Label *label = &g_array_index(labels, Label, i);
        const WeftBox box =
            weft_scene_box(scene, label->columns, y + label->row * WEFT_FLAME_ROW_HEIGHT,
                           WEFT_FLAME_ROW_HEIGHT - 1);
        weft_paint_text(&scene->painter, (WeftBox){box.x + 3, box.y, box.width - 5, box.height},
                        trace->stacks.functions[label->function].name, WEFT_TEXT_SMALL,
                        weft_color_of_text_on(label->color));
    }
}

uint32_t weft_flame_chart_find(const WeftSessionState *state, uint32_t thread, WeftRange column,
                               uint32_t row)
{
    const int64_t edges[] = {column.from, column.to};
    WeftHotColumn hot;
    weft_hotspots_columns(state->document->hotspots, thread, edges, 1, &hot);
    const Shown shown = show_column(state->trace, &state->trace->threads[thread], column, hot);
    uint32_t path[MOST_ROWS];
    return row < trace_path(&state->trace->stacks, shown.stack, path) ? path[row] : WEFT_STACK_NONE;
}
