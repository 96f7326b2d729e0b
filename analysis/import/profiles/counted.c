#include "analysis/import/profiles/counted.h"

#include "analysis/model/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Nanoseconds: a round figure that fits a sample's weight. */
#define MAX_WEIGHT 4e9
/* Samples between two reports of progress: a few milliseconds' worth. */
#define PROGRESS_STEP 16384

/* How the file's figures become samples. */
typedef struct {
    bool keeps_counts;
    double scale; /* of the weights */
} Plan;

uint32_t weft_counted_add_frame(WeftStacks *stacks, uint32_t caller, uint32_t frame)
{
    const char *name = stacks->functions[stacks->frames[frame].function].name;
    if (caller == WEFT_STACK_NONE && g_str_equal(name, "[cut stack]"))
        return WEFT_STACK_CUT;
    return weft_stacks_add_stack(stacks, caller, frame);
}

uint32_t weft_counted_make_frame(WeftStacks *stacks, WeftFrameRecord frame)
{
    if (!*stacks->modules[frame.module].path && frame.file &&
        weft_text_matches("*.py *.rb *.js *.mjs *.cjs *.ts *.php", frame.file))
        frame.module = weft_stacks_add_module(stacks, &(WeftModuleRecord){.path = frame.file});
    return weft_stacks_add_frame(stacks, &frame);
}

static Plan make_plan(const WeftCountedProfile *profile)
{
    double count = 0;
    double weight = 0;
    double heaviest = 0;
    bool has_counts = true;
    for (guint i = 0; i < profile->stacks->len; i++) {
        const WeftCountedStack *row = &g_array_index(profile->stacks, WeftCountedStack, i);
        has_counts &= row->count > 0;
        count += (double)row->count;
        weight += row->weight;
        heaviest = MAX(heaviest, row->weight);
    }
    Plan plan = {has_counts && count <= (double)WEFT_MAX_COUNTED_SAMPLES, 1};
    if (profile->period == 0 && weight > 0)
        plan.scale =
            plan.keeps_counts ? WEFT_NOMINAL_PERIOD * count / weight : MAX_WEIGHT / heaviest;
    return plan;
}

static double count_samples(const WeftCountedStack *row, Plan plan)
{
    const double fewest = MAX(ceil(round(row->weight * plan.scale) / MAX_WEIGHT), 1);
    return plan.keeps_counts ? MAX((double)row->count, fewest) : fewest;
}

static bool add_samples(const WeftCountedProfile *profile, Plan plan, double total,
                        const WeftInput *input, GError **error)
{
    WeftRecord record = {WEFT_RECORD_SAMPLE,
                         .sample = {.cpu = WEFT_NO_CPU, .tid = WEFT_COUNTED_PID}};
    uint64_t added = 0;
    for (guint i = 0; i < profile->stacks->len; i++) {
        const WeftCountedStack *row = &g_array_index(profile->stacks, WeftCountedStack, i);
        int64_t weight = llround(row->weight * plan.scale);
        record.sample.stack = row->stack;
        for (int64_t left = (int64_t)count_samples(row, plan); left > 0; left--) {
            if (added++ % PROGRESS_STEP == 0 &&
                !weft_input_advance(input, (double)added / total, error))
                return false;
            record.sample.weight = (uint32_t)MAX(weight / left, 1);
            record.sample.time += profile->period ? profile->period : WEFT_NOMINAL_PERIOD;
            weight -= record.sample.weight;
            weft_machine_add(input->machine, &record);
        }
    }
    return true;
}

bool weft_counted_profile_add(const WeftCountedProfile *profile, const WeftInput *input,
                              GError **error)
{
    const Plan plan = make_plan(profile);
    double total = 0;
    for (guint i = 0; i < profile->stacks->len; i++)
        total += count_samples(&g_array_index(profile->stacks, WeftCountedStack, i), plan);
    if (total > (double)WEFT_MAX_COUNTED_SAMPLES) {
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_TOO_LARGE,
                    "%s would take more than %" PRIu64 " samples, which is the limit for a profile "
                    "of counted stacks. If it is not damaged, profile a shorter time.",
                    input->name, WEFT_MAX_COUNTED_SAMPLES);
        return false;
    }
    const WeftSessionRecord session = {.sample_period = profile->period,
                                       .flags = profile->flags | WEFT_SESSION_TIMELESS};
    weft_machine_add(input->machine, &(WeftRecord){WEFT_RECORD_SESSION, .session = session});
    const char *name = profile->name ? profile->name : "profile";
    weft_machine_suggest_name(input->machine, WEFT_COUNTED_PID,
                              (WeftName){name, (uint32_t)strlen(name)});
    weft_machine_add(input->machine,
                     &(WeftRecord){WEFT_RECORD_TARGET, .target.pid = WEFT_EVERY_PROCESS});
    if (!plan.keeps_counts)
        weft_machine_warn(
            input->machine,
            "This profile's figures are taken as weights and not as numbers of "
            "samples. The shares follow them, but the counts of samples mean nothing.");
    return add_samples(profile, plan, total, input, error);
}
