#include "analysis/sql/module.h"

#include "analysis/sql/scan.h"

#include <math.h>
#include <string.h>

/* The shares of a table's rows that conditions are taken to leave, for the order of a join. */
#define KEY_SHARE 1e-2
#define BOUND_SHARE 1e-2
#define FILTER_SHARE 0.1

/* A plan is a string with two letters for each condition: its column and its relation. */
#define PLAN_ZERO '0'

typedef struct {
    sqlite3_vtab base;
    const WeftSqlTable *table;
    WeftSqlSource *source;
    GPtrArray *indexes; /* GArray or NULL, by column */
} Table;

typedef struct {
    sqlite3_vtab_cursor base;
    WeftSqlScan *scan;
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

/* Returns false for a condition that is left to SQLite alone. */
static bool relation_of(const WeftSqlTable *table, sqlite3_index_info *info, int number,
                        WeftSqlRelation *relation)
{
    const struct sqlite3_index_constraint *constraint = &info->aConstraint[number];
    if (!constraint->usable || constraint->iColumn < 0)
        return false;
    const WeftSqlColumn *column = &table->columns[constraint->iColumn];
    const bool is_ordered = column->role == WEFT_SQL_TIME || column->role == WEFT_SQL_INDEX;
    switch (constraint->op) {
    case SQLITE_INDEX_CONSTRAINT_EQ:
        *relation = WEFT_SQL_EQUAL;
        /* SQLite starts a scan for each value of an IN, which pays only if a scan is short. */
        return g_ascii_strcasecmp(sqlite3_vtab_collation(info, number), "binary") == 0 &&
               (is_ordered || weft_sql_is_key(table, column) || !sqlite3_vtab_in(info, number, -1));
    case SQLITE_INDEX_CONSTRAINT_GT:
    case SQLITE_INDEX_CONSTRAINT_GE:
        *relation = WEFT_SQL_AT_LEAST;
        return is_ordered;
    case SQLITE_INDEX_CONSTRAINT_LT:
    case SQLITE_INDEX_CONSTRAINT_LE:
        *relation = WEFT_SQL_AT_MOST;
        return is_ordered;
    default:
        return false;
    }
}

static int plan_scan(sqlite3_vtab *base, sqlite3_index_info *info)
{
    const WeftSqlTable *table = ((Table *)base)->table;
    g_autoptr(GString) plan = g_string_new(NULL);
    double key = 1, lower = 1, upper = 1, filter = 1;
    for (int i = 0; i < info->nConstraint; i++) {
        WeftSqlRelation relation;
        if (!relation_of(table, info, i, &relation))
            continue;
        const int number = info->aConstraint[i].iColumn;
        const WeftSqlColumn *column = &table->columns[number];
        g_string_append_c(plan, (char)(PLAN_ZERO + number));
        g_string_append_c(plan, (char)(PLAN_ZERO + relation));
        info->aConstraintUsage[i].argvIndex = (int)plan->len / 2;
        if (relation != WEFT_SQL_EQUAL)
            *(relation == WEFT_SQL_AT_LEAST ? &lower : &upper) = BOUND_SHARE;
        else if (g_str_equal(column->name, "id") || g_str_equal(column->name, "stack_id"))
            *(weft_sql_is_key(table, column) || column->role == WEFT_SQL_INDEX ? &key : &filter) =
                1 / table->typical_rows;
        else if (weft_sql_is_key(table, column))
            key = MIN(key, KEY_SHARE);
        else if (column->role == WEFT_SQL_TIME)
            lower = upper = BOUND_SHARE / 2;
        else
            filter *= FILTER_SHARE;
    }
    /* Each condition makes the plan a little cheaper, so that none is left out. */
    const double read = MAX(table->typical_rows * key * lower * upper, 1);
    info->estimatedCost = read * (1 + filter);
    info->estimatedRows = (sqlite3_int64)ceil(read * filter);
    info->idxStr = sqlite3_mprintf("%s", plan->str);
    info->needToFreeIdxStr = true;
    return info->idxStr ? SQLITE_OK : SQLITE_NOMEM;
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
    weft_sql_scan_destroy(((Cursor *)base)->scan);
    g_free(base);
    return SQLITE_OK;
}

static int step_cursor(sqlite3_vtab_cursor *base)
{
    Cursor *cursor = (Cursor *)base;
    cursor->row = weft_sql_scan_step(cursor->scan);
    const bool is_cancelled =
        !cursor->row && g_cancellable_is_cancelled(((Table *)base->pVtab)->source->cancellable);
    return is_cancelled ? SQLITE_INTERRUPT : SQLITE_OK;
}

/* A value of another type than its column's is left to SQLite, which knows how they compare. */
static void narrow(WeftSqlScan *scan, const WeftSqlColumn *column, WeftSqlRelation relation,
                   sqlite3_value *argument)
{
    const int type = sqlite3_value_type(argument);
    const double real = type == SQLITE_FLOAT ? sqlite3_value_double(argument) : NAN;
    const bool is_integer = column->type == WEFT_SQL_INTEGER;
    if (type == SQLITE_NULL)
        weft_sql_scan_narrow(scan, column, relation, weft_sql_null());
    else if (type == SQLITE_TEXT && column->type == WEFT_SQL_TEXT)
        weft_sql_scan_narrow(scan, column, relation,
                             weft_sql_text((const char *)sqlite3_value_text(argument)));
    else if (is_integer && (type == SQLITE_INTEGER || !isnan(real)))
        /* 1.5e9 is a handy time. Cutting off a fraction loses no whole number on either side. */
        weft_sql_scan_narrow(scan, column, relation,
                             weft_sql_integer(sqlite3_value_int64(argument)));
}

static int start_cursor(sqlite3_vtab_cursor *base, G_GNUC_UNUSED int number, const char *plan,
                        int count, sqlite3_value **arguments)
{
    WeftSqlScan *scan = ((Cursor *)base)->scan;
    const WeftSqlColumn *columns = ((Table *)base->pVtab)->table->columns;
    weft_sql_scan_reset(scan);
    for (int i = 0; i < count; i++)
        narrow(scan, &columns[plan[2 * i] - PLAN_ZERO],
               (WeftSqlRelation)(plan[2 * i + 1] - PLAN_ZERO), arguments[i]);
    return step_cursor(base);
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
    return !((Cursor *)base)->row;
}

static int get_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int number)
{
    const WeftSqlColumn *column = &((Table *)base->pVtab)->table->columns[number];
    const WeftSqlValue value = weft_sql_column_get(column, ((Cursor *)base)->row);
    g_assert(value.type == WEFT_SQL_NULL || value.type == column->type);
    if (value.type == WEFT_SQL_INTEGER)
        sqlite3_result_int64(context, value.integer);
    else if (value.type == WEFT_SQL_TEXT)
        sqlite3_result_text(context, value.text, -1, SQLITE_TRANSIENT);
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
