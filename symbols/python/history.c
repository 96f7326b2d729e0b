#include "symbols/python/history.h"

/* Unwinding is seldom more than a second behind. Older sightings are dropped in this rhythm. */
#define KEPT_TIME (INT64_C(4) * 1000 * 1000 * 1000)
/* With more frames and runs than this, all are forgotten, which bounds the memory near 100 MB. */
#define MAX_ENTRIES (1 << 20)
/* The address of the node that has a run for each time that a chain ended in its code. */
#define ANYWHERE UINT64_MAX

typedef struct {
    WeftPythonAnchor anchor;
    const WeftPythonCode *code;
    uint64_t address;
} Key;

typedef struct {
    Key key;
    GArray *runs[2]; /* by WeftPythonSide */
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

static guint hash_key(const void *data)
{
    const Key *key = data;
    const uint64_t sum = key->anchor.address + key->anchor.value * 3 + key->address * 7 +
                         (uint64_t)GPOINTER_TO_SIZE(key->code) * 31;
    return weft_hash_uint64(&sum);
}

static gboolean equal_keys(const void *left, const void *right)
{
    const Key *a = left, *b = right;
    return a->anchor.address == b->anchor.address && a->anchor.value == b->anchor.value &&
           a->code == b->code && a->address == b->address;
}

static void destroy_node(void *data)
{
    Node *node = data;
    g_array_unref(node->runs[WEFT_PYTHON_CALLERS]);
    g_array_unref(node->runs[WEFT_PYTHON_CALLEES]);
    g_free(node);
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

static Node *get_node(WeftPythonHistory *history, WeftPythonAnchor anchor,
                      const WeftPythonFrame *frame)
{
    const Key key = {anchor, frame->code, frame->address};
    Node *node = g_hash_table_lookup(history->nodes, &key);
    if (!node) {
        node = g_new(Node, 1);
        node->key = key;
        for (size_t side = 0; side < G_N_ELEMENTS(node->runs); side++)
            node->runs[side] = g_array_new(FALSE, FALSE, sizeof(WeftPythonRun));
        g_hash_table_add(history->nodes, node);
        history->entry_count++;
    }
    return node;
}

static void add_sighting(WeftPythonHistory *history, GArray *runs, WeftPythonSighting sighting,
                         WeftPythonFrame neighbour, uint32_t line)
{
    neighbour.line = line;
    WeftPythonRun *run = runs->len ? &g_array_index(runs, WeftPythonRun, runs->len - 1) : NULL;
    if (run && weft_python_frames_are_same(&run->neighbour, &neighbour) &&
        run->neighbour.line == line) {
        run->last = sighting.time;
        run->count++;
        run->fresh_count += sighting.has_moved;
    } else {
        g_array_append_val(runs, ((WeftPythonRun){sighting.time, sighting.time, 1, 1, neighbour}));
        history->entry_count++;
    }
}

/* Nested calls of one generator function are told apart by their depth. The innermost stands for
 * any, since a sample does not show the depth. */
static WeftPythonFrame identify(const WeftPythonFrame *frames, size_t index, size_t count)
{
    WeftPythonFrame frame = frames[index];
    frame.depth = (uint32_t)(count - index);
    for (size_t i = 0; frame.address == 0 && i < index; i++) {
        if (frames[i].code == frame.code)
            frame.address = frame.depth;
    }
    return frame;
}

void weft_python_history_add(WeftPythonHistory *history, WeftPythonSighting sighting,
                             WeftPythonAnchor anchor, const WeftPythonFrame *frames, size_t count)
{
    WeftPythonFrame callee = {0};
    const Node *callee_node = NULL;
    for (size_t i = 0; count > 0 && i <= count; i++) {
        const WeftPythonFrame frame = i < count ? identify(frames, i, count) : (WeftPythonFrame){0};
        const Node *node = get_node(history, anchor, &frame);
        add_sighting(history, node->runs[WEFT_PYTHON_CALLEES], sighting, callee, frame.line);
        if (callee_node)
            add_sighting(history, callee_node->runs[WEFT_PYTHON_CALLERS], sighting, frame,
                         frame.line);
        callee = frame;
        callee_node = node;
    }
    if (count > 0 && sighting.has_moved) {
        const WeftPythonRun end = {sighting.time, sighting.time, 1, 1, identify(frames, 0, count)};
        const Node *node =
            get_node(history, anchor, &(WeftPythonFrame){frames->code, .address = ANYWHERE});
        g_array_append_val(node->runs[WEFT_PYTHON_CALLEES], end);
        history->entry_count++;
    }
}

/* A frame that is seldom seen keeps its last neighbours, however old they are. */
static guint prune_runs(GArray *runs, int64_t oldest)
{
    guint old = 0;
    while (old + WEFT_PYTHON_WINDOW < runs->len &&
           g_array_index(runs, WeftPythonRun, old).last < oldest)
        old++;
    return g_array_remove_range(runs, 0, old)->len;
}

static void prune(WeftPythonHistory *history, int64_t oldest)
{
    history->entry_count = 0;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, history->nodes);
    for (void *key; g_hash_table_iter_next(&iterator, &key, NULL);) {
        const Node *node = key;
        history->entry_count += 1 + prune_runs(node->runs[WEFT_PYTHON_CALLERS], oldest) +
                                prune_runs(node->runs[WEFT_PYTHON_CALLEES], oldest);
    }
    g_array_remove_range(history->readings, 0,
                         weft_address_ranges_count_up_to(history->readings, (uint64_t)oldest));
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

GArray *weft_python_history_runs(const WeftPythonHistory *history, WeftPythonAnchor anchor,
                                 const WeftPythonFrame *frame, WeftPythonSide side)
{
    const Key key = {anchor, frame->code, frame->address};
    const Node *node = g_hash_table_lookup(history->nodes, &key);
    /* A stray word of a stack can equal ANYWHERE, whose node has no callers. */
    return node && node->runs[side]->len > 0 ? node->runs[side] : NULL;
}

/* Runs and readings start with a time, which is never negative, as ranges do with an address. */
const WeftPythonRun *weft_python_history_find_end(const WeftPythonHistory *history,
                                                  WeftPythonAnchor anchor,
                                                  const WeftPythonCode *code, int64_t time)
{
    GArray *runs = weft_python_history_runs(
        history, anchor, &(WeftPythonFrame){code, .address = ANYWHERE}, WEFT_PYTHON_CALLEES);
    if (!runs)
        return NULL;
    const guint later = weft_address_ranges_count_up_to(runs, (uint64_t)time);
    const WeftPythonRun *before = &g_array_index(runs, WeftPythonRun, MAX(later, 1) - 1);
    const WeftPythonRun *after = &g_array_index(runs, WeftPythonRun, MIN(later, runs->len - 1));
    return time - before->first < after->first - time ? before : after;
}

int64_t weft_python_history_find_reading(const WeftPythonHistory *history, int64_t from, int64_t to)
{
    const guint index = weft_address_ranges_count_up_to(history->readings, (uint64_t)from);
    if (index == history->readings->len)
        return 0;
    const Reading *reading = &g_array_index(history->readings, Reading, index);
    return reading->end <= to ? reading->start : 0;
}
