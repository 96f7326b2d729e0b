/* Wrong uses of `weft record`, which are refused before anything is recorded. */
#include "tests/support/run.h"

static void check_misuse(const char *const *arguments, const char *message)
{
    g_autoptr(TestRun) run = test_run_weft(arguments);
    g_assert_cmpint(run->status, ==, 2);
    assert_contains(run->err, message);
}

static void test_misuse(void)
{
    check_misuse(ARGS("record", "--"), "Say what to record");
    check_misuse(ARGS("record", "-a", "-p", "1"), "cannot go with -p");
    check_misuse(ARGS("record", "-p", "1,x"), "not `x`");
    check_misuse(ARGS("record", "-p", ""), "was given nothing");
    check_misuse(ARGS("record", "-F", "0", "true"), "from 1 to 100000");
    check_misuse(ARGS("record", "-d", "nan", "true"), "seconds above 0");
    check_misuse(ARGS("record", "--stack-size", "64", "true"), "from 1 to 63");
    check_misuse(ARGS("record", "-a", "--cpus", "0"), "need a command");
    check_misuse(ARGS("doctor", "now"), "takes no arguments");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/usage/misuse", test_misuse);
    return g_test_run();
}
