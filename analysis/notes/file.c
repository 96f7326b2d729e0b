#include "analysis/notes/file.h"

#include "analysis/model/text.h"
#include "format/error.h"
#include "format/file/output.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#define VERSION 1

/* Bytes: room for some five thousand notes. */
#define MAX_SIZE (1 << 20)

/* The parser recurses, and the format itself needs five levels. */
#define MAX_DEPTH 32

/* Nanoseconds, some thirty years. */
#define LATEST_TIME 1e18

/* The member, if it holds a value of that type. */
static JsonNode *find_member(JsonObject *object, const char *name, GType type)
{
    JsonNode *node = object ? json_object_get_member(object, name) : NULL;
    return node && json_node_get_value_type(node) == type ? node : NULL;
}

static JsonArray *find_array(JsonObject *object, const char *name)
{
    JsonNode *node = find_member(object, name, JSON_TYPE_ARRAY);
    return node ? json_node_get_array(node) : NULL;
}

static guint count_elements(JsonArray *array)
{
    return array ? json_array_get_length(array) : 0;
}

/* NULL if the element is something else. */
static JsonObject *object_at(JsonArray *array, guint index)
{
    JsonNode *node = json_array_get_element(array, index);
    return JSON_NODE_HOLDS_OBJECT(node) ? json_node_get_object(node) : NULL;
}

/* Leaves `number` alone if the member is missing or null. People and tools also write 1.5e9. */
static bool read_number(JsonObject *object, const char *name, double most, int64_t *number)
{
    JsonNode *node = json_object_get_member(object, name);
    if (!node || JSON_NODE_HOLDS_NULL(node))
        return true;
    const GType type = json_node_get_value_type(node);
    const double value =
        type == G_TYPE_INT64 || type == G_TYPE_DOUBLE ? json_node_get_double(node) : -1;
    if (!(value >= 0 && value <= most))
        return false;
    *number = type == G_TYPE_INT64 ? json_node_get_int(node) : llround(value);
    return true;
}

/* The caller frees the name of a valid note. */
static bool read_note(JsonObject *object, WeftNote *note)
{
    JsonNode *name = find_member(object, "name", G_TYPE_STRING);
    int64_t start = -1;
    int64_t tid = WEFT_NO_NOTE_TID;
    if (!name || !read_number(object, "start_ns", LATEST_TIME, &start) || start < 0)
        return false;
    int64_t end = start;
    if (!read_number(object, "end_ns", LATEST_TIME, &end) || end < start ||
        !read_number(object, "tid", INT32_MAX, &tid))
        return false;
    *note = (WeftNote){weft_text_clean(json_node_get_string(name), -1), start, end, (int32_t)tid};
    return true;
}

static JsonObject *write_note(const WeftNote *note)
{
    JsonObject *object = json_object_new();
    json_object_set_string_member(object, "name", note->name);
    json_object_set_int_member(object, "start_ns", note->start);
    if (note->end > note->start)
        json_object_set_int_member(object, "end_ns", note->end);
    if (note->tid != WEFT_NO_NOTE_TID)
        json_object_set_int_member(object, "tid", note->tid);
    return object;
}

/* The parser would skip comments and a second value, which writing the file back would then lose.
 * Returns the line of the first such thing, or 0. */
static uint32_t find_unsafe_line(const char *text, size_t size)
{
    uint32_t line = 1;
    int depth = 0;
    bool is_quoted = false;
    bool has_ended = false;
    for (size_t i = 0; i < size; i++) {
        const char letter = text[i];
        line += letter == '\n';
        is_quoted ^= letter == '"';
        if (is_quoted && letter == '\\')
            i++;
        if (is_quoted || g_ascii_isspace(letter))
            continue;
        depth += (letter == '{' || letter == '[') - (letter == '}' || letter == ']');
        if (has_ended || depth > MAX_DEPTH || strchr("/#'", letter))
            return line;
        has_ended = depth == 0;
    }
    return depth == 0 ? 0 : line;
}

static bool has_sound_shape(JsonObject *file)
{
    JsonArray *recordings = find_array(file, "recordings");
    for (guint i = 0; i < count_elements(recordings); i++) {
        if (!find_array(object_at(recordings, i), WEFT_NOTES_PRESENT))
            return false;
    }
    return recordings != NULL;
}

static JsonObject *parse(const char *text, size_t size, const char *name, GError **error)
{
    g_autoptr(JsonParser) parser = json_parser_new();
    g_autoptr(GError) mistake = NULL;
    const uint32_t line = find_unsafe_line(text, size);
    if (line > 0 || !json_parser_load_from_data(parser, text, (gssize)size, &mistake)) {
        g_autofree char *cause =
            mistake ? weft_text_clean(mistake->message, -1) : g_strdup_printf("line %u", line);
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_DAMAGED,
                    "%s is not valid JSON (%s%s). Mend it, or move it away.", name,
                    g_str_has_prefix(cause, "<data>:") ? "line " : "",
                    g_str_has_prefix(cause, "<data>:") ? cause + strlen("<data>:") : cause);
        return NULL;
    }
    JsonNode *root = json_parser_get_root(parser);
    JsonObject *file = root && JSON_NODE_HOLDS_OBJECT(root) ? json_node_get_object(root) : NULL;
    int64_t version = 0;
    if (file && read_number(file, "version", INT32_MAX, &version) && version > VERSION)
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_UNSUPPORTED,
                    "%s was written by a newer Weft. Upgrade to read its notes.", name);
    else if (version != VERSION || !has_sound_shape(file))
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_DAMAGED,
                    "%s is no notes file: it needs a version, and recordings that each have notes. "
                    "Mend it, or move it away.",
                    name);
    else
        return json_object_ref(file);
    return NULL;
}

JsonObject *weft_note_file_create(void)
{
    JsonObject *file = json_object_new();
    json_object_set_int_member(file, "version", VERSION);
    json_object_set_array_member(file, "recordings", json_array_new());
    return file;
}

JsonObject *weft_note_file_read(const char *path, GError **error)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    g_autofree char *name = weft_text_clean(path, -1);
    struct stat status;
    if (stat(path, &status) != 0 && errno != ELOOP && errno != EIO)
        return weft_note_file_create();
    g_autofree char *text = NULL;
    size_t size = 0;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || status.st_size > MAX_SIZE) {
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_TOO_LARGE,
                    "%s is no notes file, which is a plain file of at most 1 MiB. Move it away.",
                    name);
        return NULL;
    }
    if (!g_file_get_contents(path, &text, &size, NULL)) {
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_NOT_PERMITTED,
                    "Cannot read %s. Ask its owner for access.", name);
        return NULL;
    }
    const size_t skipped = g_str_has_prefix(text, byte_order_mark) ? strlen(byte_order_mark) : 0;
    if (skipped + strspn(text + skipped, " \t\r\n") == size)
        return weft_note_file_create();
    return parse(text + skipped, size - skipped, name, error);
}

bool weft_note_file_write(JsonObject *file, const char *path, bool is_private, GError **error)
{
    g_autoptr(JsonNode) root = json_node_init_object(json_node_alloc(), file);
    g_autofree char *json = json_to_string(root, true);
    g_autofree char *text = g_strconcat(json, "\n", NULL);
    /* json-glib writes some values that it has read, such as 1e30, in a way that it cannot read. */
    g_autoptr(JsonNode) back = json_from_string(text, NULL);
    if (strlen(text) > MAX_SIZE)
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_TOO_LARGE,
                    "The notes would take more than 1 MiB. Delete some.");
    else if (!back || !json_node_equal(root, back))
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_UNSUPPORTED,
                    "The notes file has a value that cannot be written back. Remove what was added "
                    "by hand.");
    else
        return weft_file_save(path, text, strlen(text), is_private, error);
    return false;
}

/* One without a fingerprint was written by hand, for the trace that is there now. */
static bool is_for(JsonObject *recording, const char *fingerprint)
{
    JsonNode *own = find_member(recording, "fingerprint", G_TYPE_STRING);
    return !own || g_str_equal(json_node_get_string(own), fingerprint);
}

static uint32_t read_notes(JsonArray *entries, GArray *notes)
{
    uint32_t invalid = 0;
    for (guint i = 0; i < count_elements(entries); i++) {
        WeftNote note = {0};
        if (read_note(object_at(entries, i), &note))
            weft_notes_add(notes, &note);
        else
            invalid++;
        g_free(note.name);
    }
    return invalid;
}

uint32_t weft_note_file_list(JsonObject *file, const char *fingerprint, const char *list,
                             GArray *notes)
{
    JsonArray *recordings = find_array(file, "recordings");
    uint32_t invalid = 0;
    for (guint i = 0; i < count_elements(recordings); i++) {
        if (is_for(object_at(recordings, i), fingerprint))
            invalid += read_notes(find_array(object_at(recordings, i), list), notes);
    }
    return invalid;
}

void weft_note_file_list_earlier(JsonObject *file, const char *fingerprint, GArray *notes)
{
    JsonArray *recordings = find_array(file, "recordings");
    for (guint i = count_elements(recordings); i-- > 0 && notes->len == 0;) {
        if (!is_for(object_at(recordings, i), fingerprint))
            read_notes(find_array(object_at(recordings, i), WEFT_NOTES_PRESENT), notes);
    }
}

static void remove_notes(JsonArray *entries, const GArray *removed)
{
    for (guint i = count_elements(entries); i-- > 0;) {
        WeftNote note = {0};
        if (read_note(object_at(entries, i), &note) && weft_notes_find(removed, &note) != WEFT_NONE)
            json_array_remove_element(entries, i);
        g_free(note.name);
    }
}

void weft_note_file_change(JsonObject *file, const char *fingerprint, const char *list,
                           const GArray *removed, const GArray *added)
{
    JsonArray *recordings = find_array(file, "recordings");
    JsonObject *own = NULL;
    for (guint i = 0; i < count_elements(recordings); i++) {
        if (!is_for(object_at(recordings, i), fingerprint))
            continue;
        own = object_at(recordings, i);
        json_object_set_string_member(own, "fingerprint", fingerprint);
        remove_notes(find_array(own, list), removed);
    }
    if (!own) {
        own = json_object_new();
        json_object_set_string_member(own, "fingerprint", fingerprint);
        json_object_set_array_member(own, WEFT_NOTES_PRESENT, json_array_new());
        json_array_add_object_element(recordings, own);
    }
    g_autoptr(GArray) kept = weft_notes_create();
    weft_note_file_list(file, fingerprint, list, kept);
    for (guint i = 0; added && i < added->len; i++) {
        const WeftNote *note = &g_array_index(added, WeftNote, i);
        if (!find_array(own, list))
            json_object_set_array_member(own, list, json_array_new());
        if (weft_notes_find(kept, note) == WEFT_NONE)
            json_array_add_object_element(find_array(own, list), write_note(note));
    }
}

bool weft_note_file_forget(JsonObject *file, const char *fingerprint)
{
    JsonArray *recordings = find_array(file, "recordings");
    for (guint i = count_elements(recordings); i-- > 0;) {
        if (is_for(object_at(recordings, i), fingerprint))
            json_array_remove_element(recordings, i);
    }
    return count_elements(recordings) > 0;
}
