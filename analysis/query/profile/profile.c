#include "analysis/query/profile/profile.h"

#include <math.h>
#include <string.h>

typedef struct {
    const WeftScope *scope;
    WeftWeight *by_stack;
    WeftWeight stackless[WEFT_PLACEHOLDER_COUNT];
    bool is_weighted;
} Tally;

static const char *const placeholder_names[WEFT_PLACEHOLDER_COUNT] = {
    [WEFT_PLACEHOLDER_ALL] = "[all]",
    [WEFT_PLACEHOLDER_CUT] = "[cut stack]",
    [WEFT_PLACEHOLDER_RUNNING] = "[running, no stack]",
    [WEFT_PLACEHOLDER_RUNNABLE] = "[waiting for a CPU]",
    [WEFT_PLACEHOLDER_BLOCKED] = "[blocked, no stack]",
    [WEFT_PLACEHOLDER_UNKNOWN] = "[unknown state]",
};

static const struct {
    const char *name;
    const char *label;
} kinds[WEFT_PROFILE_KIND_COUNT] = {
    [WEFT_PROFILE_CPU] = {"cpu", "CPU time"},
    [WEFT_PROFILE_WAITING] = {"waiting", "waiting time"},
    [WEFT_PROFILE_WALL] = {"wall", "wall-clock time"},
};

static void add(Tally *tally, uint32_t stack, WeftPlaceholder otherwise, WeftWeight weight)
{
    weft_weight_add(weft_stack_has_frame(stack) ? &tally->by_stack[stack]
                                                : &tally->stackless[otherwise],
                    &weight);
}

/* Shares `time` among the samples by their weights, to the nanosecond. */
static void add_samples(Tally *tally, const WeftThread *thread, WeftSlice samples, int64_t time)
{
    int64_t weight_left = weft_thread_weigh(thread, samples);
    for (uint32_t i = samples.first; i < samples.end; i++) {
        const WeftSample *sample = &thread->samples[i];
        const int64_t part = sample->weight == weight_left
                                 ? time
                                 : llround((double)time / (double)weight_left * sample->weight);
        add(tally, sample->stack, WEFT_PLACEHOLDER_RUNNING, (WeftWeight){part, .samples = 1});
        tally->is_weighted |= sample->weight != weft_trace_usual_weight(tally->scope->trace);
        time -= part;
        weight_left -= sample->weight;
    }
    tally->stackless[WEFT_PLACEHOLDER_RUNNING].time += time;
}

static void add_waits(Tally *tally, const WeftThread *thread, const WeftShares *shares)
{
    const WeftRange range = tally->scope->range;
    const WeftSlice waits = weft_thread_waits(thread, range);
    for (uint32_t i = waits.first; i < waits.end; i++) {
        const WeftWait *wait = &thread->waits[i];
        const WeftRange span = weft_track_interval(&thread->track, wait->interval);
        const int64_t time = weft_range_length(weft_range_intersect(span, range));
        const uint32_t user = weft_stack_user_part(&tally->scope->trace->stacks, wait->stack);
        add(tally, weft_stack_has_frame(user) ? user : wait->stack, WEFT_PLACEHOLDER_BLOCKED,
            (WeftWeight){time, time, wait->flags & WEFT_WAIT_ESTIMATED ? time : 0, 0});
    }
    const int64_t runnable = weft_shares_runnable(shares);
    add(tally, WEFT_STACK_NONE, WEFT_PLACEHOLDER_RUNNABLE, (WeftWeight){runnable, runnable, 0, 0});
}

static void add_thread(Tally *tally, const WeftThread *thread, WeftProfileKind kind)
{
    const WeftScope *scope = tally->scope;
    const WeftSlice samples = weft_thread_samples(thread, scope->range);
    if (kind == WEFT_PROFILE_CPU) {
        add_samples(tally, thread, samples, weft_thread_weigh(thread, samples));
        return;
    }
    WeftShares shares;
    weft_track_shares(&thread->track, scope->range, &shares);
    add_waits(tally, thread, &shares);
    if (kind == WEFT_PROFILE_WALL) {
        add_samples(tally, thread, samples, shares.state[WEFT_STATE_RUNNING]);
        tally->stackless[WEFT_PLACEHOLDER_UNKNOWN].time += shares.state[WEFT_STATE_UNKNOWN];
    }
}

static void append_entry(WeftProfile *profile, GArray *entries, WeftProfileEntry entry)
{
    if (weft_weight_is_empty(&entry.weight))
        return;
    g_array_append_val(entries, entry);
    weft_weight_add(&profile->total, &entry.weight);
    if (!weft_stack_has_frame(entry.stack))
        weft_weight_add(&profile->stackless, &entry.weight);
    else if (profile->stacks->stacks[entry.stack].is_cut)
        weft_weight_add(&profile->cut, &entry.weight);
}

WeftProfile *weft_profile_create(const WeftScope *scope, WeftProfileKind kind)
{
    const WeftTrace *trace = scope->trace;
    g_autofree WeftWeight *by_stack = g_new0(WeftWeight, trace->stacks.stack_count);
    Tally tally = {.scope = scope, .by_stack = by_stack};
    for (uint32_t i = 0; i < scope->thread_count; i++)
        add_thread(&tally, &trace->threads[scope->threads[i]], kind);

    WeftProfile *profile = g_new0(WeftProfile, 1);
    profile->stacks = &trace->stacks;
    profile->kind = kind;
    profile->is_timed = kind != WEFT_PROFILE_CPU || trace->sample_period > 0;
    profile->is_counted = kind == WEFT_PROFILE_CPU && !tally.is_weighted;
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(WeftProfileEntry));
    for (uint32_t stack = 0; stack < trace->stacks.stack_count; stack++)
        append_entry(profile, entries,
                     (WeftProfileEntry){.stack = stack, .weight = by_stack[stack]});
    for (WeftPlaceholder which = 0; which < WEFT_PLACEHOLDER_COUNT; which++)
        append_entry(profile, entries,
                     (WeftProfileEntry){WEFT_STACK_NONE, which, tally.stackless[which]});
    profile->entry_count = entries->len;
    profile->entries = (WeftProfileEntry *)g_array_free(entries, FALSE);
    return profile;
}

void weft_profile_destroy(WeftProfile *profile)
{
    if (!profile)
        return;
    g_free(profile->entries);
    g_free(profile);
}

void weft_profile_frames(const WeftProfile *profile, const WeftProfileEntry *entry, GArray *frames)
{
    const WeftStacks *stacks = profile->stacks;
    uint32_t stack = entry->stack;
    uint32_t depth = 0;
    for (; weft_stack_has_frame(stack) && depth < WEFT_PROFILE_MAX_DEPTH; depth++) {
        g_array_append_val(frames, stacks->stacks[stack].frame);
        stack = stacks->stacks[stack].caller;
    }
    if (depth == 0 || stack != WEFT_STACK_NONE) {
        const uint32_t root =
            stacks->frame_count + (depth ? WEFT_PLACEHOLDER_CUT : entry->placeholder);
        g_array_append_val(frames, root);
    }
}

WeftFrame weft_profile_frame(const WeftStacks *stacks, uint32_t row)
{
    if (row < stacks->frame_count)
        return stacks->frames[row];
    return (WeftFrame){.function = weft_profile_placeholder(stacks, row - stacks->frame_count),
                       .file = ""};
}

void weft_profile_path(const WeftProfile *profile, const WeftProfileEntry *entry, GArray *path)
{
    const guint first = path->len;
    weft_profile_frames(profile, entry, path);
    for (guint i = first; i < path->len; i++) {
        uint32_t *step = &g_array_index(path, uint32_t, i);
        *step = weft_profile_frame(profile->stacks, *step).function;
    }
}

bool weft_profile_name_matches(const char *name, const char *text)
{
    return *text && strcasestr(name, text);
}

WeftWeight weft_profile_search(const WeftProfile *profile, const char *text)
{
    const uint32_t count = weft_profile_function_count(profile->stacks);
    g_autofree bool *matches = g_new(bool, count);
    for (uint32_t i = 0; i < count; i++)
        matches[i] =
            weft_profile_name_matches(weft_profile_function_name(profile->stacks, i), text);

    WeftWeight sum = {0};
    g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = 0; i < profile->entry_count; i++) {
        weft_profile_path(profile, &profile->entries[i], g_array_set_size(path, 0));
        bool found = false;
        for (guint depth = 0; depth < path->len && !found; depth++)
            found = matches[g_array_index(path, uint32_t, depth)];
        if (found)
            weft_weight_add(&sum, &profile->entries[i].weight);
    }
    return sum;
}

const char *weft_profile_function_name(const WeftStacks *stacks, uint32_t function)
{
    if (weft_profile_is_placeholder(stacks, function))
        return placeholder_names[function - stacks->function_count];
    return stacks->functions[function].name;
}

const char *weft_profile_module_name(const WeftStacks *stacks, uint32_t function)
{
    if (weft_profile_is_placeholder(stacks, function))
        return "";
    return stacks->modules[stacks->functions[function].module].name;
}

const char *weft_profile_kind_name(WeftProfileKind kind)
{
    return kinds[kind].name;
}

const char *weft_profile_kind_label(WeftProfileKind kind)
{
    return kinds[kind].label;
}
