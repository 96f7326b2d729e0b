#include "symbols/python/history.h"

/* A caller is judged by this many sightings on either side of a moment. One that has a tenth of
 * the time shows among them 29 times in 30. */
#define WINDOW_SIGHTINGS 16
/* With more possible frames than this at one depth, the rest of the chain counts as unknown. */
#define MAX_CANDIDATES 32
#define MAX_STEPS 4096
/* Unwinding is seldom more than a second behind. Older sightings are dropped in this rhythm. */
#define KEPT_TIME (INT64_C(4) * 1000 * 1000 * 1000)
/* With more frames and runs than this, all are forgotten, which bounds the memory at 100 MB. */
#define MAX_ENTRIES (1 << 20)

typedef struct {
    WeftPythonAnchor anchor;
    const WeftPythonCode *code; /* NULL for the C loop, whose "caller" is the innermost frame */
    uint64_t address;
} Key;

typedef struct {
    WeftPythonFrame frame;
    uint32_t depth; /* the outermost frame has 1, and 0 stands for none */
} Caller;

/* Sightings in a row that had the same caller. */
typedef struct {
    int64_t first, last;
    uint32_t count;
    Caller caller;
} Run;

typedef struct {
    Key key;
    GArray *runs;
} Node;

typedef struct {
    int64_t start, end;
} Reading;

struct WeftPythonHistory {
    GHashTable *nodes;
    GArray *readings;
    size_t entry_count;
    int64_t prune_time;
};

typedef struct {
    Caller callers[MAX_CANDIDATES];
    size_t count;
    bool is_lost;
} Candidates;

static guint hash_key(const void *data)
{
    const Key *key = data;
    const uint64_t sum = key->anchor.address + key->anchor.value * 3 + key->address * 7 +
                         (uint64_t)GPOINTER_TO_SIZE(key->code) * 31;
    return weft_hash_uint64(&sum);
}

static gboolean equal_keys(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(Key)) == 0;
}

static void destroy_node(void *data)
{
    g_array_unref(((Node *)data)->runs);
    g_free(data);
}

WeftPythonHistory *weft_python_history_create(void)
{
    WeftPythonHistory *history = g_new0(WeftPythonHistory, 1);
    history->nodes = g_hash_table_new_full(hash_key, equal_keys, destroy_node, NULL);
    history->readings = g_array_new(FALSE, FALSE, sizeof(Reading));
    return history;
}

void weft_python_history_destroy(WeftPythonHistory *history)
{
    g_hash_table_unref(history->nodes);
    g_array_unref(history->readings);
    g_free(history);
}

static Key key_of(WeftPythonAnchor anchor, const WeftPythonFrame *frame)
{
    return frame ? (Key){anchor, frame->code, frame->address} : (Key){.anchor = anchor};
}

static bool is_same_frame(const Caller *a, const Caller *b)
{
    return a->frame.code == b->frame.code && a->frame.address == b->frame.address &&
           a->depth == b->depth;
}

static void add_sighting(WeftPythonHistory *history, int64_t time, Key key, Caller caller)
{
    Node *node = g_hash_table_lookup(history->nodes, &key);
    if (!node) {
        node = g_new(Node, 1);
        *node = (Node){key, g_array_new(FALSE, FALSE, sizeof(Run))};
        g_hash_table_add(history->nodes, node);
        history->entry_count++;
    }
    Run *run = node->runs->len ? &g_array_index(node->runs, Run, node->runs->len - 1) : NULL;
    if (run && is_same_frame(&run->caller, &caller) &&
        run->caller.frame.line == caller.frame.line) {
        run->last = time;
        run->count++;
    } else {
        g_array_append_val(node->runs, ((Run){time, time, 1, caller}));
        history->entry_count++;
    }
}

/* Nested calls of one generator function are told apart by their depth. The innermost stands for
 * any, since a sample does not show the depth. */
static WeftPythonFrame identify(const WeftPythonFrame *frames, size_t index, size_t count)
{
    WeftPythonFrame frame = frames[index];
    for (size_t i = 0; frame.address == 0 && i < index; i++) {
        if (frames[i].code == frame.code)
            frame.address = count - index;
    }
    return frame;
}

void weft_python_history_add(WeftPythonHistory *history, int64_t time, WeftPythonAnchor anchor,
                             const WeftPythonFrame *frames, size_t count)
{
    Key key = key_of(anchor, NULL);
    for (size_t i = 0; i < count; i++) {
        const Caller caller = {identify(frames, i, count), (uint32_t)(count - i)};
        add_sighting(history, time, key, caller);
        key = key_of(anchor, &caller.frame);
    }
    if (count > 0)
        add_sighting(history, time, key, (Caller){0});
}

/* A frame that is seldom seen keeps its last callers, however old they are. */
static void prune(WeftPythonHistory *history, int64_t oldest)
{
    history->entry_count = 0;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, history->nodes);
    for (void *node; g_hash_table_iter_next(&iterator, &node, NULL);) {
        GArray *runs = ((Node *)node)->runs;
        guint old = 0;
        while (old + WINDOW_SIGHTINGS < runs->len && g_array_index(runs, Run, old).last < oldest)
            old++;
        g_array_remove_range(runs, 0, old);
        history->entry_count += 1 + runs->len;
    }
    guint old = 0;
    while (old < history->readings->len &&
           g_array_index(history->readings, Reading, old).end < oldest)
        old++;
    g_array_remove_range(history->readings, 0, old);
}

void weft_python_history_end_reading(WeftPythonHistory *history, int64_t time, int64_t end)
{
    g_array_append_val(history->readings, ((Reading){time, end}));
    if (time - history->prune_time > KEPT_TIME) {
        history->prune_time = time;
        prune(history, time - KEPT_TIME);
    }
    if (history->entry_count > MAX_ENTRIES) {
        g_hash_table_remove_all(history->nodes);
        history->entry_count = 0;
    }
}

bool weft_python_history_has(const WeftPythonHistory *history, WeftPythonAnchor anchor,
                             const WeftPythonFrame *frame)
{
    const Key key = key_of(anchor, frame);
    return g_hash_table_contains(history->nodes, &key);
}

/* Runs and readings start with a time, which is never negative, as ranges do with an address. */
static guint count_up_to(GArray *elements, int64_t time)
{
    return weft_address_ranges_count_up_to(elements, (uint64_t)MAX(time, 0));
}

static const Reading *find_exact_reading(const WeftPythonHistory *history,
                                         const WeftPythonMoment *moment)
{
    const guint index = count_up_to(history->readings, moment->asleep_from);
    if (index == history->readings->len)
        return NULL;
    const Reading *reading = &g_array_index(history->readings, Reading, index);
    return reading->end <= moment->asleep_until ? reading : NULL;
}

bool weft_python_history_is_exact(const WeftPythonHistory *history, const WeftPythonMoment *moment)
{
    return find_exact_reading(history, moment);
}

static void add_candidate(Candidates *candidates, const Caller *caller)
{
    for (size_t i = 0; i < candidates->count; i++) {
        Caller *known = &candidates->callers[i];
        if (is_same_frame(known, caller)) {
            known->frame.line = known->frame.line == caller->frame.line ? known->frame.line : 0;
            return;
        }
    }
    if (candidates->count == MAX_CANDIDATES)
        candidates->is_lost = true;
    else
        candidates->callers[candidates->count++] = *caller;
}

/* Adds the callers around `time`: those just before and after it, or all in the window if some
 * caller there came and went between two sightings. */
static void add_nearby_callers(GArray *array, int64_t time, Candidates *candidates)
{
    const Run *runs = (const Run *)(void *)array->data;
    const guint after = count_up_to(array, time);
    const Run *around = after > 0 && runs[after - 1].last >= time ? &runs[after - 1] : NULL;
    double before_count = 0, after_count = 0;
    if (around) {
        const double share =
            (double)(time - around->first) / (double)MAX(around->last - around->first, 1);
        before_count = share * around->count;
        after_count = around->count - before_count;
    }
    guint from = around ? after - 1 : after, to = after;
    while (from > 0 && before_count < WINDOW_SIGHTINGS)
        before_count += runs[--from].count;
    while (to < array->len && after_count < WINDOW_SIGHTINGS)
        after_count += runs[to++].count;

    bool is_steady = after > 0 && (around || after < array->len);
    for (guint i = from; i < to; i++)
        is_steady &= runs[i].count > 1;
    if (is_steady) {
        from = after - 1;
        to = around ? after : after + 1;
    }
    for (guint i = from; i < to; i++)
        add_candidate(candidates, &runs[i].caller);
}

static void add_callers(const WeftPythonHistory *history, const WeftPythonMoment *moment, Key key,
                        Candidates *candidates)
{
    const Node *node = g_hash_table_lookup(history->nodes, &key);
    if (!node) {
        candidates->is_lost = true;
        return;
    }
    const Reading *exact = find_exact_reading(history, moment);
    const guint after = exact ? count_up_to(node->runs, exact->start) : 0;
    const Run *run = after > 0 ? &g_array_index(node->runs, Run, after - 1) : NULL;
    if (run && run->last >= exact->start)
        add_candidate(candidates, &run->caller);
    else
        add_nearby_callers(node->runs, moment->time, candidates);
}

static Caller take_deepest(Candidates *candidates)
{
    Caller *deepest = candidates->callers;
    for (size_t i = 1; i < candidates->count; i++) {
        if (candidates->callers[i].depth > deepest->depth)
            deepest = &candidates->callers[i];
    }
    const Caller caller = *deepest;
    *deepest = candidates->callers[--candidates->count];
    return caller;
}

static void add_gap(GArray *frames)
{
    if (frames->len == 0 || g_array_index(frames, WeftPythonFrame, frames->len - 1).code)
        g_array_append_val(frames, ((WeftPythonFrame){0}));
}

/* Follows all possible chains outwards at once. A frame is known where they have all met. */
void weft_python_history_find_callers(const WeftPythonHistory *history,
                                      const WeftPythonMoment *moment, WeftPythonAnchor anchor,
                                      const WeftPythonFrame *callee, GArray *frames)
{
    Candidates candidates = {0};
    add_callers(history, moment, key_of(anchor, callee), &candidates);
    for (unsigned step = 0; step < MAX_STEPS && !candidates.is_lost; step++) {
        const Caller caller = take_deepest(&candidates);
        if (caller.depth == 0)
            return;
        if (candidates.count == 0)
            g_array_append_val(frames, caller.frame);
        else
            add_gap(frames);
        add_callers(history, moment, key_of(anchor, &caller.frame), &candidates);
    }
    add_gap(frames);
}
