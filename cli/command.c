#include "cli/command.h"

#include <stdio.h>

bool weft_command_parse(GOptionContext *context, int *argc, char ***argv)
{
    g_autoptr(GError) error = NULL;
    if (g_option_context_parse(context, argc, argv, &error))
        return true;
    weft_command_misuse("%s", error->message);
    return false;
}

int weft_command_fail(const GError *error)
{
    fprintf(stderr, "weft: %s\n", error->message);
    return WEFT_EXIT_FAILURE;
}

int weft_command_misuse(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, "weft: %s\nRun `%s --help` for the usage.\n", message, g_get_prgname());
    return WEFT_EXIT_USAGE;
}
