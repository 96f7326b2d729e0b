/* The verdicts on real recordings of the scaling workloads. Each was recorded at 1 and at 2 threads
 * on two CPUs by `weft scale`, and its median runs were copied with `weft export --scrub`. */
#include "analysis/import/runs/runs.h"
#include "tests/unit/diagnose/support.h"

typedef struct {
    const char *program;
    const char *cause; /* NULL for a healthy program */
    const char *function;
    const char *object; /* NULL if it has no name to check */
    const char *words;  /* in its summary; or NULL */
} Expectation;

static const Expectation expectations[] = {
    {"nearest", "lock-contention", "cast_vote", NULL, NULL},
    {"indexer", "lock-contention", "add_posting", "index_mutex", NULL},
    {"table_store", "kernel-lock-contention", "TableFile::store_page", "inode lock", NULL},
    {"ledger", "spinning", "post_transfer", "ledger_lock", NULL},
    {"packet_stats", "false-sharing", "count_burst", "bytes_seen", NULL},
    {"darts", "true-sharing", "throw_darts", "total_hits", NULL},
    {"archive", "serial-section", "derive_keys", NULL, NULL},
    {"fractal", "load-imbalance", "draw_row", NULL, NULL},
    {"log_search", "pipeline-stall", "unpack_block", NULL, NULL},
    {"pinned", "oversubscription", NULL, NULL, NULL},
    {"quota_around", "cpu-quota", NULL, NULL, NULL},
    {"mixer", "thread-churn", "mix_buffer", NULL, NULL},
    {"row_client", "io-wait", "Connection::fetch_row", NULL, NULL},
    {"booking", "sleep", "book_seat", NULL, NULL},
    {"spell_check", "extra-work", "compile_dictionary", NULL, NULL},
    {"journal", "lock-contention", "append_entry", "journal_mutex", NULL},
    {"multigrid", "serial-section", "solve_coarse_grid", NULL, NULL},
    {"chat_server", "lock-contention", "post_message", "room_mutex", NULL},
    {"ordered_pack", "pipeline-stall", "write_in_turn", "turn_changed", "wait for each other"},
    {"mailer", "serial-section", "send_mailing", NULL, "at once waits for it"},
    {"dispatcher", "thundering-herd", "submit_request", "has_request",
     "back to waiting in take_request"},
    {"inventory", "lock-contention", "apply_movement", NULL, "different locks"},
    {"tagger", "kernel-lock-contention", "tag_sentence", NULL, "Page faults"},
    {"cloth", "load-imbalance", "relax_patch", NULL, NULL},
    {"wildfire", "load-imbalance", "advance_strip", NULL, NULL},
    {"csv_import", "pipeline-stall", "parse_batch", NULL, NULL},
    {"order_book", "lock-contention", "match_order", "book_mutex", NULL},
    {"meters", "false-sharing", "add_reading", "meters", "meters.c:17)"},
    {"matrix", NULL, NULL, NULL, NULL},
    {"thumbnails", NULL, NULL, NULL, NULL},
};

static WeftTrace *load(const char *program, int threads)
{
    g_autofree char *path = g_strdup_printf(
        WEFT_SOURCE_DIR "/tests/unit/diagnose/recordings/%s-%d.weft", program, threads);
    g_autoptr(GError) error = NULL;
    WeftTrace *trace = weft_trace_load(path, NULL, &error);
    g_assert_no_error(error);
    return trace;
}

static void test_verdict(gconstpointer data)
{
    const Expectation *expected = data;
    WeftTrace *trace = load(expected->program, 2);
    g_autoptr(Verdict) verdict = judge(load(expected->program, 1), trace);
    const GArray *findings = verdict->comparison->findings;
    if (!expected->cause) {
        g_assert_cmpuint(findings->len, ==, 0);
        return;
    }
    g_assert_cmpuint(findings->len, >, 0);
    const WeftFinding *first = &g_array_index(findings, WeftFinding, 0);
    g_assert_cmpstr(weft_cause_name(first->cause), ==, expected->cause);
    g_assert_cmpstr(first->function ? trace->stacks.functions[first->function].name : NULL, ==,
                    expected->function);
    if (expected->object)
        g_assert_cmpstr(first->object, ==, expected->object);
    if (expected->words)
        assert_contains(first->summary, expected->words);
}

/* Two recordings alone do not say how many threads were asked for. */
static void test_pairs(void)
{
    const char *const pairs[][2] = {{"fractal", "load-imbalance"},
                                    {"log_search", "pipeline-stall"}};
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        g_autoptr(WeftRuns) runs = weft_runs_create();
        weft_runs_add(runs, "base", load(pairs[i][0], 1));
        weft_runs_add(runs, "other", load(pairs[i][0], 2));
        g_autoptr(WeftComparison) comparison = weft_comparison_create(runs);
        g_assert_true(comparison->has_account);
        g_assert_cmpuint(comparison->findings->len, >, 0);
        g_assert_cmpstr(weft_cause_name(g_array_index(comparison->findings, WeftFinding, 0).cause),
                        ==, pairs[i][1]);
    }
}

/* What `./dev demo` shows where it cannot record. */
static void test_demo_folder(void)
{
    g_autoptr(TestRun) run = test_run_weft(ARGS("compare", (WEFT_SOURCE_DIR "/traces/demo")));
    g_assert_cmpint(run->status, ==, 0);
    assert_contains(run->out, "4 threads are slower than 1");
    assert_contains(run->out, "1. Threads queue for cache_mutex, which lookup (demo.c:");
    assert_contains(run->out, "/traces/demo/threads-4-run-");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(expectations); i++) {
        g_autofree char *path = g_strconcat("/stored/", expectations[i].program, NULL);
        g_test_add_data_func(path, &expectations[i], test_verdict);
    }
    g_test_add_func("/stored/pairs", test_pairs);
    g_test_add_func("/stored/demo-folder", test_demo_folder);
    return g_test_run();
}
