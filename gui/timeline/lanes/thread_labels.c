#include "gui/timeline/lanes/thread_labels.h"

#include "gui/widgets/labels.h"

/* In logical pixels. */
#define NARROWEST_LABEL 48
#define NARROWEST_SUMMARY 260
#define LOWEST_LABEL 11
#define PADDING 5

/* Spans wider than this on average can be read from their colours, which a summary would hide. */
#define WIDEST_MEAN_SPAN 3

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

static void paint_chip(const WeftScene *scene, WeftBox box, const char *text)
{
    const WeftPainter *painter = &scene->painter;
    const double width =
        MIN(weft_text_width(painter, text, WEFT_TEXT_SMALL) + 2 * PADDING, box.width - 2 * PADDING);
    const double height = MIN(box.height, 15);
    const WeftBox chip = {(int)(box.x + (box.width - width) / 2),
                          (int)(box.y + (box.height - height) / 2), width, height};
    weft_paint_pill(painter, chip, painter->background, 0.88);
    weft_paint_text(painter, chip, text, WEFT_TEXT_SMALL | WEFT_TEXT_CENTERED, painter->foreground);
}

/* Returns false if the columns only look alike, and are a mixture. */
static bool label_span(const WeftScene *scene, const WeftThreadImage *image, WeftSlice slice)
{
    const WeftTrace *trace = scene->state->trace;
    const WeftRange range = range_of(scene, slice);
    const WeftCategory category = image->categories[slice.first];
    if (category == WEFT_REASON_NONE || category == WEFT_CATEGORY_UNKNOWN)
        return true;
    const int64_t length = weft_range_length(range);
    if (main_category(&trace->threads[image->thread], range).time < length - length / 10)
        return false;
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
        is_faded ? scene->painter.dim
                 : weft_color_of_text_on(weft_category_color(category, scene->painter.theme));
    /* A name is worth showing in part; what the colour already says is not. */
    const bool is_name = text != weft_category_label(category);
    if (is_name || (category != WEFT_CATEGORY_RUNNING &&
                    weft_text_width(&scene->painter, text, WEFT_TEXT_SMALL) <= box.width))
        weft_paint_text(&scene->painter, box, text, WEFT_TEXT_SMALL | WEFT_TEXT_CENTERED, color);
    return true;
}

static const char *name_main_function(const WeftScene *scene, const WeftThreadImage *image,
                                      WeftRange range)
{
    const WeftHotspots *hotspots = scene->state->document->hotspots;
    const WeftHotspotCounts counts = weft_hotspots_count(hotspots, image->thread, range);
    int64_t weight = 0;
    for (uint32_t rank = 0; rank <= WEFT_HOTSPOT_OTHER; rank++)
        weight += counts.by_rank[rank];
    for (uint32_t rank = 0; rank < hotspots->count; rank++) {
        if ((double)counts.by_rank[rank] > SUMMARY_FUNCTION_SHARE * (double)weight)
            return hotspots->trace->stacks.functions[hotspots->functions[rank]].name;
    }
    return NULL;
}

static void sum_up(const WeftScene *scene, const WeftThreadImage *image, WeftSlice slice)
{
    const WeftTrace *trace = scene->state->trace;
    const WeftBox box = weft_scene_box(scene, slice, image->y, image->height);
    if (box.width < NARROWEST_SUMMARY)
        return;
    const WeftRange range = range_of(scene, slice);
    const WeftCategoryShare most = main_category(&trace->threads[image->thread], range);
    if (most.time == 0)
        return;
    const WeftSlice spans = weft_track_slice(&trace->threads[image->thread].track, range);
    if (spans.end - spans.first < box.width / WIDEST_MEAN_SPAN &&
        most.category != WEFT_REASON_MUTEX)
        return;
    const WeftFigure share = weft_format_whole_percent(most.time, weft_range_length(range));
    const char *name = name_category(trace, image->thread, range, most.category);
    const char *function =
        most.category == WEFT_CATEGORY_RUNNING ? name_main_function(scene, image, range) : NULL;
    const bool is_wait = weft_category_states(most.category) == WEFT_MARKS_BLOCKED &&
                         most.category != WEFT_REASON_UNKNOWN;
    g_autofree char *text =
        function ? g_strdup_printf("%s running, mostly %s", share.text, function)
                 : g_strdup_printf("%s %s%s", share.text, is_wait ? "waiting: " : "", name);
    paint_chip(scene, box, text);
}

void weft_thread_labels_paint(const WeftScene *scene, const WeftThreadImage *image)
{
    if (image->height < LOWEST_LABEL)
        return;
    uint32_t unlabelled = 0;
    for (WeftSlice slice = {0}; slice.end < scene->column_count; slice.first = slice.end) {
        const WeftCategory category = image->categories[slice.first];
        const uint32_t function = function_of_column(scene, image, slice.first);
        while (slice.end < scene->column_count && image->categories[slice.end] == category &&
               function_of_column(scene, image, slice.end) == function)
            slice.end++;
        if (slice.end - slice.first >= (uint32_t)(NARROWEST_LABEL * scene->scale) &&
            label_span(scene, image, slice)) {
            sum_up(scene, image, (WeftSlice){unlabelled, slice.first});
            unlabelled = slice.end;
        }
    }
    sum_up(scene, image, (WeftSlice){unlabelled, scene->column_count});
}
