/* Gives each piece of work the sample that best says what it was.
 *
 * Within a burst, that is the nearest one. A burst too short to have been sampled borrows from a
 * like one: of about its length, and after the same kind of wait or wakeup. Taking the thread's
 * nearest sample instead would smear short phases into each other. */
#include "analysis/replay/builder.h"

/* A burst with fewer samples than this says little about its mix of functions. */
#define MIN_TELLING_SAMPLES 8

typedef struct {
    uint32_t thread; /* or WEFT_NONE, for any */
    uint32_t after;  /* the stack in which the burst began */
    uint32_t reason;
    uint32_t length_class; /* each is four times as long as the one before */
    const WeftSample *lender;
} Likeness;

typedef struct {
    WeftSlice steps;
    const WeftSample *samples;
    uint32_t sample_count;
    Likeness own;
    Likeness general;
} Burst;

/* Returns false if no work follows `burst`. */
static bool find_next_burst(const GraphBuilder *builder, Burst *burst)
{
    const guint count = builder->steps->len;
    guint first = burst->steps.end;
    while (first < count && builder_step(builder, first)->kind != WEFT_STEP_WORK)
        first++;
    if (first == count)
        return false;
    const WeftStep *start = builder_step(builder, first);
    const WeftStep *opening = start - 1; /* every chain begins with one */
    while (!weft_step_ends_burst(opening))
        opening--;

    int64_t length = 0;
    const WeftStep *step = start;
    for (; step < builder_step(builder, count) && !weft_step_ends_burst(step); step++)
        length += step->kind == WEFT_STEP_WORK ? step->duration : 0;
    const WeftThread *thread = &builder->scope->trace->threads[start->thread];
    const WeftSlice samples =
        weft_thread_samples(thread, (WeftRange){start->range.from, step[-1].range.to});
    *burst = (Burst){
        .steps = {first, first + (guint)(step - start)},
        .samples = samples.end > samples.first ? &thread->samples[samples.first] : NULL,
        .sample_count = samples.end - samples.first,
        .own = {start->thread, weft_step_stack(opening), opening->reason,
                g_bit_storage((gulong)length >> 12) / 2, NULL},
    };
    burst->general = burst->own;
    burst->general.thread = WEFT_NONE;
    return true;
}

static const WeftSample *find_lender(WeftRowSet *rows, const Likeness *key)
{
    return ((const Likeness *)weft_row_set_get(rows, key))->lender;
}

/* Taking a long burst's middle sample keeps the edges of a wait from being lent out. */
static void lend(WeftRowSet *rows, const Burst *burst, bool replaces)
{
    const Likeness *const keys[] = {&burst->own, &burst->general};
    for (size_t i = 0; burst->samples && i < G_N_ELEMENTS(keys); i++) {
        Likeness *row = weft_row_set_get(rows, keys[i]);
        if (replaces || !row->lender)
            row->lender = &burst->samples[burst->sample_count / 2];
    }
}

static void label_burst(GraphBuilder *builder, WeftRowSet *rows, const Burst *burst,
                        GArray *labelled)
{
    lend(rows, burst, true);
    const WeftSample *sample = burst->samples ? burst->samples : find_lender(rows, &burst->own);
    sample = sample ? sample : find_lender(rows, &burst->general);
    uint32_t left = burst->sample_count;
    const uint32_t blend = left < MIN_TELLING_SAMPLES
                               ? builder->graph->blend_count + weft_row_set_add(rows, &burst->own)
                               : WEFT_NONE;
    for (uint32_t i = burst->steps.first; i < burst->steps.end; i++) {
        WeftStep step = *builder_step(builder, i);
        if (step.kind == WEFT_STEP_WORK) {
            step.blend = blend;
            for (; left > 1; left--, sample++) {
                const int64_t middle = sample[0].time + (sample[1].time - sample[0].time) / 2;
                if (middle >= step.range.to)
                    break;
                if (middle <= step.range.from)
                    continue;
                step.sample = sample;
                const WeftStep first = weft_step_split(&step, middle);
                g_array_append_val(labelled, first);
            }
            step.sample = sample;
        }
        g_array_append_val(labelled, step);
    }
}

void weft_builder_label(GraphBuilder *builder)
{
    if (builder->scope->trace->counters.samples == 0 || builder->steps->len == 0)
        return;
    g_auto(WeftRowSet) rows;
    weft_row_set_init(&rows, sizeof(Likeness), offsetof(Likeness, lender));
    for (Burst burst = {0}; find_next_burst(builder, &burst);)
        lend(&rows, &burst, false);

    GArray *labelled = g_array_sized_new(FALSE, FALSE, sizeof(WeftStep), builder->steps->len);
    guint copied = 0;
    for (Burst burst = {0}; find_next_burst(builder, &burst); copied = burst.steps.end) {
        g_array_append_vals(labelled, builder_step(builder, copied), burst.steps.first - copied);
        label_burst(builder, &rows, &burst, labelled);
    }
    g_array_append_vals(labelled, builder_step(builder, copied), builder->steps->len - copied);
    g_array_unref(builder->steps);
    builder->steps = labelled;
    builder->graph->blend_count += rows.rows->len;
}
