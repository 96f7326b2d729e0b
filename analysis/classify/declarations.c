#include "analysis/classify/declarations.h"

#include "analysis/classify/rules.h"
#include "analysis/model/text.h"
#include "format/error.h"

#define GROUP "functions"
#define EXAMPLE "It needs a line [" GROUP "], and then lines such as lock = my_lock; other_lock."

/* Each row has its key in place of patterns. */
static const Rule kinds[] = {
    {"lock", WEFT_REASON_MUTEX, .tags = TAGS_LOCK},
    {"unlock", .tags = TAGS_LOCK},
    {"barrier", WEFT_REASON_BARRIER, .tags = TAGS_IDLE},
    {"idle", WEFT_REASON_CONDVAR, .tags = TAGS_IDLE},
};

struct WeftDeclarations {
    GStrv patterns[G_N_ELEMENTS(kinds)]; /* each may be NULL */
};

void weft_declarations_destroy(WeftDeclarations *declarations)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        g_strfreev(declarations->patterns[i]);
    g_free(declarations);
}

static bool read_key(WeftDeclarations *declarations, GKeyFile *file, const char *key,
                     GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (!g_str_equal(key, kinds[i].patterns))
            continue;
        if (declarations->patterns[i]) {
            g_set_error(error, WEFT_ERROR, WEFT_ERROR_FAILED, "it has two lines for “%s”", key);
            return false;
        }
        declarations->patterns[i] = g_key_file_get_string_list(file, GROUP, key, NULL, error);
        for (char **pattern = declarations->patterns[i]; pattern && *pattern; pattern++)
            g_strstrip(*pattern);
        return declarations->patterns[i] != NULL;
    }
    g_set_error(error, WEFT_ERROR, WEFT_ERROR_FAILED,
                "“%s” is none of lock, unlock, barrier and idle", key);
    return false;
}

static bool read_file(WeftDeclarations *declarations, const char *path, GError **error)
{
    g_autofree char *text = NULL;
    gsize size;
    if (!g_file_get_contents(path, &text, &size, error))
        return false;
    if (!g_utf8_validate_len(text, size, NULL)) {
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_FAILED, "it is not text in UTF-8");
        return false;
    }
    const size_t mark = g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0;
    g_autoptr(GKeyFile) file = g_key_file_new();
    if (!g_key_file_load_from_data(file, text + mark, size - mark, G_KEY_FILE_NONE, error))
        return false;
    g_auto(GStrv) groups = g_key_file_get_groups(file, NULL);
    for (char **group = groups; *group; group++) {
        if (!g_str_equal(*group, GROUP)) {
            g_set_error(error, WEFT_ERROR, WEFT_ERROR_FAILED, "it has a group [%s]", *group);
            return false;
        }
    }
    g_auto(GStrv) keys = g_key_file_get_keys(file, GROUP, NULL, error);
    for (char **key = keys; key && *key; key++) {
        if (!read_key(declarations, file, *key, error))
            return false;
    }
    return keys != NULL;
}

WeftDeclarations *weft_declarations_load(const char *path, GError **error)
{
    g_autoptr(WeftDeclarations) declarations = g_new0(WeftDeclarations, 1);
    g_autoptr(GError) cause = NULL;
    if (read_file(declarations, path, &cause))
        return g_steal_pointer(&declarations);
    g_autofree char *message =
        g_strdup_printf("Cannot read the primitives in %s: %s. %s", path, cause->message,
                        cause->domain == G_FILE_ERROR ? "Check the name." : EXAMPLE);
    g_autofree char *clean = weft_text_clean(message, -1);
    g_set_error_literal(error, WEFT_ERROR, WEFT_ERROR_FAILED, clean);
    return NULL;
}

static bool declare(WeftStacks *stacks, const char *pattern, const Rule *kind)
{
    g_autoptr(GPatternSpec) glob = g_pattern_spec_new(pattern);
    bool is_used = false;
    for (uint32_t i = 1; i < stacks->function_count; i++) {
        WeftFunction *function = &stacks->functions[i];
        if ((stacks->modules[function->module].flags & WEFT_MODULE_KERNEL) ||
            !g_pattern_spec_match_string(glob, function->name))
            continue;
        function->meaning = (WeftMeaning){.tags = kind->tags, .reason = (uint8_t)kind->reason};
        is_used = true;
    }
    return is_used;
}

char *weft_declarations_apply(const WeftDeclarations *declarations, WeftStacks *stacks)
{
    g_autoptr(GString) unused = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        for (char **pattern = declarations->patterns[i]; pattern && *pattern; pattern++) {
            if (**pattern && !declare(stacks, *pattern, &kinds[i]))
                g_string_append_printf(unused, "%s“%s”", unused->len ? ", " : "", *pattern);
        }
    }
    weft_claim_insides_of_primitives(stacks);
    return unused->len ? g_strdup(unused->str) : NULL;
}
