#include "gui/timeline/lanes/thread_labels.h"

#include "analysis/query/profile/units.h"
#include "gui/timeline/lanes/captions.h"

/* In logical pixels. */
#define NARROWEST_LABEL 48
#define LOWEST_LABEL 11
#define PADDING 5

/* A stretch is named after a lock only if this many of its waits, spread evenly, agree on it. */
#define LOCK_PROBES 32U

/* A function that has less of a stretch's samples than this does not sum it up. */
#define SUMMARY_FUNCTION_SHARE 0.5

static uint32_t agreed_lock(const WeftThread *thread, WeftRange range, WeftCategory category)
{
    const WeftSlice waits = weft_thread_waits(thread, range);
    const uint32_t step = (waits.end - waits.first) / LOCK_PROBES + 1;
    uint32_t lock = WEFT_NONE;
    for (uint32_t i = waits.first; i < waits.end; i += step) {
        const WeftWait *wait = &thread->waits[i];
        if (thread->track.reason[wait->interval] != category || wait->lock == WEFT_NONE)
            continue;
        if (lock != WEFT_NONE && lock != wait->lock)
            return WEFT_NONE;
        lock = wait->lock;
    }
    return lock;
}

static const char *name_category(const WeftTrace *trace, uint32_t thread, WeftRange range,
                                 WeftCategory category)
{
    if (weft_category_states(category) != WEFT_MARKS_BLOCKED)
        return weft_category_label(category);
    const uint32_t lock = agreed_lock(&trace->threads[thread], range, category);
    return lock != WEFT_NONE && trace->locks[lock].name ? trace->locks[lock].name
                                                        : weft_category_label(category);
}

/* 0 with none. */
static uint32_t function_of_column(const WeftScene *scene, const WeftThreadImage *image,
                                   uint32_t column)
{
    const uint32_t sample = image->hot[column].sample;
    if (image->categories[column] != WEFT_CATEGORY_RUNNING || sample == WEFT_NONE ||
        !(scene->state->overlays & WEFT_OVERLAY_HOTSPOTS))
        return 0;
    const WeftThread *thread = &scene->state->trace->threads[image->thread];
    return scene->state->document->hotspots->function_of_stack[thread->samples[sample].stack];
}

static WeftRange range_of(const WeftScene *scene, WeftSlice slice)
{
    return (WeftRange){scene->edges[slice.first], scene->edges[slice.end]};
}

/* The category with the most time. */
static WeftCategoryShare main_category(const WeftThread *thread, WeftRange range)
{
    WeftShares shares;
    WeftCategoryShare parts[WEFT_CATEGORY_COUNT];
    weft_track_shares(&thread->track, range, &shares);
    WeftCategoryShare most = {WEFT_REASON_NONE, 0};
    for (uint32_t i = weft_categories_split(&shares, parts); i-- > 0;)
        most = parts[i].time > most.time ? parts[i] : most;
    return most;
}

/* Columns that only look alike, and are a mixture, get no caption: it would hide the rest. */
static void label_span(const WeftScene *scene, const WeftThreadImage *image, WeftSlice slice,
                       GArray *captions)
{
    const WeftTrace *trace = scene->state->trace;
    const WeftRange range = range_of(scene, slice);
    const WeftCategory category = image->categories[slice.first];
    if (category == WEFT_REASON_NONE || category == WEFT_CATEGORY_UNKNOWN)
        return;
    const int64_t length = weft_range_length(range);
    if (main_category(&trace->threads[image->thread], range).time < length - length / 10)
        return;
    const uint32_t function = function_of_column(scene, image, slice.first);
    const char *text = function ? trace->stacks.functions[function].name
                                : name_category(trace, image->thread, range, category);

    WeftBox box = weft_scene_box(scene, slice, image->y, image->height);
    box.x += PADDING;
    box.width -= 2 * PADDING;
    const WeftMarks *marks =
        scene->state->marks ? scene->state->marks : scene->state->critical_path;
    const bool is_faded = marks && !(image->is_marked[(slice.first + slice.end) / 2] &&
                                     marks->states & weft_category_states(category));
    const WeftColor color =
        is_faded ? scene->painter.faded_text
                 : weft_color_of_text_on(weft_category_color(category, scene->painter.theme));
    /* A name is worth showing in part; what the colour already says is not. */
    const WeftCaption caption = {box, text, text != weft_category_label(category), 0, color};
    if (caption.is_name || category != WEFT_CATEGORY_RUNNING)
        g_array_append_val(captions, caption);
}

void weft_thread_labels_list(const WeftScene *scene, const WeftThreadImage *image, GArray *captions)
{
    if (image->height < LOWEST_LABEL)
        return;
    for (WeftSlice slice = {0}; slice.end < scene->column_count; slice.first = slice.end) {
        const WeftCategory category = image->categories[slice.first];
        const uint32_t function = function_of_column(scene, image, slice.first);
        while (slice.end < scene->column_count && image->categories[slice.end] == category &&
               function_of_column(scene, image, slice.end) == function)
            slice.end++;
        if (slice.end - slice.first >= (uint32_t)(NARROWEST_LABEL * scene->scale))
            label_span(scene, image, slice, captions);
    }
}

static const char *name_main_function(const WeftHotspots *hotspots, uint32_t thread,
                                      WeftRange range)
{
    const WeftHotspotCounts counts = weft_hotspots_count(hotspots, thread, range);
    int64_t weight = 0;
    for (uint32_t rank = 0; rank <= WEFT_HOTSPOT_OTHER; rank++)
        weight += counts.by_rank[rank];
    for (uint32_t rank = 0; rank < hotspots->count; rank++) {
        if ((double)counts.by_rank[rank] > SUMMARY_FUNCTION_SHARE * (double)weight)
            return hotspots->trace->stacks.functions[hotspots->functions[rank]].name;
    }
    return NULL;
}

char *weft_thread_labels_sum_up(const WeftSessionState *state, uint32_t index)
{
    const WeftThread *thread = &state->trace->threads[index];
    const WeftRange range = weft_range_intersect(state->view, weft_thread_life(thread));
    const WeftCategoryShare most = main_category(thread, range);
    if (most.time == 0)
        return NULL;
    const char *function = most.category == WEFT_CATEGORY_RUNNING
                               ? name_main_function(state->document->hotspots, index, range)
                               : NULL;
    return g_strdup_printf("%s %s%s%s",
                           weft_format_whole_percent(most.time, weft_range_length(range)).text,
                           name_category(state->trace, index, range, most.category),
                           function ? ", mostly " : "", function ? function : "");
}
