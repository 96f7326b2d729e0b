/* Picks the subcommand. */
#include "cli/command.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    const char *name;
    const char *summary;
    int (*run)(int argc, char **argv);
} Command;

static const Command commands[] = {
    {"record", "record how a program's threads run and wait", weft_command_record},
    {"report", "print where the threads' time went", weft_command_report},
    {"scale", "run a program at several thread counts and explain its speedup", weft_command_scale},
    {"compare", "explain the difference between two recordings", weft_command_compare},
    {"view", "open a recording in a window", weft_command_view},
    {"export", "crop, scrub or convert a recording", weft_command_export},
    {"doctor", "check what this machine lets Weft record", weft_command_doctor},
};

static void print_usage(FILE *stream)
{
    fputs("Usage: weft COMMAND [OPTION...]\n\n"
          "Weft shows where the time of a program's threads went.\n\n",
          stream);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(stream, "  %-9s %s\n", commands[i].name, commands[i].summary);
    fputs("\nExample:\n"
          "  sudo weft record -o app.weft -- ./app\n"
          "  weft report app.weft\n\n"
          "`weft COMMAND --help` lists a command's options.\n",
          stream);
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return WEFT_EXIT_USAGE;
    }
    if (g_strv_contains((const char *const[]){"--help", "-h", "help", NULL}, argv[1])) {
        print_usage(stdout);
        return WEFT_EXIT_OK;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("weft " WEFT_VERSION);
        return WEFT_EXIT_OK;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (strcmp(argv[1], commands[i].name) == 0) {
            g_autofree char *name = g_strconcat("weft ", argv[1], NULL);
            g_set_prgname(name);
            return commands[i].run(argc - 1, argv + 1);
        }
    }
    g_set_prgname("weft");
    return weft_command_misuse("there is no command `%s`.", argv[1]);
}

int main(int argc, char **argv)
{
    /* Only the character set follows the locale: numbers are read and written the same anywhere. */
    setlocale(LC_CTYPE, "");

    const int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "weft: cannot write the output: %s.\n", g_strerror(errno));
        return WEFT_EXIT_FAILURE;
    }
    return status;
}
