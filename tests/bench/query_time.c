/* Loads a trace, and prints the nanoseconds that each query then takes, from compiling it to
 * writing its last row. Loading varies by far more than that, so two whole commands cannot show it.
 * usage: query_time FILE SQL... */
#include "analysis/export/sql_rows.h"
#include "analysis/import/load.h"

#include <inttypes.h>

static bool run(const WeftScope *scope, const char *sql, FILE *out, GError **error)
{
    g_autoptr(WeftSqlQuery) query = weft_sql_query_create(sql, NULL, error);
    if (query)
        weft_sql_query_start(query, scope, NULL, NULL);
    return query && weft_sql_write_rows(query, WEFT_SQL_AS_CSV, scope->trace->warnings, out, error);
}

int main(int argc, char **argv)
{
    g_assert(argc > 2);
    g_autoptr(GError) error = NULL;
    g_autoptr(WeftTrace) trace = weft_trace_load(argv[1], NULL, &error);
    g_assert_no_error(error);
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    FILE *out = fopen("/dev/null", "w");
    for (int i = 2; i < argc; i++) {
        const int64_t start = g_get_monotonic_time();
        run(scope, argv[i], out, &error);
        g_assert_no_error(error);
        printf("%" PRId64 "\n", (g_get_monotonic_time() - start) * 1000);
    }
    return fclose(out) != 0;
}
