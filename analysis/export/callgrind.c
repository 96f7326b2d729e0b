/* The Callgrind format, for KCachegrind and callgrind_annotate. */
#include "analysis/export/formats.h"

#include "analysis/export/report/sections/summary.h"
#include "analysis/model/index/row_set.h"

#include <inttypes.h>
#include <string.h>

/* The cost of one line by itself, or of its calls to one function. */
typedef struct {
    uint32_t function;
    uint32_t line;
    uint32_t callee; /* or WEFT_NONE */
    int64_t cost;
} Cost;

typedef struct {
    const WeftProfile *profile;
    FILE *out;
    const char **files; /* by function: the format has one for each */
    GHashTable *names[3];
} Writer;

typedef enum {
    NAME_OBJECT,
    NAME_FILE,
    NAME_FUNCTION,
} NameKind;

static int64_t cost_of(const WeftProfile *profile, const WeftWeight *weight)
{
    return profile->is_counted ? (int64_t)weight->samples : weight->time;
}

static void add_cost(Writer *writer, WeftRowSet *costs, const WeftFrame *frame, uint32_t callee,
                     int64_t amount)
{
    const char **file = &writer->files[frame->function];
    if (!*file && *frame->file)
        *file = frame->file;
    const bool is_in_file = *file && strcmp(*file, frame->file) == 0;
    const Cost key = {frame->function, is_in_file ? frame->line : 0, callee, 0};
    Cost *cost = weft_row_set_get(costs, &key);
    cost->cost += amount;
}

static int compare_costs(const void *left, const void *right)
{
    const Cost *a = left, *b = right;
    return (a->function > b->function) - (a->function < b->function);
}

/* Readers take a function's total from the calls to it, so only a stack's outermost call counts. */
static GArray *gather_costs(Writer *writer)
{
    const WeftProfile *profile = writer->profile;
    WeftRowSet costs;
    weft_row_set_init(&costs, sizeof(Cost), 3 * sizeof(uint32_t));
    g_autofree uint32_t *last_entry =
        g_new0(uint32_t, weft_profile_function_count(profile->stacks));
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = 0; i < profile->entry_count; i++) {
        const int64_t amount = cost_of(profile, &profile->entries[i].weight);
        weft_profile_frames(profile, &profile->entries[i], g_array_set_size(frames, 0));
        WeftFrame caller = {.function =
                                weft_profile_placeholder(profile->stacks, WEFT_PLACEHOLDER_ALL),
                            .file = ""};
        for (guint depth = frames->len; depth-- > 0;) {
            const WeftFrame frame =
                weft_profile_frame(profile->stacks, g_array_index(frames, uint32_t, depth));
            if (last_entry[frame.function] != i + 1)
                add_cost(writer, &costs, &caller, frame.function, amount);
            last_entry[frame.function] = i + 1;
            caller = frame;
        }
        add_cost(writer, &costs, &caller, WEFT_NONE, amount);
    }
    GArray *rows = weft_row_set_steal(&costs);
    g_array_sort(rows, compare_costs);
    return rows;
}

/* Every name gets a number, so that none that starts with a bracket can pass for one. */
static void put_name(Writer *writer, const char *key, NameKind kind, const char *name)
{
    GHashTable *names = writer->names[kind];
    name = name && *name ? name : "???";
    const guint number = GPOINTER_TO_UINT(g_hash_table_lookup(names, name));
    if (number) {
        fprintf(writer->out, "%s=(%u)\n", key, number);
        return;
    }
    g_hash_table_insert(names, (char *)name, GUINT_TO_POINTER(g_hash_table_size(names) + 1));
    fprintf(writer->out, "%s=(%u) %s\n", key, g_hash_table_size(names), name);
}

static void put_function(Writer *writer, uint32_t function)
{
    const WeftStacks *stacks = writer->profile->stacks;
    fputc('\n', writer->out);
    put_name(writer, "ob", NAME_OBJECT, weft_profile_module_name(stacks, function));
    put_name(writer, "fl", NAME_FILE, writer->files[function]);
    put_name(writer, "fn", NAME_FUNCTION, weft_profile_function_name(stacks, function));
}

static void put_call(Writer *writer, uint32_t caller, uint32_t callee)
{
    const WeftStacks *stacks = writer->profile->stacks;
    put_name(writer, "cob", NAME_OBJECT, weft_profile_module_name(stacks, callee));
    if (g_strcmp0(writer->files[caller], writer->files[callee]) != 0)
        put_name(writer, "cfi", NAME_FILE, writer->files[callee]);
    put_name(writer, "cfn", NAME_FUNCTION, weft_profile_function_name(stacks, callee));
    fputs("calls=1 0\n", writer->out);
}

static void put_header(const WeftExport *request, const WeftProfile *profile, FILE *out)
{
    g_autofree char *title = weft_summary_title(request->scope);
    const char *event = profile->is_counted ? "Samples" : "Nanoseconds";
    fprintf(out,
            "# callgrind format\n"
            "version: 1\n"
            "creator: weft " WEFT_VERSION "\n"
            "cmd: %s\n"
            "desc: Calls: not counted; the format needs a number, so each is given as 1\n"
            "positions: line\n"
            "event: %s : %s\n"
            "events: %s\n"
            "summary: %" PRId64 "\n",
            title, event, weft_profile_kind_label(profile->kind), event,
            cost_of(profile, &profile->total));
}

bool weft_export_callgrind(const WeftExport *request, FILE *out, GError **error)
{
    g_autoptr(WeftProfile) profile = weft_export_create_profile(request, error);
    if (!profile)
        return false;
    g_autofree const char **files =
        g_new0(const char *, weft_profile_function_count(profile->stacks));
    Writer writer = {.profile = profile, .out = out, .files = files};
    for (size_t i = 0; i < G_N_ELEMENTS(writer.names); i++)
        writer.names[i] = g_hash_table_new(g_str_hash, g_str_equal);

    put_header(request, profile, out);
    g_autoptr(GArray) costs = gather_costs(&writer);
    for (guint i = 0; i < costs->len; i++) {
        const Cost *cost = &g_array_index(costs, Cost, i);
        if (i == 0 || cost[-1].function != cost->function)
            put_function(&writer, cost->function);
        if (cost->callee != WEFT_NONE)
            put_call(&writer, cost->function, cost->callee);
        fprintf(out, "%u %" PRId64 "\n", cost->line, cost->cost);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(writer.names); i++)
        g_hash_table_unref(writer.names[i]);
    return true;
}
