#include "analysis/sql/plan.h"

#include <math.h>
#include <string.h>

/* The shares of a table's rows that conditions are taken to leave, for the order of a join. */
#define KEY_SHARE 1e-2
#define BOUND_SHARE 1e-2
#define FILTER_SHARE 0.1

/* A plan has two letters for each step: a column, and a WeftSqlRelation or one of these. */
enum {
    ABOVE = WEFT_SQL_AT_MOST + 1,
    BELOW,
    GROUP_UP,
    GROUP_DOWN,
    PLAN_ZERO = '0',
};

typedef struct {
    double key;
    double lower;
    double upper;
    double filter; /* it spares no reading, unlike the others */
} Shares;

static void append_step(GString *plan, int column, int step)
{
    g_string_append_c(g_string_append_c(plan, (char)(PLAN_ZERO + column)),
                      (char)(PLAN_ZERO + step));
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

static void add_share(Shares *shares, const WeftSqlTable *table, const WeftSqlColumn *column,
                      WeftSqlRelation relation)
{
    const bool is_id = g_str_equal(column->name, "id") || g_str_equal(column->name, "stack_id");
    if (relation != WEFT_SQL_EQUAL)
        *(relation == WEFT_SQL_AT_LEAST ? &shares->lower : &shares->upper) = BOUND_SHARE;
    else if (weft_sql_is_key(table, column) || (is_id && column->role == WEFT_SQL_INDEX))
        shares->key = MIN(shares->key, is_id ? 1 / table->typical_rows : KEY_SHARE);
    else if (column->role == WEFT_SQL_TIME)
        shares->lower = shares->upper = BOUND_SHARE / 2;
    else
        shares->filter *= FILTER_SHARE;
}

/* Whether it is text for text, or a whole number for one, far from where adding 1 overflows. */
static bool is_exact(const WeftSqlColumn *column, sqlite3_value *value)
{
    const int type = sqlite3_value_type(value);
    if (column->type == WEFT_SQL_TEXT)
        return type == SQLITE_TEXT && strlen((const char *)sqlite3_value_text(value)) ==
                                          (size_t)sqlite3_value_bytes(value);
    const double number =
        type == SQLITE_INTEGER || type == SQLITE_FLOAT ? sqlite3_value_double(value) : NAN;
    return number == trunc(number) && fabs(number) < 0x1p62;
}

/* SQLite need not check again what is compared with a fitting constant. */
static void take_condition(const WeftSqlTable *table, sqlite3_index_info *info, int number,
                           WeftSqlRelation relation, GString *plan)
{
    const struct sqlite3_index_constraint *constraint = &info->aConstraint[number];
    append_step(plan, constraint->iColumn,
                constraint->op == SQLITE_INDEX_CONSTRAINT_GT   ? ABOVE
                : constraint->op == SQLITE_INDEX_CONSTRAINT_LT ? BELOW
                                                               : (int)relation);
    sqlite3_value *constant = NULL;
    info->aConstraintUsage[number].argvIndex = (int)plan->len / 2;
    info->aConstraintUsage[number].omit =
        sqlite3_vtab_rhs_value(info, number, &constant) == SQLITE_OK &&
        is_exact(&table->columns[constraint->iColumn], constant);
}

/* Times would make nearly as many groups as rows, and SQLite's own sort needs less memory. */
static bool can_group(const WeftSqlTable *table, sqlite3_index_info *info)
{
    if (table->is_sequential || sqlite3_vtab_distinct(info) != 1 ||
        info->nOrderBy > WEFT_SQL_MAX_GROUP_TERMS)
        return false;
    for (int i = 0; i < info->nOrderBy; i++) {
        const int column = info->aOrderBy[i].iColumn;
        if (column < 0 || g_str_has_suffix(table->columns[column].name, "_ns"))
            return false;
    }
    for (int i = 0; i < info->nConstraint; i++) {
        if (info->aConstraintUsage[i].argvIndex > 0 && sqlite3_vtab_in(info, i, -1))
            return false;
    }
    return info->nOrderBy > 0;
}

int weft_sql_plan_choose(const WeftSqlTable *table, sqlite3_index_info *info)
{
    g_autoptr(GString) plan = g_string_new(NULL);
    Shares shares = {1, 1, 1, 1};
    for (int i = 0; i < info->nConstraint; i++) {
        WeftSqlRelation relation;
        if (!relation_of(table, info, i, &relation))
            continue;
        take_condition(table, info, i, relation, plan);
        add_share(&shares, table, &table->columns[info->aConstraint[i].iColumn], relation);
    }
    info->orderByConsumed = can_group(table, info);
    for (int i = 0; info->orderByConsumed && i < info->nOrderBy; i++)
        append_step(plan, info->aOrderBy[i].iColumn,
                    info->aOrderBy[i].desc ? GROUP_DOWN : GROUP_UP);

    const double read = MAX(table->typical_rows * shares.key * shares.lower * shares.upper, 1);
    info->estimatedCost = read * (1 + shares.filter);
    info->estimatedRows = (sqlite3_int64)ceil(read * shares.filter);
    info->idxStr = sqlite3_mprintf("%s", plan->str);
    info->needToFreeIdxStr = true;
    return info->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}

/* A value of another type than its column's is left to SQLite, which knows how they compare. */
static void narrow(WeftSqlScan *scan, const WeftSqlColumn *column, int step,
                   sqlite3_value *argument)
{
    const WeftSqlRelation relation = step == ABOVE   ? WEFT_SQL_AT_LEAST
                                     : step == BELOW ? WEFT_SQL_AT_MOST
                                                     : (WeftSqlRelation)step;
    const int type = sqlite3_value_type(argument);
    if (type == SQLITE_NULL) {
        weft_sql_scan_narrow(scan, column, relation, weft_sql_null());
    } else if (type == SQLITE_TEXT && column->type == WEFT_SQL_TEXT) {
        weft_sql_scan_narrow(scan, column, relation,
                             weft_sql_text((const char *)sqlite3_value_text(argument)));
    } else if ((type == SQLITE_INTEGER || type == SQLITE_FLOAT) &&
               column->type == WEFT_SQL_INTEGER) {
        /* Cutting off a fraction loses no whole number on either side. */
        const int shift = is_exact(column, argument) ? (step == ABOVE) - (step == BELOW) : 0;
        weft_sql_scan_narrow(scan, column, relation,
                             weft_sql_integer(sqlite3_value_int64(argument) + shift));
    }
}

WeftSqlGroups *weft_sql_plan_start(const WeftSqlTable *table, const char *plan,
                                   sqlite3_value **arguments, WeftSqlScan *scan)
{
    WeftSqlGroupTerm terms[WEFT_SQL_MAX_GROUP_TERMS];
    uint32_t count = 0;
    weft_sql_scan_reset(scan);
    for (; *plan; plan += 2) {
        const WeftSqlColumn *column = &table->columns[plan[0] - PLAN_ZERO];
        const int step = plan[1] - PLAN_ZERO;
        if (step < GROUP_UP)
            narrow(scan, column, step, *arguments++);
        else
            terms[count++] = (WeftSqlGroupTerm){column, step == GROUP_DOWN};
    }
    return count > 0 ? weft_sql_groups_create(scan, terms, count) : NULL;
}
