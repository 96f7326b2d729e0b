/* Threads write one cache line: different bytes of it, or the same ones. */
#include "analysis/classify/waits.h"
#include "analysis/diagnose/account/growth.h"
#include "analysis/diagnose/account/prose.h"

/* A store's delay shows up at whichever later instruction finds the store buffer full, so the
 * samples at the store itself can be a small part of the cost. */
#define STORE_SIDE_EFFECT 10

static bool claim_line(const WeftStudy *study, const WeftStep *step, WeftSharing sharing,
                       WeftCharge *charge)
{
    if (!step->sample)
        return false;
    charge->object = weft_cache_lines_find(study->lines, step->thread, step->sample);
    return weft_cache_line_sharing(study->lines, charge->object) == sharing;
}

static void describe_line(const WeftStudy *study, const WeftCase *found, const char *fault,
                          WeftFinding *finding)
{
    const uint32_t line = weft_shares_top(found->objects, 0);
    g_autofree char *place =
        weft_prose_place_and_call(study, found, finding->stack, "a runtime library");
    g_autofree char *bytes = weft_cache_line_describe(study->lines, line);
    finding->object = weft_cache_line_name(study->lines, line);
    finding->summary =
        g_strdup_printf("In %s, threads %s %s, so the line keeps moving between CPUs: %s.", place,
                        fault, finding->object, bytes);
}

static void describe_spread(const WeftStudy *study, const WeftCase *found, const char *fault,
                            WeftFinding *finding)
{
    g_autofree char *place =
        weft_prose_place_and_call(study, found, finding->stack, "a runtime library");
    finding->summary = g_strdup_printf(
        "In %s, threads %s, so cache lines keep moving between CPUs. No single line stands out, "
        "but the function takes %s more than with fewer threads, %s.",
        place, fault, weft_format_duration(found->time).text,
        found->detail == WEFT_SPREAD_BY_CONTROL
            ? "which independent copies do not, so the sharing is inside the program"
            : "for the same number of instructions");
}

static bool claim_false(const WeftStudy *study, const void *state, const WeftStep *step,
                        WeftCharge *charge)
{
    (void)state;
    return claim_line(study, step, WEFT_SHARING_FALSE, charge);
}

static void describe_false(const WeftStudy *study, const WeftCase *found, WeftFinding *finding)
{
    if (found->detail != WEFT_SHARED_LINE) {
        describe_spread(study, found, "work on elements that lie between each other's", finding);
        finding->advice =
            g_strdup("Give each thread one contiguous stretch of the data, or chunks "
                     "of at least a few hundred bytes, instead of every nth element.");
        return;
    }
    describe_line(study, found, "use different bytes of one cache line in", finding);
    finding->advice =
        g_strdup("Keep what different threads write at least 64 bytes apart, with padding or "
                 "alignas(64), or add up in a local variable and store once.");
}

const WeftCauseRules weft_cause_false_sharing = {
    .cause = WEFT_CAUSE_FALSE_SHARING,
    .needs_overlap = true,
    .side_effect = STORE_SIDE_EFFECT,
    .claim = claim_false,
    .describe = describe_false,
};

static bool claim_true(const WeftStudy *study, const void *state, const WeftStep *step,
                       WeftCharge *charge)
{
    (void)state;
    return claim_line(study, step, WEFT_SHARING_TRUE, charge);
}

/* Whether most of the traffic is from taking and releasing a reader-writer lock. */
static bool is_reader_count(const WeftStudy *study, const WeftCase *found)
{
    int64_t balance = 0;
    for (guint i = 0; i < found->stacks->len; i++) {
        const WeftShare *share = &g_array_index(found->stacks, WeftShare, i);
        balance +=
            weft_is_in_rwlock(&study->trace->stacks, share->index) ? share->time : -share->time;
    }
    return balance > 0;
}

static void describe_true(const WeftStudy *study, const WeftCase *found, WeftFinding *finding)
{
    if (found->detail == WEFT_SHARED_LINE)
        describe_line(study, found, "all write the same cache line in", finding);
    else
        describe_spread(study, found, "use data that other threads write", finding);
    if (is_reader_count(study, found)) {
        g_autofree char *summary = finding->summary;
        finding->summary =
            g_strconcat(summary,
                        " The line holds the reader count of a reader-writer lock, such as a "
                        "shared_mutex, which every reader writes even if no writer comes.",
                        NULL);
        finding->advice = g_strdup(
            "Take the lock once for many reads, give each thread a lock of its own that a writer "
            "takes all of, or let readers use an immutable snapshot without a lock.");
        return;
    }
    finding->advice = g_strdup("Give each thread its own copy and combine them at the end, or "
                               "update the shared one less often.");
}

const WeftCauseRules weft_cause_true_sharing = {
    .cause = WEFT_CAUSE_TRUE_SHARING,
    .needs_overlap = true,
    .side_effect = STORE_SIDE_EFFECT,
    .claim = claim_true,
    .describe = describe_true,
};
