#include "tests/fuzz/queries.h"

#include "analysis/sql/query.h"
#include "analysis/sql/table.h"
#include "tests/unit/import/check.h"
#include "tests/unit/import/story.h"

/* A statement can be endless, and the seeds need far less than these. */
#define MAX_ROWS 1000
#define MAX_WORK_MS 200

typedef struct {
    uint64_t count;
    uint64_t checksum; /* of the rows, in any order */
    bool is_whole;
} Rows;

static Rows read_rows(WeftSqlQuery *query, uint64_t most)
{
    const guint column_count = g_strv_length((char **)weft_sql_query_columns(query));
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    Rows rows = {0};
    for (const WeftSqlValue *row; rows.count < most && (row = weft_sql_query_step(query, &error));
         rows.count++) {
        g_string_truncate(text, 0);
        for (guint i = 0; i < column_count; i++) {
            weft_sql_value_print(row[i], text);
            weft_sql_value_print_json(row[i], text);
        }
        g_assert_true(g_utf8_validate_len(text->str, text->len, NULL));
        g_assert_null(strchr(text->str, '\033'));
        rows.checksum += g_string_hash(text);
    }
    rows.is_whole = !error;
    return rows;
}

static Rows ask(const WeftScope *scope, const char *sql)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(WeftSqlQuery) query = weft_sql_query_create(sql, NULL, &error);
    g_assert_no_error(error);
    weft_sql_query_start(query, scope, NULL, NULL);
    const Rows rows = read_rows(query, UINT64_MAX);
    g_assert_true(rows.is_whole);
    return rows;
}

static int32_t pick(GRand *random, int32_t count)
{
    return g_rand_int_range(random, 0, count);
}

void fuzz_query_table(const WeftScope *scope, GRand *random)
{
    static const char *const relations[] = {"=", "<", "<=", ">", ">="};
    const WeftSqlTable *const *tables = weft_sql_tables();
    const WeftSqlTable *table = tables[pick(random, (int32_t)g_strv_length((char **)tables))];
    const WeftSqlColumn *chosen = table->columns;
    int32_t candidates = 0;
    for (const WeftSqlColumn *column = table->columns; column->name; column++)
        if (column->role != WEFT_SQL_PLAIN && pick(random, ++candidates) == 0)
            chosen = column;
    g_autofree char *condition =
        g_strdup_printf("\"%s\" %s (SELECT \"%s\" FROM %s ORDER BY 1 LIMIT 1 OFFSET %d)",
                        chosen->name, relations[pick(random, G_N_ELEMENTS(relations))],
                        chosen->name, table->name, pick(random, 8));

    /* SQLite hands no condition to the table if its column has a plus sign. */
    g_autofree char *narrowed =
        g_strdup_printf("SELECT * FROM %s WHERE %s", table->name, condition);
    g_autofree char *scanned =
        g_strdup_printf("SELECT * FROM %s WHERE +%s", table->name, condition);
    const Rows found = ask(scope, narrowed), expected = ask(scope, scanned);
    if (found.count != expected.count || found.checksum != expected.checksum)
        g_error("A scan gives other rows for: %s", narrowed);
}

static void *cancel_later(void *cancellable)
{
    GPollFD done;
    g_assert_true(g_cancellable_make_pollfd(cancellable, &done));
    g_poll(&done, 1, MAX_WORK_MS);
    g_cancellable_release_fd(cancellable);
    g_cancellable_cancel(cancellable);
    return NULL;
}

static const WeftScope *sound_scope(void)
{
    static WeftScope *scope;
    if (!scope) {
        static const StoryKernel kernel = {8, 4096, 8, 0x100, .has_dynamic_names = true};
        g_autoptr(Story) story = story_create(1, 2, 40);
        g_autoptr(GBytes) file = story_as_weft(story, &kernel, 400000, true);
        scope = weft_scope_create(check_load(file));
    }
    return scope;
}

bool fuzz_run_sql(const uint8_t *data, size_t size)
{
    g_autofree char *sql = g_strndup(size ? (const char *)data : "", size);
    g_autoptr(GError) error = NULL;
    int place;
    g_autoptr(WeftSqlQuery) query = weft_sql_query_create(sql, &place, &error);
    g_assert_true(!query != !error);
    if (!query) {
        g_assert_true(g_utf8_validate(error->message, -1, NULL));
        g_assert_null(strchr(error->message, '\033'));
        g_assert_true(place >= -1 && place <= (int)strlen(sql));
        return false;
    }
    g_autoptr(GCancellable) cancellable = g_cancellable_new();
    weft_sql_query_start(query, sound_scope(), NULL, cancellable);
    GThread *timer = g_thread_new("timer", cancel_later, cancellable);
    read_rows(query, MAX_ROWS);
    g_cancellable_cancel(cancellable);
    g_thread_join(timer);
    return true;
}

void fuzz_add_sql_seeds(GPtrArray *seeds)
{
    static const char *const statements[] = {
        "SELECT state, sum(duration_ns) FROM spans WHERE tid IN (100, 101) AND start_ns BETWEEN 10 "
        "AND 1e6 GROUP BY 1 ORDER BY 2 DESC LIMIT 3;",
        "SELECT a.tid, b.name FROM spans a LEFT JOIN threads b ON b.tid = a.waker_tid -- wakers\n",
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 3) SELECT i, x'1bff' "
        "FROM n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(statements); i++)
        g_ptr_array_add(seeds, g_bytes_new_static(statements[i], strlen(statements[i])));
    for (const WeftSqlTable *const *table = weft_sql_tables(); *table; table++) {
        char *sql = g_strdup_printf("SELECT * FROM %s WHERE \"%s\" >= 1", (*table)->name,
                                    (*table)->columns[0].name);
        g_ptr_array_add(seeds, g_bytes_new_take(sql, strlen(sql)));
    }
}
