#include "cli/command.h"

#include "format/spelling.h"

#include <stdio.h>
#include <string.h>

/* GLib lists a context's options only in its help, and names an unknown one only in its message. */
static void refuse_option(GOptionContext *context, const GError *error)
{
    const char *last_word = strrchr(error->message, ' ');
    g_autofree char *typed = g_strdup(last_word ? last_word + 1 : "");
    g_strdelimit(typed, "=", '\0');
    g_autofree char *help = g_option_context_get_help(context, FALSE, NULL);
    g_auto(GStrv) words = g_strsplit_set(help, " =\n", -1);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (char **word = words; *word; word++) {
        if (g_str_has_prefix(*word, "--") && (*word)[2])
            g_strv_builder_add(builder, *word);
    }
    g_auto(GStrv) options = g_strv_builder_end(builder);
    g_autofree char *hint = weft_spelling_hint(typed, (const char *const *)options);
    weft_command_misuse("There is no option `%s`.%s", typed, hint);
}

/* Outside a UTF-8 locale, GLib would print its "[OPTION…]" with a question mark. */
static void print_help_in_ascii(const char *help)
{
    g_autoptr(GString) text = g_string_new(help);
    g_string_replace(text, "…", "...", 0);
    fputs(text->str, stdout);
}

bool weft_command_parse(GOptionContext *context, int *argc, char ***argv)
{
    if (!g_get_charset(NULL))
        g_set_print_handler(print_help_in_ascii);
    g_autoptr(GError) error = NULL;
    if (g_option_context_parse(context, argc, argv, &error))
        return true;
    if (g_error_matches(error, G_OPTION_ERROR, G_OPTION_ERROR_UNKNOWN_OPTION))
        refuse_option(context, error);
    else
        weft_command_misuse("%s%s", error->message,
                            g_str_has_suffix(error->message, ".") ? "" : ".");
    return false;
}

bool weft_command_parse_count(const char *option, const char *text, uint32_t most, uint32_t *count)
{
    guint64 number = *count;
    if (text && !g_ascii_string_to_unsigned(text, 10, 1, most, &number, NULL)) {
        weft_command_misuse("%s takes a whole number from 1 to %u, not `%s`.", option, most, text);
        return false;
    }
    *count = (uint32_t)number;
    return true;
}

bool weft_command_parse_counts(const char *option, const char *text, uint32_t most, GArray *counts)
{
    if (!text)
        return true;
    g_auto(GStrv) words = g_strsplit(*text ? text : " ", ",", -1);
    for (char **word = words; *word; word++) {
        uint32_t count = 0;
        if (!weft_command_parse_count(option, g_strstrip(*word), most, &count))
            return false;
        guint place = 0;
        while (place < counts->len && g_array_index(counts, uint32_t, place) < count)
            place++;
        if (place == counts->len || g_array_index(counts, uint32_t, place) != count)
            g_array_insert_val(counts, place, count);
    }
    return true;
}

bool weft_command_has_one_trace(int argc, char **argv)
{
    if (argc < 2)
        weft_command_misuse("Name the trace to read, such as recording.weft.");
    else if (argc > 2)
        weft_command_misuse("Name one trace, not both `%s` and `%s`.", argv[1], argv[2]);
    return argc == 2;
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

void weft_error_append(GError **error, const char *format, ...)
{
    if (!error)
        return;
    GString *message = g_string_new((*error)->message);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(message, format, arguments);
    va_end(arguments);
    g_free((*error)->message);
    (*error)->message = g_string_free(message, FALSE);
}
