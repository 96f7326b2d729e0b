#include "analysis/sql/functions.h"

#include "analysis/model/index/search.h"

#include <glib.h>
#include <math.h>

/* SQLite gives each group one, zeroed. */
typedef struct {
    GArray *numbers; /* double, which holds any time of under a hundred days exactly */
    double percent;
    bool has_reals;
} Group;

static bool is_number(sqlite3_value *value)
{
    const int type = sqlite3_value_numeric_type(value);
    return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
}

static void add_number(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    const double percent = count < 2                 ? 50
                           : is_number(arguments[1]) ? sqlite3_value_double(arguments[1])
                                                     : NAN;
    if (!(percent >= 0 && percent <= 100)) {
        sqlite3_result_error(context, "the second argument of percentile() must be from 0 to 100",
                             -1);
        return;
    }
    if (sqlite3_value_type(arguments[0]) == SQLITE_NULL)
        return;
    if (!is_number(arguments[0])) {
        sqlite3_result_error(context, "median() and percentile() take numbers, not text", -1);
        return;
    }
    Group *group = sqlite3_aggregate_context(context, sizeof *group);
    if (!group) {
        sqlite3_result_error_nomem(context);
        return;
    }
    if (!group->numbers)
        group->numbers = g_array_new(FALSE, FALSE, sizeof(double));
    group->percent = percent;
    group->has_reals |= sqlite3_value_type(arguments[0]) == SQLITE_FLOAT;
    const double number = sqlite3_value_double(arguments[0]);
    g_array_append_val(group->numbers, number);
}

static int compare_numbers(const void *a, const void *b)
{
    return WEFT_COMPARE(*(const double *)a, *(const double *)b);
}

/* By nearest rank, as in reports, so the result is one of the numbers. */
static void finish_percentile(sqlite3_context *context)
{
    const Group *group = sqlite3_aggregate_context(context, 0);
    if (!group)
        return;
    g_autoptr(GArray) numbers = group->numbers;
    g_array_sort(numbers, compare_numbers);
    const guint rank = (guint)ceil(group->percent * numbers->len / 100);
    const double number = g_array_index(numbers, double, CLAMP(rank, 1, numbers->len) - 1);
    if (group->has_reals || fabs(number) >= 0x1p63)
        sqlite3_result_double(context, number);
    else
        sqlite3_result_int64(context, (sqlite3_int64)number);
}

int weft_sql_add_functions(sqlite3 *database)
{
    const int status = sqlite3_create_function(database, "median", 1, SQLITE_UTF8, NULL, NULL,
                                               add_number, finish_percentile);
    return status != SQLITE_OK ? status
                               : sqlite3_create_function(database, "percentile", 2, SQLITE_UTF8,
                                                         NULL, NULL, add_number, finish_percentile);
}
