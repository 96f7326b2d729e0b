#include "symbols/python/chains.h"

/* With more possible frames than this at a time, the rest of the chain counts as unknown. */
#define MAX_CANDIDATES 32
#define MAX_STEPS 4096
/* A frame that is seen, or is missing, no more often than this in a row comes and goes faster than
 * the readings can follow. */
#define MAX_FLEETING_SIGHTINGS 2
/* In half a window, two that take turns show only long runs once in a hundred times. With this many
 * more sightings for each change, up to a whole window, it is once in ten thousand. */
#define SIGHTINGS_PER_CHANGE 4
/* This many sightings of a thread that stands still are worth one, since that is about how long it
 * waits for a CPU or for the GIL. */
#define STALE_WEIGHT 8

typedef struct {
    const WeftPythonRun *from, *to; /* the runs near the moment */
    const WeftPythonRun *before;    /* of the sighting just before it; or NULL */
    const WeftPythonRun *after;     /* and of the one just after it, which may be the same */
    bool is_exact;
} Window;

typedef struct {
    WeftPythonFrame frames[MAX_CANDIDATES];
    size_t count;
    bool is_lost;
} Candidates;

/* Runs start with a time, which is never negative, as ranges do with an address. */
static guint count_runs_up_to(GArray *runs, int64_t time)
{
    return weft_address_ranges_count_up_to(runs, (uint64_t)time);
}

/* A thread that waits, if only for a CPU, shows the same thing many times over. But a sample inside
 * a run in which nothing has moved shows that it is one long call. */
static uint32_t weigh_sampled_run(const WeftPythonRun *run)
{
    return run->fresh_count == 1 ? run->count : run->fresh_count + run->count / STALE_WEIGHT;
}

static Window find_window(const WeftPythonQuery *query, GArray *array)
{
    const WeftPythonRun *runs = &g_array_index(array, WeftPythonRun, 0);
    guint later = count_runs_up_to(array, query->exact_time);
    if (later > 0 && runs[later - 1].last >= query->exact_time) {
        const WeftPythonRun *run = &runs[later - 1];
        return (Window){run, run + 1, run, run, .is_exact = true};
    }

    later = count_runs_up_to(array, query->time);
    const bool is_inside = later > 0 && runs[later - 1].last >= query->time;
    guint from = later - is_inside, to = later;
    double earlier_count = 0, later_count = 0;
    if (is_inside) {
        const WeftPythonRun *run = &runs[from];
        earlier_count = weigh_sampled_run(run) * (double)(query->time - run->first) /
                        (double)MAX(run->last - run->first, 1);
        later_count = weigh_sampled_run(run) - earlier_count;
    }
    while (from > 0 && earlier_count < WEFT_PYTHON_WINDOW)
        earlier_count += runs[--from].fresh_count;
    while (to < array->len && later_count < WEFT_PYTHON_WINDOW)
        later_count += runs[to++].fresh_count;
    return (Window){runs + from, runs + to, later > 0 ? &runs[later - 1] : NULL,
                    .after = later - is_inside < array->len ? &runs[later - is_inside] : NULL};
}

/* Whether the same neighbour was there just before and just after the moment, and nothing in the
 * window suggests that it may have been away in between. */
static bool is_steady(const Window *window, bool needs_same_line)
{
    if (window->is_exact)
        return true;
    if (!window->before || !window->after)
        return false;
    const WeftPythonFrame *frame = &window->before->neighbour;
    uint32_t length = 0, total = 0, changes = 0;
    bool was_present = false;
    for (const WeftPythonRun *run = window->from; run < window->to; run++) {
        const bool is_present = weft_python_frames_are_same(&run->neighbour, frame) &&
                                (!needs_same_line || run->neighbour.line == frame->line);
        if (run == window->after && !is_present)
            return false;
        if (run > window->from && is_present != was_present) {
            if (changes++ > 0 && length <= MAX_FLEETING_SIGHTINGS)
                return false;
            length = 0;
        }
        was_present = is_present;
        length += run->count;
        total += run->count;
    }
    const uint32_t needed =
        WEFT_PYTHON_WINDOW + MIN(changes * SIGHTINGS_PER_CHANGE, WEFT_PYTHON_WINDOW);
    return changes == 0 || (total >= needed && (length > MAX_FLEETING_SIGHTINGS || !was_present));
}

static WeftPythonFrame find_steady_neighbour(const Window *window)
{
    WeftPythonFrame frame = window->before->neighbour;
    frame.line = is_steady(window, true) ? frame.line : 0;
    return frame;
}

static WeftPythonFrame *frame_at(GArray *chain, guint index)
{
    return &g_array_index(chain, WeftPythonFrame, index);
}

GArray *weft_python_chain_from_outside(const WeftPythonQuery *query)
{
    GArray *chain = g_array_new(FALSE, FALSE, sizeof(WeftPythonFrame));
    WeftPythonFrame frame = {0};
    for (GArray *runs; (runs = weft_python_history_runs(query->history, query->anchor, &frame,
                                                        WEFT_PYTHON_CALLEES));) {
        const Window window = find_window(query, runs);
        if (!is_steady(&window, false))
            break;
        frame = find_steady_neighbour(&window);
        if (chain->len > 0)
            frame_at(chain, 0)->line = frame.line;
        if (!frame.code)
            return chain;
        if (frame.depth != chain->len + 1)
            break;
        frame.line = 0;
        g_array_prepend_val(chain, frame);
    }
    return g_array_prepend_val(chain, ((WeftPythonFrame){0}));
}

static void add_candidate(Candidates *candidates, WeftPythonFrame frame)
{
    for (size_t i = 0; i < candidates->count; i++) {
        WeftPythonFrame *known = &candidates->frames[i];
        if (weft_python_frames_are_same(known, &frame)) {
            known->line = known->line == frame.line ? known->line : 0;
            return;
        }
    }
    if (candidates->count == MAX_CANDIDATES)
        candidates->is_lost = true;
    else
        candidates->frames[candidates->count++] = frame;
}

static void add_callers(const WeftPythonQuery *query, const WeftPythonFrame *callee,
                        Candidates *candidates)
{
    GArray *runs =
        weft_python_history_runs(query->history, query->anchor, callee, WEFT_PYTHON_CALLERS);
    const Window window = find_window(query, runs);
    if (is_steady(&window, false)) {
        add_candidate(candidates, find_steady_neighbour(&window));
        return;
    }
    for (const WeftPythonRun *run = window.from; run < window.to; run++)
        add_candidate(candidates, run->neighbour);
}

static WeftPythonFrame take_deepest(Candidates *candidates)
{
    WeftPythonFrame *deepest = candidates->frames;
    for (size_t i = 1; i < candidates->count; i++) {
        if (candidates->frames[i].depth > deepest->depth)
            deepest = &candidates->frames[i];
    }
    const WeftPythonFrame frame = *deepest;
    *deepest = candidates->frames[--candidates->count];
    return frame;
}

static void add_gap(GArray *chain)
{
    if (frame_at(chain, chain->len - 1)->code)
        g_array_append_val(chain, ((WeftPythonFrame){0}));
}

/* Follows all possible chains outwards at once. A frame is known where they have all met. */
static void follow_callers(const WeftPythonQuery *query, GArray *chain)
{
    Candidates candidates = {0};
    add_callers(query, frame_at(chain, 0), &candidates);
    for (unsigned step = 0; step < MAX_STEPS && !candidates.is_lost; step++) {
        const WeftPythonFrame frame = take_deepest(&candidates);
        if (!frame.code)
            return;
        if (candidates.count == 0)
            g_array_append_val(chain, frame);
        else
            add_gap(chain);
        add_callers(query, &frame, &candidates);
    }
    add_gap(chain);
}

/* How many of the outermost frames of `outer` are not contradicted by `chain`. */
static guint count_agreed(GArray *chain, GArray *outer)
{
    guint count = outer->len - !frame_at(outer, 0)->code;
    for (guint i = 1; i < chain->len; i++) {
        const WeftPythonFrame *frame = frame_at(chain, i);
        if (frame->code && frame->depth <= count &&
            !weft_python_frames_are_same(frame, frame_at(outer, outer->len - frame->depth)))
            count = frame->depth - 1;
    }
    return count;
}

/* Recursion gives a frame many possible callers, but leaves those far out as they are. */
static void fill_last_gap(GArray *chain, GArray *outer)
{
    guint count = count_agreed(chain, outer);
    guint gap = chain->len - 1;
    while (gap > 0 && frame_at(chain, gap)->code)
        gap--;
    /* The frames inside the gap are not called by themselves, nor by their own callees. */
    for (guint depth = 1; gap > 0 && depth <= count; depth++) {
        const WeftPythonFrame *inner = frame_at(chain, gap - 1);
        if (frame_at(outer, outer->len - depth)->address == inner->address ||
            (inner->depth > 0 && depth >= inner->depth))
            count = depth - 1;
    }
    if (gap == 0 || count <= chain->len - 1 - gap)
        return;
    g_array_set_size(chain, gap + 1);
    g_array_append_vals(chain, frame_at(outer, outer->len - count), count);
    frame_at(chain, gap + 1)->line = 0;
}

GArray *weft_python_chain_from_inside(const WeftPythonQuery *query,
                                      const WeftPythonFrame *innermost)
{
    GArray *chain = g_array_new(FALSE, FALSE, sizeof(WeftPythonFrame));
    g_array_append_val(chain, *innermost);
    follow_callers(query, chain);
    g_autoptr(GArray) outer = weft_python_chain_from_outside(query);
    fill_last_gap(chain, outer);
    return chain;
}

static bool has_gap(GArray *chain)
{
    for (guint i = 0; i < chain->len; i++) {
        if (!frame_at(chain, i)->code)
            return true;
    }
    return false;
}

/* Whether the frames outside the last gap of `chain` are the outermost of `whole` too. */
static bool starts_alike(GArray *chain, GArray *whole)
{
    for (guint depth = 1; frame_at(chain, chain->len - depth)->code; depth++) {
        if (depth >= whole->len ||
            frame_at(chain, chain->len - depth)->code != frame_at(whole, whole->len - depth)->code)
            return false;
    }
    return true;
}

void weft_python_chain_borrow(const WeftPythonQuery *query, GArray *chain)
{
    const WeftPythonFrame innermost = *frame_at(chain, 0);
    if (!innermost.code || !has_gap(chain))
        return;
    const WeftPythonRun *end =
        weft_python_history_find_end(query->history, query->anchor, innermost.code, query->time);
    if (!end)
        return;
    const WeftPythonQuery then = {query->history, query->anchor, end->first, end->first};
    g_autoptr(GArray) whole = weft_python_chain_from_inside(&then, &end->neighbour);
    if (has_gap(whole) || !starts_alike(chain, whole))
        return;
    g_array_append_vals(g_array_set_size(chain, 1), frame_at(whole, 1), whole->len - 1);
}
