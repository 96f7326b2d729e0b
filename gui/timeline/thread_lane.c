#include "gui/timeline/thread_lane.h"

#include "analysis/model/track_columns.h"
#include "gui/timeline/band.h"

#define LANE_GAP 3

/* In logical pixels. A life drawn narrower would look like an empty lane. */
#define NARROWEST_LIFE 3

/* Shares are large, so they are fetched in batches that stay in the first-level cache. */
#define BATCH_COLUMNS 64U

typedef struct {
    WeftColor inks[WEFT_INK_COUNT];
    WeftColor ranks[WEFT_HOTSPOT_UNSAMPLED];
} Colors;

typedef struct {
    WeftBand band;
    WeftLaneColumns columns;
    WeftSlice state_rows;
    WeftSlice ribbon_rows;
    Colors colors[2]; /* by whether the column is marked */
} Lane;

/* Colours for the states in `bright`, and faded ones for the rest. */
static Colors choose_colors(const WeftScene *scene, WeftMarksStates bright)
{
    Colors colors;
    for (unsigned index = 0; index < WEFT_INK_COUNT; index++) {
        const WeftInk ink = (WeftInk)index;
        const WeftColor color = weft_ink_color(ink, scene->painter.theme);
        if (ink == WEFT_INK_UNKNOWN)
            colors.inks[ink] = color | WEFT_HATCHED;
        else
            colors.inks[ink] = weft_ink_states(ink) & bright ? color : weft_band_fade(scene, color);
    }
    for (uint32_t rank = 0; rank < WEFT_HOTSPOT_UNSAMPLED; rank++) {
        const WeftColor color = weft_hotspot_color(rank, scene->painter.theme);
        colors.ranks[rank] = bright & WEFT_MARKS_RUNNING ? color : weft_band_fade(scene, color);
    }
    return colors;
}

static void paint_ribbon(Lane *lane, uint32_t column, const Colors *colors)
{
    const uint8_t rank = lane->columns.hot[column].rank;
    if (rank != WEFT_HOTSPOT_UNSAMPLED)
        weft_band_fill(&lane->band, (WeftSlice){column, column + 1}, lane->ribbon_rows,
                       colors->ranks[rank]);
}

static void paint_column(Lane *lane, uint32_t column, const WeftShares *shares, int64_t length)
{
    const bool is_marked = !lane->columns.is_marked || lane->columns.is_marked[column];
    const Colors *colors = &lane->colors[is_marked];
    const float per_nanosecond = 1 / (float)length;

    WeftInkShare parts[WEFT_INK_COUNT];
    WeftLayer layers[WEFT_INK_COUNT];
    const uint32_t count = weft_inks_split(shares, parts);
    WeftInkShare most = {WEFT_REASON_NONE, 0};
    for (uint32_t i = 0; i < count; i++) {
        layers[i] = (WeftLayer){colors->inks[parts[i].ink], (float)parts[i].time * per_nanosecond};
        most = parts[i].time > most.time ? parts[i] : most;
    }
    lane->columns.inks[column] = most.ink;
    weft_band_pile(&lane->band, column, lane->state_rows, layers, count);

    /* A profile without scheduler events has samples in time that is otherwise unknown. */
    if (shares->state[WEFT_STATE_RUNNING] + shares->state[WEFT_STATE_UNKNOWN] > 0)
        paint_ribbon(lane, column, colors);
}

/* The short way, for columns that all lie in one span or outside the thread's life. */
static bool paint_if_uniform(Lane *lane, const WeftThread *thread, WeftSlice columns)
{
    const int64_t *edges = lane->band.scene->edges;
    const WeftRange range = {edges[columns.first], edges[columns.end]};
    const WeftRange life = weft_thread_life(thread);
    WeftInk ink = WEFT_REASON_NONE;
    if (range.to > life.from && range.from < life.to) {
        const uint32_t interval = weft_track_find(&thread->track, range.from);
        if (lane->columns.is_marked || interval == WEFT_NONE ||
            thread->track.start[interval + 1] < range.to ||
            thread->track.state[interval] == WEFT_STATE_UNKNOWN)
            return false;
        ink = weft_ink_of_interval(&thread->track, interval);
        weft_band_fill(&lane->band, columns, lane->state_rows, lane->colors[true].inks[ink]);
    }
    for (uint32_t i = columns.first; i < columns.end; i++) {
        lane->columns.inks[i] = ink;
        if (ink == WEFT_INK_RUNNING)
            paint_ribbon(lane, i, &lane->colors[true]);
    }
    return true;
}

static void paint_states(Lane *lane, const WeftThread *thread)
{
    const WeftScene *scene = lane->band.scene;
    for (uint32_t first = 0; first < scene->column_count; first += BATCH_COLUMNS) {
        const uint32_t count = MIN(BATCH_COLUMNS, scene->column_count - first);
        if (paint_if_uniform(lane, thread, (WeftSlice){first, first + count}))
            continue;
        WeftShares shares[BATCH_COLUMNS];
        weft_track_columns(&thread->track, scene->edges + first, count, shares);
        for (uint32_t i = first; i < first + count; i++) {
            if (!weft_scene_column_is_empty(scene, i))
                paint_column(lane, i, &shares[i - first], scene->edges[i + 1] - scene->edges[i]);
            else
                lane->columns.inks[i] = lane->columns.inks[i - 1];
        }
    }
}

/* Draws a life that is too short to see as a mark with the shares of all of it. */
static void widen_short_life(Lane *lane, const WeftThread *thread)
{
    const WeftScene *scene = lane->band.scene;
    const WeftRange life = weft_thread_life(thread);
    const double left = weft_axis_x(scene->axis, life.from);
    const uint32_t width = (uint32_t)(NARROWEST_LIFE * scene->scale);
    if (weft_range_length(weft_range_intersect(life, scene->axis.range)) <= 0 ||
        weft_axis_x(scene->axis, life.to) - left >= NARROWEST_LIFE || scene->column_count < width)
        return;
    WeftShares shares;
    weft_track_shares(&thread->track, life, &shares);
    const uint32_t first =
        MIN((uint32_t)(MAX(left, 0) * scene->scale), scene->column_count - width);
    for (uint32_t i = first; i < first + width; i++)
        paint_column(lane, i, &shares, weft_range_length(life));
}

static void outline_path(Lane *lane)
{
    const WeftScene *scene = lane->band.scene;
    const WeftSlice rows = {0, 2 * (uint32_t)scene->scale};
    for (uint32_t i = 0; i < scene->column_count; i++) {
        if (lane->columns.is_marked[i])
            weft_band_fill(&lane->band, (WeftSlice){i, i + 1}, rows, scene->painter.foreground);
    }
}

void weft_thread_lane_paint(const WeftScene *scene, uint32_t thread, int height)
{
    const WeftSessionState *state = scene->state;
    const uint32_t count = scene->column_count;
    const bool is_sampled = state->trace->threads[thread].sample_count > 0 ||
                            (state->document->target->has_thread[thread] &&
                             state->document->hotspots->sample_count > 0);
    const bool has_ribbon = is_sampled && state->overlays & WEFT_OVERLAY_HOTSPOTS;
    const int band_height = height - LANE_GAP;
    const int state_height = has_ribbon ? band_height - (band_height + 3) / 4 : band_height;
    const WeftMarks *marks = state->marks ? state->marks : state->critical_path;
    const uint32_t scale = (uint32_t)scene->scale;

    g_autofree WeftInk *inks = g_new(WeftInk, count);
    g_autofree WeftHotColumn *hot = g_new(WeftHotColumn, count);
    g_autofree bool *is_marked = marks ? g_new(bool, count) : NULL;
    Lane lane = {
        .band = weft_band_begin(scene, band_height),
        .columns = {thread, inks, hot, is_marked, 2, state_height},
        .state_rows = {0, (uint32_t)state_height * scale},
        .ribbon_rows = {(uint32_t)(state_height + 1) * scale, (uint32_t)band_height * scale},
    };
    lane.colors[true] = choose_colors(scene, marks ? marks->states : WEFT_MARKS_ANY);
    if (marks) {
        lane.colors[false] = choose_colors(scene, 0);
        weft_marks_columns(marks, thread, scene->edges, count, is_marked);
    }
    weft_hotspots_columns(state->document->hotspots, thread, scene->edges, count, hot);
    paint_states(&lane, &state->trace->threads[thread]);
    widen_short_life(&lane, &state->trace->threads[thread]);
    if (marks && marks == state->critical_path)
        outline_path(&lane);
    weft_band_finish(&lane.band, lane.columns.y);
    weft_thread_lane_label(scene, &lane.columns);
}
