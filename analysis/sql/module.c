#include "analysis/sql/module.h"

#include "analysis/sql/plan.h"

typedef struct {
    sqlite3_vtab base;
    const WeftSqlTable *table;
    WeftSqlSource *source;
    GPtrArray *indexes; /* GArray or NULL, by column */
} Table;

typedef struct {
    sqlite3_vtab_cursor base;
    WeftSqlScan *scan;
    WeftSqlGroups *groups; /* or NULL */
    const WeftSqlRow *row;
} Cursor;

static void free_index(void *index)
{
    if (index)
        g_array_unref(index);
}

/* arguments[2] is the table's name. */
static int connect_table(sqlite3 *database, void *source, G_GNUC_UNUSED int count,
                         const char *const *arguments, sqlite3_vtab **result,
                         G_GNUC_UNUSED char **message)
{
    const WeftSqlTable *const *table = weft_sql_tables();
    while (*table && !g_str_equal((*table)->name, arguments[2]))
        table++;
    if (!*table)
        return SQLITE_ERROR;
    g_autoptr(GPtrArray) indexes = g_ptr_array_new_with_free_func(free_index);
    g_autoptr(GString) sql = g_string_new("CREATE TABLE x(");
    for (const WeftSqlColumn *column = (*table)->columns; column->name; column++) {
        g_string_append_printf(sql, "\"%s\" %s%c", column->name, weft_sql_type_name(column->type),
                               column[1].name ? ',' : ')');
        g_ptr_array_add(indexes, NULL);
    }
    const int status = sqlite3_declare_vtab(database, sql->str);
    if (status == SQLITE_OK)
        *result = g_memdup2(
            &(Table){.table = *table, .source = source, .indexes = g_steal_pointer(&indexes)},
            sizeof(Table));
    return status;
}

/* Were this the same function as the last, the module's own name would be a table too. */
static int create_table(sqlite3 *database, void *source, int count, const char *const *arguments,
                        sqlite3_vtab **result, char **message)
{
    return connect_table(database, source, count, arguments, result, message);
}

static int disconnect_table(sqlite3_vtab *base)
{
    g_ptr_array_unref(((Table *)base)->indexes);
    g_free(base);
    return SQLITE_OK;
}

static int plan_scan(sqlite3_vtab *base, sqlite3_index_info *info)
{
    return weft_sql_plan_choose(((Table *)base)->table, info);
}

static int open_cursor(sqlite3_vtab *base, sqlite3_vtab_cursor **result)
{
    Table *table = (Table *)base;
    Cursor *cursor = g_new0(Cursor, 1);
    cursor->scan =
        weft_sql_scan_create(table->table, table->source, (GArray **)table->indexes->pdata);
    *result = &cursor->base;
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
    g_clear_pointer(&((Cursor *)base)->groups, weft_sql_groups_destroy);
    weft_sql_scan_destroy(((Cursor *)base)->scan);
    g_free(base);
    return SQLITE_OK;
}

static int step_cursor(sqlite3_vtab_cursor *base)
{
    Cursor *cursor = (Cursor *)base;
    cursor->row =
        cursor->groups ? weft_sql_groups_step(cursor->groups) : weft_sql_scan_step(cursor->scan);
    const bool is_cancelled =
        !cursor->row && g_cancellable_is_cancelled(((Table *)base->pVtab)->source->cancellable);
    return is_cancelled ? SQLITE_INTERRUPT : SQLITE_OK;
}

static int start_cursor(sqlite3_vtab_cursor *base, G_GNUC_UNUSED int number, const char *plan,
                        G_GNUC_UNUSED int count, sqlite3_value **arguments)
{
    Cursor *cursor = (Cursor *)base;
    g_clear_pointer(&cursor->groups, weft_sql_groups_destroy);
    cursor->groups =
        weft_sql_plan_start(((Table *)base->pVtab)->table, plan, arguments, cursor->scan);
    return step_cursor(base);
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
    return !((Cursor *)base)->row;
}

static bool is_lasting(const WeftSqlTable *table, const WeftSqlRow *row, const char *text)
{
    return !table->is_sequential && text != row->scratch->str;
}

static int get_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int number)
{
    const WeftSqlTable *table = ((Table *)base->pVtab)->table;
    const WeftSqlColumn *column = &table->columns[number];
    const WeftSqlRow *row = ((Cursor *)base)->row;
    const WeftSqlValue value = weft_sql_column_get(column, row);
    g_assert(value.type == WEFT_SQL_NULL || value.type == column->type);
    if (value.type == WEFT_SQL_INTEGER)
        sqlite3_result_int64(context, value.integer);
    else if (value.type == WEFT_SQL_TEXT)
        sqlite3_result_text(context, value.text, -1,
                            is_lasting(table, row, value.text) ? SQLITE_STATIC : SQLITE_TRANSIENT);
    return SQLITE_OK;
}

static int get_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *id)
{
    const WeftSqlRow *row = ((Cursor *)base)->row;
    *id = (sqlite3_int64)((uint64_t)row->part << 32 | row->index);
    return SQLITE_OK;
}

int weft_sql_add_tables(sqlite3 *database, WeftSqlSource *source)
{
    static const sqlite3_module module = {
        .xCreate = create_table,
        .xConnect = connect_table,
        .xBestIndex = plan_scan,
        .xDisconnect = disconnect_table,
        .xDestroy = disconnect_table,
        .xOpen = open_cursor,
        .xClose = close_cursor,
        .xFilter = start_cursor,
        .xNext = step_cursor,
        .xEof = is_at_end,
        .xColumn = get_column,
        .xRowid = get_row_id,
    };
    g_autoptr(GString) sql = g_string_new(NULL);
    for (const WeftSqlTable *const *table = weft_sql_tables(); *table; table++)
        g_string_append_printf(sql, "CREATE VIRTUAL TABLE %s USING weft;", (*table)->name);
    const int status = sqlite3_create_module(database, "weft", &module, source);
    return status == SQLITE_OK ? sqlite3_exec(database, sql->str, NULL, NULL, NULL) : status;
}
