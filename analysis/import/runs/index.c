#include "analysis/import/runs/index.h"

#include "format/error.h"

#include <glib/gstdio.h>
#include <json-glib/json-glib.h>
#include <string.h>

#define SCHEMA 1

/* Room for ten thousand repeats. */
#define MAX_INDEX_SIZE (2 << 20)

static void clear_repeat(gpointer data)
{
    g_free(((WeftRepeat *)data)->file);
}

WeftRunIndex *weft_run_index_create(void)
{
    WeftRunIndex *index = g_new0(WeftRunIndex, 1);
    index->repeats = g_array_new(FALSE, FALSE, sizeof(WeftRepeat));
    g_array_set_clear_func(index->repeats, clear_repeat);
    index->controls = g_array_new(FALSE, FALSE, sizeof(WeftControl));
    return index;
}

void weft_run_index_destroy(WeftRunIndex *index)
{
    g_array_unref(index->repeats);
    g_array_unref(index->controls);
    g_free(index);
}

static JsonArray *list_controls(const GArray *controls)
{
    JsonArray *rows = json_array_new();
    for (guint i = 0; i < controls->len; i++) {
        const WeftControl *control = &g_array_index(controls, WeftControl, i);
        JsonObject *row = json_object_new();
        json_object_set_int_member(row, "copies", control->copies);
        json_object_set_double_member(row, "cpu_growth", control->cpu_growth);
        json_object_set_double_member(row, "wall_growth", control->wall_growth);
        json_array_add_object_element(rows, row);
    }
    return rows;
}

bool weft_run_index_write(const WeftRunIndex *index, const char *folder, GError **error)
{
    JsonArray *repeats = json_array_new();
    for (guint i = 0; i < index->repeats->len; i++) {
        const WeftRepeat *repeat = &g_array_index(index->repeats, WeftRepeat, i);
        JsonObject *row = json_object_new();
        json_object_set_int_member(row, "threads", repeat->threads);
        json_object_set_string_member(row, "file", repeat->file);
        json_object_set_int_member(row, "wall_ns", repeat->wall);
        json_object_set_int_member(row, "cpu_ns", repeat->cpu);
        if (repeat->throughput > 0)
            json_object_set_double_member(row, "throughput", repeat->throughput);
        json_array_add_object_element(repeats, row);
    }
    g_autoptr(JsonObject) object = json_object_new();
    json_object_set_int_member(object, "schema", SCHEMA);
    json_object_set_boolean_member(object, "cpu_sweep", index->is_cpu_sweep);
    json_object_set_boolean_member(object, "unfinished", index->is_unfinished);
    json_object_set_array_member(object, "repeats", repeats);
    json_object_set_array_member(object, "controls", list_controls(index->controls));

    g_autoptr(JsonNode) root = json_node_init_object(json_node_alloc(), object);
    g_autofree char *text = json_to_string(root, TRUE);
    g_autofree char *path = g_build_filename(folder, WEFT_RUNS_INDEX, NULL);
    return g_file_set_contents(path, text, -1, error);
}

/* The member, if it holds a value of that type. */
static JsonNode *find_member(JsonNode *object, const char *name, GType type)
{
    JsonNode *node = object && JSON_NODE_HOLDS_OBJECT(object)
                         ? json_object_get_member(json_node_get_object(object), name)
                         : NULL;
    return node && json_node_get_value_type(node) == type ? node : NULL;
}

/* -1 if it is missing. */
static int64_t read_number(JsonNode *object, const char *name)
{
    JsonNode *node = find_member(object, name, G_TYPE_INT64);
    return node ? json_node_get_int(node) : -1;
}

/* 0 if it is missing, and -1 if it is no rate or ratio. Tools that rewrite JSON turn 5.0 into 5. */
static double read_rate(JsonNode *row, const char *name)
{
    JsonNode *node = find_member(row, name, G_TYPE_DOUBLE);
    node = node ? node : find_member(row, name, G_TYPE_INT64);
    const double rate = node ? json_node_get_double(node) : 0;
    return !node || (rate >= WEFT_MIN_THROUGHPUT && rate <= WEFT_MAX_THROUGHPUT) ? rate : -1;
}

static bool read_repeats(JsonNode *root, WeftRunIndex *index)
{
    JsonNode *repeats = find_member(root, "repeats", JSON_TYPE_ARRAY);
    JsonNode *is_cpu_sweep = find_member(root, "cpu_sweep", G_TYPE_BOOLEAN);
    if (read_number(root, "schema") != SCHEMA || !repeats)
        return false;
    index->is_cpu_sweep = is_cpu_sweep && json_node_get_boolean(is_cpu_sweep);
    JsonNode *is_unfinished = find_member(root, "unfinished", G_TYPE_BOOLEAN);
    index->is_unfinished = is_unfinished && json_node_get_boolean(is_unfinished);
    for (guint i = 0; i < json_array_get_length(json_node_get_array(repeats)); i++) {
        JsonNode *row = json_array_get_element(json_node_get_array(repeats), i);
        JsonNode *file = find_member(row, "file", G_TYPE_STRING);
        const int64_t threads = read_number(row, "threads");
        const WeftRepeat repeat = {(uint32_t)threads, file ? json_node_dup_string(file) : NULL,
                                   read_number(row, "wall_ns"), read_number(row, "cpu_ns"),
                                   read_rate(row, "throughput")};
        g_array_append_val(index->repeats, repeat);
        const bool has_rates = g_array_index(index->repeats, WeftRepeat, 0).throughput > 0;
        if (threads < 1 || threads > INT32_MAX || repeat.wall < 0 || repeat.throughput < 0 ||
            (repeat.throughput > 0) != has_rates || (file && strchr(repeat.file, '/')))
            return false;
    }
    return true;
}

static bool read_controls(JsonNode *root, WeftRunIndex *index)
{
    JsonNode *rows = find_member(root, "controls", JSON_TYPE_ARRAY);
    for (guint i = 0; rows && i < json_array_get_length(json_node_get_array(rows)); i++) {
        JsonNode *row = json_array_get_element(json_node_get_array(rows), i);
        const int64_t copies = read_number(row, "copies");
        const WeftControl control = {(uint32_t)copies, read_rate(row, "cpu_growth"),
                                     read_rate(row, "wall_growth")};
        if (copies < 2 || copies > WEFT_MAX_CPUS || control.cpu_growth <= 0 ||
            control.wall_growth <= 0)
            return false;
        g_array_append_val(index->controls, control);
    }
    return true;
}

WeftRunIndex *weft_run_index_read(const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, WEFT_RUNS_INDEX, NULL);
    g_autofree char *name = g_filename_display_name(folder);
    GStatBuf status;
    if (g_stat(path, &status) != 0) {
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_NOT_A_TRACE,
                    "Cannot read " WEFT_RUNS_INDEX " in %s: %s. Give a folder that `weft scale` "
                    "finished writing, or two recordings.",
                    name, g_strerror(errno));
        return NULL;
    }
    g_autoptr(JsonParser) parser = json_parser_new_immutable();
    g_autoptr(WeftRunIndex) index = weft_run_index_create();
    if (status.st_size > MAX_INDEX_SIZE || !json_parser_load_from_file(parser, path, NULL) ||
        !read_repeats(json_parser_get_root(parser), index) ||
        !read_controls(json_parser_get_root(parser), index)) {
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_DAMAGED,
                    WEFT_RUNS_INDEX
                    " in %s is unreadable, damaged or from a newer Weft. Two of the "
                    "folder's recordings can still be given to `weft compare`.",
                    name);
        return NULL;
    }
    return g_steal_pointer(&index);
}
