#include "analysis/query/profile/source_text.h"

#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

/* A trace names the file, and anything larger than this is not source text. */
#define LARGEST_SOURCE_BYTES (16 << 20)

/* A search gives up after this many names, which takes a few seconds. Linux has a fifth as many. */
#define MOST_NAMES 500000

static bool could_be_source(const char *path)
{
    GStatBuf status;
    return g_stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0 &&
           status.st_size <= LARGEST_SOURCE_BYTES && g_access(path, R_OK) == 0;
}

char *weft_source_path_find(const char *file, const char *const *folders)
{
    for (const char *end = file; folders && end && *end; end = strchr(end + 1, '/')) {
        for (const char *const *folder = folders; *folder; folder++) {
            g_autofree char *path = g_build_filename(*folder, end, NULL);
            if (could_be_source(path))
                return g_steal_pointer(&path);
        }
    }
    return could_be_source(file) ? g_strdup(file) : NULL;
}

/* How many whole parts two paths have in common at their ends. */
static uint32_t count_common_parts(const char *a, const char *b)
{
    g_auto(GStrv) left = g_strsplit(a, "/", -1);
    g_auto(GStrv) right = g_strsplit(b, "/", -1);
    guint i = g_strv_length(left);
    guint j = g_strv_length(right);
    uint32_t count = 0;
    while (i > 0 && j > 0 && g_str_equal(left[--i], right[--j]))
        count++;
    return count;
}

/* By the last word of its name, without template arguments or a compiler's suffix. */
static bool mentions(const char *path, const char *function)
{
    g_autofree char *name = g_strndup(function, strcspn(function, "<([ "));
    const char *word = name + strlen(name);
    while (word > name && (g_ascii_isalnum(word[-1]) || word[-1] == '_'))
        word--;
    g_autofree char *text = NULL;
    return *word && g_file_get_contents(path, &text, NULL, NULL) && strstr(text, word);
}

typedef struct {
    char *path;
    uint32_t score;
    bool is_tied;
} Best;

static void weigh(const WeftSourceClues *clues, const char *path, bool is_on_top, Best *best)
{
    const uint32_t parts = count_common_parts(clues->file, path);
    if (!could_be_source(path) || (clues->is_others && parts < 2 && !is_on_top))
        return;
    const bool has_function = mentions(path, clues->function);
    if (clues->is_others && parts < 2 && !has_function)
        return;
    /* Other things being equal, the user has chosen the very folder that holds it. */
    const uint32_t score = parts * 4 + has_function * 2U + is_on_top;
    best->is_tied = score == best->score || (best->is_tied && score < best->score);
    if (score > best->score) {
        g_free(best->path);
        best->path = g_strdup(path);
        best->score = score;
    }
}

/* Level by level, so that a search which gives up has seen the likeliest places. */
static void search_folder(const WeftSourceClues *clues, const char *top, GCancellable *cancellable,
                          Best *best)
{
    g_autofree char *wanted = g_path_get_basename(clues->file);
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(folders, g_strdup(top));
    uint32_t names = 0;
    for (guint i = 0; i < folders->len && names < MOST_NAMES; i++) {
        g_autoptr(GDir) folder =
            g_cancellable_is_cancelled(cancellable) ? NULL : g_dir_open(folders->pdata[i], 0, NULL);
        for (const char *name; folder && (name = g_dir_read_name(folder)); names++) {
            g_autofree char *path = g_build_filename(folders->pdata[i], name, NULL);
            GStatBuf status;
            if (g_str_equal(name, wanted))
                weigh(clues, path, i == 0, best);
            else if (name[0] != '.' && g_lstat(path, &status) == 0 && S_ISDIR(status.st_mode))
                g_ptr_array_add(folders, g_steal_pointer(&path));
        }
    }
}

char *weft_source_path_search(const WeftSourceClues *clues, const char *const *folders,
                              GCancellable *cancellable)
{
    for (; folders && *folders; folders++) {
        Best best = {0};
        search_folder(clues, *folders, cancellable, &best);
        if (best.path && !best.is_tied)
            return best.path;
        g_free(best.path);
    }
    return NULL;
}

GStrv weft_source_text_read(const char *path)
{
    g_autofree char *text = NULL;
    if (!path || !could_be_source(path) || !g_file_get_contents(path, &text, NULL, NULL))
        return NULL;
    const char *start = g_str_has_prefix(text, "\xef\xbb\xbf") ? text + 3 : text;
    return g_strsplit(start, "\n", -1);
}

GStrv weft_source_text_find(const char *file, const char *const *folders)
{
    g_autofree char *path = weft_source_path_find(file, folders);
    return weft_source_text_read(path);
}
