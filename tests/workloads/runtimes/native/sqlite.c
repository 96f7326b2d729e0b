/* Each thread has its own connection. In a convoy they write to one database, and so wait for its
 * write lock in the busy handler. Otherwise each has a database of its own. */
#include "work.h"

#include <pthread.h>
#include <sqlite3.h>
#include <unistd.h>

static int thread_count;

static void run(sqlite3 *database, const char *statement)
{
    if (sqlite3_exec(database, statement, NULL, NULL, NULL) != SQLITE_OK) {
        fprintf(stderr, "%s: %s\n", statement, sqlite3_errmsg(database));
        exit(1);
    }
}

NAMED void update_ledger(sqlite3 *database)
{
    if (sqlite3_exec(database, "BEGIN IMMEDIATE", NULL, NULL, NULL) != SQLITE_OK)
        exit(1);
    COMPUTE(4 * ITEM_STEPS);
    run(database, "CREATE TABLE IF NOT EXISTS ledger(n); INSERT INTO ledger VALUES (1); COMMIT");
    COMPUTE(1);
}

static void *post_entries(void *path)
{
    sqlite3 *database;
    sqlite3_open(path, &database);
    sqlite3_busy_timeout(database, 60000);
    run(database, "PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY");
    for (int i = 0; i < ITEMS / 4 / thread_count; i++) {
        transform();
        update_ledger(database);
    }
    sqlite3_close(database);
    return NULL;
}

int main(int argc, char **argv)
{
    thread_count = parse_threads(argc, argv);
    static char in_memory[] = ":memory:";
    char path[] = "/tmp/ledger-XXXXXX";
    close(mkstemp(path));
    pthread_t threads[ITEMS];
    for (int i = 0; i < thread_count; i++)
        pthread_create(&threads[i], NULL, post_entries, is_mode(argv, "convoy") ? path : in_memory);
    for (int i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    return unlink(path);
}
