#include "capture/target/sample_rate.h"

#include "capture/kernel/clock.h"

#include <glib.h>

/* A quarter of the default rate still has four samples in a frame of a display. */
#define MAX_HALVINGS 2
/* A halving must leave this many samples, which give any share to within 3 points in 100, */
#define MIN_SAMPLES 1000
/* and this many instants along the timeline, however many CPUs share the work. */
#define MIN_INSTANTS 500
#define DEFAULT_PERIOD WEFT_CLOCK_MILLISECOND
/* A burst may take this many samples over the budget, which are a tenth of a second of it. */
#define MAX_EXCESS (WEFT_SAMPLES_PER_SECOND / 10.0)

uint32_t weft_sample_rate_count_sample(WeftSampleRate *rate, int64_t time, bool is_written)
{
    const uint32_t halvings = time < rate->halving_time ? rate->earlier_halvings : rate->halvings;
    rate->load += 1U << halvings;
    rate->periods += is_written ? 1U << halvings : 0;
    return halvings;
}

/* The halvings that the load since the last update calls for. */
static uint32_t fit_to_load(WeftSampleRate *rate, int64_t elapsed)
{
    const double allowed = (double)elapsed * WEFT_SAMPLES_PER_SECOND / WEFT_CLOCK_SECOND;
    rate->excess = MAX(rate->excess + (double)(rate->load >> rate->halvings) - allowed, 0);
    uint32_t halvings = rate->halvings;
    while (rate->first_halvings + halvings < rate->safe_halvings &&
           (rate->has_lost ||
            (rate->excess > MAX_EXCESS && (double)(rate->load >> halvings) > allowed)))
        halvings++;
    return halvings;
}

static bool has_samples_to_spare(const WeftSampleRate *rate, int64_t duration)
{
    const uint32_t next = rate->halvings + 1;
    const uint32_t total = rate->first_halvings + next;
    return total <= MAX_HALVINGS && rate->periods >> next >= MIN_SAMPLES &&
           duration / (DEFAULT_PERIOD << total) >= MIN_INSTANTS;
}

bool weft_sample_rate_update(WeftSampleRate *rate, int64_t start, int64_t now, bool keeps_detail)
{
    uint32_t halvings = fit_to_load(rate, now - MAX(rate->time, start));
    rate->time = now;
    rate->load = 0;
    if (halvings == rate->halvings && !keeps_detail && has_samples_to_spare(rate, now - start))
        halvings++;
    if (halvings == rate->halvings)
        return false;
    rate->earlier_halvings = rate->halvings;
    rate->halvings = halvings;
    rate->halving_time = now;
    rate->excess = 0;
    return true;
}
