/* Each thread totals invoices in an in-memory SQLite database of its own. All of them share the
 * mutex of SQLite's allocation statistics, unless a mode turns those off.
 * usage: invoices THREADS [fix | serial] */
#include "team.h"

#include <sqlite3.h>
#include <stdio.h>

enum {
    CUSTOMERS = 16000
};

static sqlite3 *open_invoices(void)
{
    sqlite3 *database = NULL;
    sqlite3_open(":memory:", &database);
    sqlite3_exec(database,
                 "CREATE TABLE invoice(customer, item, amount);"
                 "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 400) "
                 "INSERT INTO invoice SELECT i % 20, 'item ' || i, i * 7 % 90 FROM n;"
                 "CREATE INDEX by_customer ON invoice(customer)",
                 NULL, NULL, NULL);
    return database;
}

static __attribute__((noinline)) long customer_total(sqlite3_stmt *query, long customer)
{
    long total = 0;
    sqlite3_bind_int64(query, 1, customer % 20);
    while (sqlite3_step(query) == SQLITE_ROW)
        total += sqlite3_column_int(query, 0);
    sqlite3_reset(query);
    return total;
}

static void *report(void *data)
{
    Share *share = data;
    pthread_barrier_wait(&team_start);
    sqlite3 *database = open_invoices();
    sqlite3_stmt *query = NULL;
    sqlite3_prepare_v2(database,
                       "SELECT sum(amount + length(upper(item)) + length(hex(item)) + "
                       "length(replace(item, 'i', 'ii'))) FROM invoice WHERE customer = ?",
                       -1, &query, NULL);
    for (long customer = share->first; customer < share->end; customer++)
        share->result += customer_total(query, customer);
    sqlite3_finalize(query);
    sqlite3_close(database);
    return NULL;
}

static void check_history(void)
{
    sqlite3 *database = open_invoices();
    sqlite3_exec(database,
                 "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 800000) "
                 "SELECT sum(i % 7) FROM n",
                 NULL, NULL, NULL);
    sqlite3_close(database);
}

int main(int argc, char **argv)
{
    if (argc > 2)
        sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    printf("%ld\n", run_team(argc, argv, CUSTOMERS,
                             has_mode(argc, argv, "serial") ? check_history : NULL, report));
    return 0;
}
