/* Which frame of a stack is the user's own, and which library call it made. */
#include "analysis/classify/names.h"
#include "analysis/query/locks.h"
#include "tests/support/run.h"
#include "tests/support/scenario.h"

#include <string.h>

#define LIBC ";libc.so.6!"
#define SQLITE ";/usr/lib/x86_64-linux-gnu/libsqlite3.so.0!"
#define ZLIB ";/lib64/libz.so.1!"
#define QUERY                                                                                      \
    "main;total" SQLITE "sqlite3_step" SQLITE SQLITE "sqlite3Malloc" SQLITE "sqlite3_mutex_enter"

typedef struct {
    const char *stack; /* a frame with no name has no symbol */
    const char *function;
    const char *via;
    const char *own;
} Case;

static void check(const Case *cases, size_t count)
{
    for (const Case *expected = cases; expected < cases + count; expected++) {
        g_test_message("%s", expected->stack);
        Scenario *scenario = scenario_create(1);
        const char *const own[] = {expected->own, NULL};
        weft_machine_set_own_patterns(scenario_machine(scenario), own);
        const uint32_t stack = scenario_stack(scenario, expected->stack);
        g_autoptr(WeftTrace) trace = scenario_finish(scenario);
        const WeftStacks *stacks = &trace->stacks;
        const char *name = stacks->functions[weft_stack_blamed_function(stacks, stack)].name;
        g_autofree char *without_offset = g_strndup(name, strcspn(name, "+"));
        g_assert_cmpstr(without_offset, ==, expected->function);
        g_assert_cmpstr(weft_stack_via_name(stacks, stack), ==, expected->via);
    }
}

#define CHECK(...)                                                                                 \
    do {                                                                                           \
        static const Case cases[] = {__VA_ARGS__};                                                 \
        check(cases, G_N_ELEMENTS(cases));                                                         \
    } while (0)

static void test_folders(void)
{
    CHECK({QUERY LIBC "pthread_mutex_lock", "total", "sqlite3_step", NULL},
          {"main;pack;deflate@plt" ZLIB "deflate" ZLIB, "pack", "deflate", NULL},
          {"main;/home/a/build/libmine.so.1!mine" LIBC "memcpy", "mine", "memcpy", NULL},
          {"main;/opt/shop/lib/libmine.so!mine", "mine", NULL, NULL},
          {"main;/home/a/env/lib/site-packages/x/libfast.so!fast", "main", "fast", NULL},
          {"main" SQLITE "sqlite3_exec;on_row", "on_row", NULL, NULL},
          {"main;take" LIBC "pthread_mutex_lock", "take", NULL, NULL},
          {"main;take;/usr/lib/libglib-2.0.so.0!g_mutex_lock", "take", NULL, NULL},
          /* A released build's scrubbing left only the names of the files. */
          {"main;libz.so.1.2!deflate", "main", "deflate", NULL},
          {"main;libmine.so!mine", "mine", NULL, NULL});
}

static void test_source_paths(void)
{
    CHECK({"main;parse;json::get@/usr/include/json.hpp:9", "parse", "json::get", NULL},
          {"main;app::run;regex::find@/root/.cargo/registry/src/r/lib.rs:4", "app::run",
           "regex::find", NULL},
          {"main;work@/usr/src/app/work.c:3", "work", NULL, NULL},
          {"main;sqlite3_step@/src/sqlite3.c:9;btreeNext@/src/sqlite3.c:5", "main", "sqlite3_step",
           NULL},
          /* With nothing else, a program is blamed wherever it was built. */
          {"main@/a/vendor/x/main.c:1;work@/a/vendor/x/main.c:2", "work", NULL, NULL});
}

static void test_offsets_and_entry_points(void)
{
    CHECK({"main;work;" ZLIB "deflate", "work", "deflate", NULL},
          {"app!" ZLIB "deflate" ZLIB, "app", "deflate", NULL},
          {"/usr/bin/pigz!" ZLIB "deflate" ZLIB "longest_match", "deflate", NULL, NULL},
          {"/usr/bin/pigz!" LIBC "memcpy", "pigz", "memcpy", NULL},
          {"/usr/bin/postgres!main;/usr/bin/postgres!XLogFlush;/usr/bin/postgres!" LIBC "fdatasync",
           "XLogFlush", "fdatasync", NULL});
}

static void test_names(void)
{
    CHECK(
        {"main;core::Engine::step", "core::Engine::step", NULL, NULL},
        {"std::rt::lang_start;app::sort;core::slice::sort", "app::sort", "core::slice::sort", NULL},
        {"app::add;hashbrown::raw::insert", "app::add", "hashbrown::raw::insert", NULL},
        {"app::add;_rjem_malloc;arena_bin_refill", "app::add", "_rjem_malloc", NULL});
    g_assert_null(weft_lock_known_advice(&(WeftLock){.inside = "compute"}));
    g_assert_nonnull(weft_lock_known_advice(&(WeftLock){.inside = "fputs"}));
}

static void test_openmp(void)
{
    CHECK({"libgomp.so.1!;solve._omp_fn.2", "solve", NULL, NULL},
          {"libomp.so.5!;solve.omp_outlined_debug__", "solve", NULL, NULL},
          {"main;solve;libomp.so.5!__kmpc_fork_call;libomp.so.5!;.omp_outlined..3", "solve", NULL,
           NULL});
}

static void test_own(void)
{
    CHECK({"main;pack" ZLIB "deflate" ZLIB "fill_window", "fill_window", NULL, "libz"},
          {"main;pack" ZLIB "deflate" ZLIB "fill_window", "deflate", "fill_window", "def*"},
          {"main;run@src/shop/run.c:4;spin@src/util/lock.c:7", "run", "spin", "src/shop/"},
          {"main;spin@src/util/lock.c:7", "spin", NULL, "src/shop/"});
}

static void check_library_lock(const WeftTrace *trace)
{
    g_assert_cmpuint(trace->lock_count, ==, 1);
    g_autofree char *label = weft_lock_label(&trace->locks[0]);
    g_assert_cmpstr(label, ==, "SQLite's lock inside sqlite3_step");
    assert_contains(weft_lock_known_advice(&trace->locks[0]), "counts the allocations");
}

static void test_library_lock(void)
{
    Scenario *scenario = scenario_create(1);
    scenario_thread(scenario, 1, 1, "app");
    scenario_run(scenario, 0, 1);
    scenario_advance(scenario, 100);
    scenario_wait(scenario, 1, WEFT_REASON_MUTEX, 0x4000, QUERY);
    scenario_advance(scenario, 100);
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);
    check_library_lock(trace);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/blame/folders", test_folders);
    g_test_add_func("/blame/source-paths", test_source_paths);
    g_test_add_func("/blame/offsets-and-entry-points", test_offsets_and_entry_points);
    g_test_add_func("/blame/names", test_names);
    g_test_add_func("/blame/openmp", test_openmp);
    g_test_add_func("/blame/own", test_own);
    g_test_add_func("/blame/library-lock", test_library_lock);
    return g_test_run();
}
