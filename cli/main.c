/* Picks the subcommand. */
#include "cli/command.h"
#include "format/spelling.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>

typedef struct {
    const char *name;
    const char *summary;
    int (*run)(int argc, char **argv);
} Command;

static const Command commands[] = {
    {"record", "Record how a program's threads run and wait", weft_command_record},
    {"report", "Print where the threads' time went", weft_command_report},
    {"query", "Ask any question of a trace in SQL", weft_command_query},
    {"scale", "Run a program at several thread counts and explain its speedup", weft_command_scale},
    {"compare", "Explain the difference between two recordings", weft_command_compare},
    {"what-if", "Predict how long a run would take with something changed", weft_command_what_if},
    {"view", "Open a trace in a window", weft_command_view},
    {"export", "Crop, scrub or convert a trace", weft_command_export},
    {"doctor", "Check what this machine lets Weft record", weft_command_doctor},
};

static void print_usage(FILE *stream)
{
    fputs("Usage:\n"
          "  weft COMMAND [OPTION...]\n\n"
          "Weft shows where the time of a program's threads went.\n"
          "`weft help COMMAND` lists a command's options.\n\n"
          "Commands:\n",
          stream);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(stream, "  %-9s %s\n", commands[i].name, commands[i].summary);
    fputs("\nOptions:\n"
          "  -h, --help        Show this help\n"
          "  -V, --version     Show the version\n\n"
          "Examples:\n"
          "  sudo weft scale -- ./app --threads {threads}\n"
          "  sudo weft record -o app.weft -- ./app\n"
          "  weft report app.weft\n",
          stream);
}

static int refuse_command(const char *typed)
{
    if (g_file_test(typed, G_FILE_TEST_IS_REGULAR))
        return weft_command_misuse(
            "`%s` is a file. Put a command before it, as in `weft %s %s`.", typed,
            g_file_test(typed, G_FILE_TEST_IS_EXECUTABLE) ? "record --" : "report", typed);
    const char *names[G_N_ELEMENTS(commands) + 1] = {NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        names[i] = commands[i].name;
    g_autofree char *hint = weft_spelling_hint(typed, names);
    return weft_command_misuse("There is no command `%s`.%s", typed, hint);
}

/* argv[0] is the command's name. */
static int run_command(int argc, char **argv)
{
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_str_equal(argv[0], commands[i].name)) {
            g_autofree char *name = g_strconcat("weft ", argv[0], NULL);
            g_set_prgname(name);
            return commands[i].run(argc, argv);
        }
    }
    g_set_prgname("weft");
    return refuse_command(argv[0]);
}

static bool asks_for_help(const char *word)
{
    return g_strv_contains((const char *const[]){"--help", "-h", "help", NULL}, word);
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return WEFT_EXIT_USAGE;
    }
    if (g_strv_contains((const char *const[]){"--version", "-V", NULL}, argv[1])) {
        puts("weft " WEFT_VERSION);
        return WEFT_EXIT_OK;
    }
    if (!asks_for_help(argv[1]))
        return run_command(argc - 1, argv + 1);
    if (argc > 2 && !asks_for_help(argv[2]))
        return run_command(2, (char *[]){argv[2], (char[]){"--help"}, NULL});
    print_usage(stdout);
    return WEFT_EXIT_OK;
}

int main(int argc, char **argv)
{
    /* Only the character set follows the locale: numbers are read and written the same anywhere. */
    setlocale(LC_CTYPE, "");

    const int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "weft: Cannot write the output: %s.\n", g_strerror(errno));
        return WEFT_EXIT_FAILURE;
    }
    return status;
}
