#include "gui/timeline/lanes/thread_lane.h"

#include "analysis/model/index/search.h"
#include "analysis/model/index/track_columns.h"
#include "gui/timeline/lanes/thread_labels.h"

#include <string.h>

#define LANE_GAP 3
#define LANE_TOP 2

/* In logical pixels. A life drawn narrower would look like an empty lane. */
#define NARROWEST_LIFE 3

/* The edge of a column may move by one part in this many of a device pixel, which nobody sees. */
#define SLACK_PART 3

typedef struct {
    WeftLayer layers[WEFT_CATEGORY_COUNT];
    WeftColor ranks[WEFT_HOTSPOT_UNSAMPLED];
} Colors;

typedef struct {
    WeftThreadImage image;
    const WeftTrack *track;
    uint32_t state_rows;
    WeftSlice ribbon_rows;

    /* A layer for each category that the thread ever has, from the bottom. */
    WeftCategoryShare categories[WEFT_CATEGORY_COUNT];
    uint32_t layer_count;
    uint8_t layer_of_kind[WEFT_STATE_COUNT * WEFT_REASON_COUNT];
    Colors colors[2]; /* by whether the column is marked */
} Lane;

static void list_layers(Lane *lane)
{
    const WeftTrackKinds *kinds = lane->track->kinds;
    WeftShares occurring = {0};
    for (const WeftTrackKind *kind = kinds->items; kind < kinds->items + kinds->count; kind++) {
        occurring.state[kind->state]++;
        occurring.reason[kind->reason]++;
    }
    lane->layer_count = weft_categories_split(&occurring, lane->categories);
    for (uint32_t kind = 0; kind < kinds->count; kind++) {
        const WeftCategory category =
            weft_category_of(kinds->items[kind].state, kinds->items[kind].reason);
        for (uint32_t layer = 0; layer < lane->layer_count; layer++) {
            if (lane->categories[layer].category == category)
                lane->layer_of_kind[kind] = (uint8_t)layer;
        }
    }
}

/* Colours for the states in `bright`, and faded ones for the rest. */
static Colors choose_colors(const Lane *lane, WeftMarksStates bright)
{
    const WeftScene *scene = lane->image.band.scene;
    Colors colors = {0};
    for (uint32_t layer = 0; layer < lane->layer_count; layer++) {
        const WeftCategory category = lane->categories[layer].category;
        WeftColor color = weft_category_color(category, scene->painter.theme);
        if (category == WEFT_CATEGORY_UNKNOWN)
            color |= WEFT_HATCHED;
        else if (!(weft_category_states(category) & bright))
            color = weft_band_fade(scene, color);
        colors.layers[layer].color = color;
    }
    for (uint32_t rank = 0; rank < WEFT_HOTSPOT_UNSAMPLED; rank++) {
        const WeftColor color = weft_hotspot_color(rank, scene->painter.theme);
        colors.ranks[rank] = bright & WEFT_MARKS_RUNNING ? color : weft_band_fade(scene, color);
    }
    return colors;
}

/* A profile without scheduler events has samples in time that is otherwise unknown. */
static bool may_have_run(const Lane *lane, const WeftLayer *layers)
{
    const uint32_t last = lane->layer_count - 1;
    return (lane->categories[0].category == WEFT_CATEGORY_RUNNING && layers[0].share > 0) ||
           (lane->categories[last].category == WEFT_CATEGORY_UNKNOWN && layers[last].share > 0);
}

/* `times` are by the track's kinds. */
static void paint_column(Lane *lane, uint32_t column, const int64_t *times, int64_t length)
{
    Colors *colors = &lane->colors[!lane->image.is_marked || lane->image.is_marked[column]];
    WeftLayer *layers = colors->layers;
    const float per_nanosecond = 1 / (float)length;
    for (uint32_t kind = 0, count = lane->track->kinds->count; kind < count; kind++)
        layers[lane->layer_of_kind[kind]].share += (float)times[kind] * per_nanosecond;
    weft_band_pile(&lane->image.band, column, lane->state_rows, layers, lane->layer_count);

    const uint8_t rank = lane->image.hot[column].rank;
    if (rank != WEFT_HOTSPOT_UNSAMPLED && may_have_run(lane, layers))
        weft_band_fill(&lane->image.band, (WeftSlice){column, column + 1}, lane->ribbon_rows,
                       colors->ranks[rank]);

    /* Shares are not negative, so their bits compare as they do, and without a branch. */
    uint64_t most = WEFT_REASON_NONE;
    for (uint32_t layer = 0, count = lane->layer_count; layer < count; layer++) {
        uint32_t bits = 0;
        memcpy(&bits, &layers[layer].share, sizeof bits);
        most = MAX(most, (uint64_t)bits << 8 | lane->categories[layer].category);
        layers[layer].share = 0;
    }
    lane->image.categories[column] = most >> 8 ? (WeftCategory)most : WEFT_REASON_NONE;
}

static void paint_states(Lane *lane, WeftRange life)
{
    const WeftScene *scene = lane->image.band.scene;
    const uint32_t first = weft_times_count_until(scene->edges + 1, scene->column_count, life.from);
    const uint32_t end = weft_times_count_until(scene->edges, scene->column_count, life.to);
    const size_t kinds = lane->track->kinds->count;
    if (first >= end)
        return;
    g_autofree int64_t *times = g_new(int64_t, (end - first) * kinds);
    g_autofree int64_t *edges = g_new(int64_t, end - first + 1);
    const int64_t slack = weft_range_length(scene->axis.range) / scene->column_count / SLACK_PART;
    weft_track_rounded_columns(lane->track, scene->edges + first, end - first, slack, edges, times);
    for (uint32_t i = first; i < end; i++) {
        if (!weft_scene_column_is_empty(scene, i))
            paint_column(lane, i, times + (i - first) * kinds,
                         edges[i - first + 1] - edges[i - first]);
        else if (i > 0)
            lane->image.categories[i] = lane->image.categories[i - 1];
    }
}

static bool is_too_short_to_see(const WeftScene *scene, WeftRange life)
{
    return weft_range_length(weft_range_intersect(life, scene->axis.range)) > 0 &&
           weft_axis_x(scene->axis, life.to) - weft_axis_x(scene->axis, life.from) <
               NARROWEST_LIFE &&
           scene->axis.width >= NARROWEST_LIFE;
}

/* Draws a mark with the shares of the whole life. */
static void paint_short_life(Lane *lane, WeftRange life)
{
    const WeftScene *scene = lane->image.band.scene;
    const uint32_t width = (uint32_t)(NARROWEST_LIFE * scene->scale);
    const double left = MAX(weft_axis_x(scene->axis, life.from), 0);
    const uint32_t first = MIN((uint32_t)(left * scene->scale), scene->column_count - width);
    g_autofree int64_t *times = g_new(int64_t, lane->track->kinds->count);
    weft_track_kind_columns(lane->track, (const int64_t[]){life.from, life.to}, 1, times);
    for (uint32_t i = first; i < first + width; i++)
        paint_column(lane, i, times, weft_range_length(life));
}

static void outline_path(Lane *lane)
{
    const WeftScene *scene = lane->image.band.scene;
    const WeftSlice rows = {0, 2 * (uint32_t)scene->scale};
    for (uint32_t i = 0; i < scene->column_count; i++) {
        if (lane->image.is_marked[i])
            weft_band_fill(&lane->image.band, (WeftSlice){i, i + 1}, rows,
                           scene->painter.foreground);
    }
}

static bool has_ribbon(const WeftSessionState *state, uint32_t thread)
{
    const WeftDocument *document = state->document;
    return state->overlays & WEFT_OVERLAY_HOTSPOTS &&
           (state->trace->threads[thread].sample_count > 0 ||
            (document->target->has_thread[thread] && document->hotspots->sample_count > 0));
}

WeftThreadImage weft_thread_lane_render(const WeftScene *scene, uint32_t thread, int height)
{
    const WeftSessionState *state = scene->state;
    const uint32_t count = scene->column_count;
    const int band_height = height - LANE_GAP;
    const int state_height = band_height - (has_ribbon(state, thread) ? (band_height + 3) / 4 : 0);
    const WeftMarks *marks = state->marks ? state->marks : state->critical_path;
    const uint32_t scale = (uint32_t)scene->scale;

    Lane lane = {
        .image =
            {
                .band = weft_band_begin(scene, band_height),
                .thread = thread,
                .categories = g_new0(WeftCategory, count),
                .hot = g_new(WeftHotColumn, count),
                .is_marked = marks ? g_new(bool, count) : NULL,
                .y = LANE_TOP,
                .height = state_height,
            },
        .track = &state->trace->threads[thread].track,
        .state_rows = (uint32_t)state_height * scale,
        .ribbon_rows = {(uint32_t)(state_height + 1) * scale, (uint32_t)band_height * scale},
    };
    list_layers(&lane);
    lane.colors[true] = choose_colors(&lane, marks ? marks->states : WEFT_MARKS_ANY);
    if (marks) {
        lane.colors[false] = choose_colors(&lane, 0);
        weft_marks_columns(marks, thread, scene->edges, count, lane.image.is_marked);
    }
    weft_hotspots_columns(state->document->hotspots, thread, scene->edges, count, lane.image.hot);

    const WeftRange life = weft_thread_life(&state->trace->threads[thread]);
    if (is_too_short_to_see(scene, life))
        paint_short_life(&lane, life);
    else if (weft_range_length(life) > 0)
        paint_states(&lane, life);
    if (marks && marks == state->critical_path)
        outline_path(&lane);
    weft_band_finish(&lane.image.band);
    return lane.image;
}

void weft_thread_lane_paint(WeftThreadImage *image, GArray *captions)
{
    weft_band_paint(&image->band, image->y);
    weft_thread_labels_list(image->band.scene, image, captions);
    g_free(image->categories);
    g_free(image->hot);
    g_free(image->is_marked);
}
