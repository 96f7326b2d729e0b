#include "analysis/sql/scan.h"

#include "analysis/model/index/search.h"

/* Rows that are passed over between two looks at the cancellable: well under a millisecond. */
#define ROWS_PER_CHECK 4096

typedef struct {
    int64_t key;
    uint32_t part;
} Entry;

/* Both ends are inside. */
typedef struct {
    int64_t least;
    int64_t most;
} Bounds;

struct WeftSqlScan {
    const WeftSqlTable *table;
    GArray **indexes;
    WeftSqlRow row;
    Bounds times;
    Bounds rows;
    const GArray *index; /* Entry; with none, `parts` are the table's own */
    WeftSlice parts;     /* those still to come */
    uint32_t next;       /* the row's index at the next step */
};

bool weft_sql_is_key(const WeftSqlTable *table, const WeftSqlColumn *column)
{
    return !table->slice || column->role == WEFT_SQL_KEY;
}

static void clear_condition(void *data)
{
    WeftSqlCondition *condition = data;
    if (condition->value.type == WEFT_SQL_TEXT)
        g_free((char *)condition->value.text);
}

WeftSqlScan *weft_sql_scan_create(const WeftSqlTable *table, WeftSqlSource *source,
                                  GArray **indexes)
{
    WeftSqlScan *scan = g_new(WeftSqlScan, 1);
    *scan = (WeftSqlScan){
        .table = table,
        .indexes = indexes,
        .row = {source, source->trace, .scratch = g_string_new(NULL),
                .conditions = g_array_new(FALSE, FALSE, sizeof(WeftSqlCondition))},
    };
    g_array_set_clear_func(scan->row.conditions, clear_condition);
    return scan;
}

static void drop_cache(WeftSqlScan *scan)
{
    if (scan->row.cache)
        scan->table->destroy_cache(g_steal_pointer(&scan->row.cache));
}

void weft_sql_scan_destroy(WeftSqlScan *scan)
{
    drop_cache(scan);
    g_array_unref(scan->row.conditions);
    g_string_free(scan->row.scratch, TRUE);
    g_free(scan);
}

void weft_sql_scan_reset(WeftSqlScan *scan)
{
    drop_cache(scan);
    g_array_set_size(scan->row.conditions, 0);
    scan->times = scan->rows = (Bounds){INT64_MIN, INT64_MAX};
    scan->index = NULL;
    scan->parts = (WeftSlice){0, scan->table->count_parts(scan->row.source)};
    scan->next = scan->row.end = 0;
}

/* A range that every wanted row touches. If it must start before one time and end after a later
 * one, it touches both. */
static WeftRange window_of(const WeftSqlSource *source, Bounds times)
{
    const int64_t origin = source->trace->range.from;
    const WeftRange shown = source->shown->range;
    const int64_t most = CLAMP(times.most, shown.from - origin, shown.to - origin);
    const int64_t least = CLAMP(times.least, shown.from - origin, most);
    return (WeftRange){origin + least - 1, origin + most + 1};
}

static WeftSlice slice_of(const WeftSqlScan *scan, uint32_t part, Bounds times)
{
    WeftSqlSource *source = scan->row.source;
    return scan->table->slice ? scan->table->slice(source, part, window_of(source, times))
                              : (WeftSlice){0, 1};
}

static bool read_row(const WeftSqlTable *table, WeftSqlRow *row)
{
    row->thread = row->process = row->cpu = WEFT_NONE;
    row->stack = WEFT_STACK_NONE;
    return table->read(row);
}

static int64_t key_of(WeftSqlValue value)
{
    return value.type == WEFT_SQL_TEXT ? g_str_hash(value.text) : value.integer;
}

static int compare_entries(const void *a, const void *b)
{
    return WEFT_COMPARE(((const Entry *)a)->key, ((const Entry *)b)->key);
}

/* Any row of a part tells its key, so the first is asked. */
static GArray *create_index(const WeftSqlScan *scan, const WeftSqlColumn *column)
{
    GArray *index = g_array_new(FALSE, FALSE, sizeof(Entry));
    WeftSqlRow row = scan->row;
    const uint32_t count = scan->table->count_parts(row.source);
    for (row.part = 0; row.part < count; row.part++) {
        const WeftSlice rows = slice_of(scan, row.part, (Bounds){INT64_MIN, INT64_MAX});
        row.end = rows.end;
        for (row.index = rows.first; row.index < row.end && !read_row(scan->table, &row);)
            row.index++;
        const WeftSqlValue value =
            row.index < row.end ? weft_sql_column_get(column, &row) : weft_sql_null();
        if (value.type != WEFT_SQL_NULL)
            g_array_append_val(index, ((Entry){key_of(value), row.part}));
    }
    if (row.cache)
        scan->table->destroy_cache(row.cache);
    g_array_sort(index, compare_entries);
    return index;
}

/* Of several keys, the one that leaves the fewest parts is followed. */
static void choose_parts(WeftSqlScan *scan, const WeftSqlColumn *column, int64_t key)
{
    GArray **index = &scan->indexes[column - scan->table->columns];
    if (!*index)
        *index = create_index(scan, column);
    const Entry *entries = (const Entry *)(*index)->data;
    const uint32_t first = WEFT_BISECT(i, (*index)->len, entries[i].key < key);
    const uint32_t end = WEFT_BISECT(i, (*index)->len, entries[i].key <= key);
    if (end - first < scan->parts.end - scan->parts.first) {
        scan->index = *index;
        scan->parts = (WeftSlice){first, end};
    }
}

void weft_sql_scan_narrow(WeftSqlScan *scan, const WeftSqlColumn *column, WeftSqlRelation relation,
                          WeftSqlValue value)
{
    if (value.type == WEFT_SQL_NULL) {
        scan->parts.first = scan->parts.end;
        return;
    }
    if (column->role == WEFT_SQL_TIME || column->role == WEFT_SQL_INDEX) {
        Bounds *bounds = column->role == WEFT_SQL_TIME ? &scan->times : &scan->rows;
        if (relation != WEFT_SQL_AT_MOST)
            bounds->least = MAX(bounds->least, value.integer);
        if (relation != WEFT_SQL_AT_LEAST)
            bounds->most = MIN(bounds->most, value.integer);
    }
    if (relation == WEFT_SQL_EQUAL && weft_sql_is_key(scan->table, column))
        choose_parts(scan, column, key_of(value));
    if (value.type == WEFT_SQL_TEXT)
        value.text = g_strdup(value.text);
    g_array_append_val(scan->row.conditions, ((WeftSqlCondition){column, relation, value}));
}

static void enter_part(WeftSqlScan *scan)
{
    const uint32_t place = scan->parts.first++;
    scan->row.part = scan->index ? g_array_index(scan->index, Entry, place).part : place;
    const WeftSlice rows = slice_of(scan, scan->row.part, scan->times);
    scan->next = (uint32_t)CLAMP(scan->rows.least, (int64_t)rows.first, (int64_t)rows.end);
    scan->row.end = (uint32_t)(CLAMP(scan->rows.most, -1, (int64_t)rows.end - 1) + 1);
}

/* Returns false if nothing of the row is left. A trace ends at its last event, which is in it. */
static bool cut_to_range(WeftSqlRow *row)
{
    const WeftRange shown = row->source->shown->range;
    const int64_t start = row->range.from;
    if (row->range.to == start)
        return start >= shown.from && start < shown.to + (shown.to == row->trace->range.to);
    row->range = weft_range_intersect(row->range, shown);
    return weft_range_length(row->range) > 0;
}

static bool is_thread_shown(const WeftSqlRow *row)
{
    return !row->source->hides_threads ||
           (row->thread != WEFT_NONE && row->source->shown->has_thread[row->thread]);
}

const WeftSqlRow *weft_sql_scan_step(WeftSqlScan *scan)
{
    const WeftSqlTable *table = scan->table;
    WeftSqlRow *row = &scan->row;
    for (uint64_t passed = 1;; passed++) {
        if (passed % ROWS_PER_CHECK == 0 && g_cancellable_is_cancelled(row->source->cancellable))
            return NULL;
        if (scan->next >= row->end) {
            if (scan->parts.first == scan->parts.end)
                return NULL;
            enter_part(scan);
            continue;
        }
        row->index = scan->next;
        const bool exists = read_row(table, row);
        scan->next = row->index + 1;
        if (exists && (!table->is_timed || cut_to_range(row)) &&
            (!table->is_by_thread || is_thread_shown(row)) && weft_sql_row_is_wanted(row))
            return row;
    }
}

const WeftSqlRow *weft_sql_scan_revisit(WeftSqlScan *scan, uint32_t part, uint32_t index)
{
    scan->row.part = part;
    scan->row.index = index;
    read_row(scan->table, &scan->row);
    if (scan->table->is_timed)
        cut_to_range(&scan->row);
    return &scan->row;
}
