#include "capture/target/sample_rate.h"

#include "capture/kernel/clock.h"

/* A quarter of the default rate still has four samples in a frame of a display. */
#define MAX_HALVINGS 2
/* A halving must leave this many samples, which give any share to within 3 points in 100, */
#define MIN_SAMPLES 1000
/* and this many instants along the timeline, however many CPUs share the work. */
#define MIN_INSTANTS 500
#define DEFAULT_PERIOD WEFT_CLOCK_MILLISECOND

uint32_t weft_sample_rate_count_sample(WeftSampleRate *rate, int64_t time)
{
    const uint32_t halvings = rate->halvings - (time < rate->halving_time);
    rate->periods += 1U << halvings;
    return halvings;
}

bool weft_sample_rate_update(WeftSampleRate *rate, int64_t start, int64_t now)
{
    const uint32_t next = rate->halvings + 1;
    const uint32_t total = rate->first_halvings + next;
    if (total > rate->least_halvings &&
        (total > MAX_HALVINGS || rate->periods >> next < MIN_SAMPLES ||
         (now - start) / (DEFAULT_PERIOD << total) < MIN_INSTANTS))
        return false;
    rate->halvings = next;
    rate->halving_time = now;
    return true;
}
