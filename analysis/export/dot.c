/* Graphs for Graphviz: who calls whom, and who wakes whom. */
#include "analysis/export/formats.h"

#include "analysis/export/report/places.h"
#include "analysis/export/report/sections/summary.h"
#include "analysis/query/profile/flat.h"
#include "analysis/query/profile/palette.h"
#include "analysis/query/profile/units.h"
#include "analysis/query/wakers.h"
#include "format/error.h"

#include <math.h>

enum {
    /* What has less than one part in this many of the profile is left out, as gprof2dot does. */
    SMALLEST_NODE = 200,
    SMALLEST_EDGE = 1000,
    LABEL_WIDTH = 60, /* characters; Graphviz never wraps a line itself */
    MAX_PEN_WIDTH = 5,
    MAX_WAKE_EDGES = 300, /* more take Graphviz minutes, and nobody can read them */
};

/* Graphviz gives meaning to backslashes and to HTML's entities in any label. */
static void put_text(const char *text, FILE *out)
{
    for (guint column = 0; *text; text++) {
        const bool starts_character = (*text & 0xc0) != 0x80;
        if (starts_character && column++ == LABEL_WIDTH) {
            fputs("\\n", out);
            column = 1;
        }
        if (*text == '"' || *text == '\\')
            fputc('\\', out);
        fputc(*text, out);
        if (*text == '&')
            fputs("amp;", out);
    }
}

static void open_graph(const WeftScope *scope, const char *subject, FILE *out)
{
    g_autofree char *title = weft_summary_title(scope);
    fputs("digraph weft {\n  graph [fontname=\"sans-serif\", labelloc=t, ranksep=0.3, label=\"",
          out);
    put_text(title, out);
    fprintf(out,
            "\\n%s\"];\n"
            "  node [fontname=\"sans-serif\", fontsize=11, shape=box, style=filled, penwidth=0];\n"
            "  edge [fontname=\"sans-serif\", fontsize=10];\n",
            subject);
}

/* From blue for nothing to vermilion for everything. */
static WeftColor heat(double share)
{
    return weft_color_mix(weft_color_of_reason(WEFT_REASON_DISK, WEFT_THEME_LIGHT),
                          weft_color_of_reason(WEFT_REASON_MUTEX, WEFT_THEME_LIGHT), sqrt(share));
}

static void close_node(WeftColor color, FILE *out)
{
    fprintf(out, "\", fillcolor=\"#%06x\", fontcolor=\"#%06x\"];\n", color,
            weft_color_of_text_on(color));
}

static void close_edge(double share, FILE *out)
{
    fprintf(out, "\", color=\"#%06x\", penwidth=%ld];\n", heat(share),
            1 + lround(share * (MAX_PEN_WIDTH - 1)));
}

static bool write_calls(const WeftExport *request, FILE *out, GError **error)
{
    g_autoptr(WeftProfile) profile = weft_export_create_profile(request, error);
    if (!profile)
        return false;
    const int64_t whole = profile->total.time;
    g_autofree char *subject = g_strdup_printf("Shares of %s, with callees and (by itself)",
                                               weft_profile_kind_label(profile->kind));
    open_graph(request->scope, subject, out);

    g_autofree bool *is_shown = g_new0(bool, weft_profile_function_count(profile->stacks));
    g_autoptr(GArray) rows = weft_flat_functions(profile);
    for (guint i = 0; i < rows->len; i++) {
        const WeftFlatRow *row = &g_array_index(rows, WeftFlatRow, i);
        is_shown[row->id] = row->total.time >= whole / SMALLEST_NODE;
        if (!is_shown[row->id])
            continue;
        fprintf(out, "  f%u [label=\"", row->id);
        put_text(weft_profile_module_name(profile->stacks, row->id), out);
        fputs("\\n", out);
        put_text(weft_profile_function_name(profile->stacks, row->id), out);
        fprintf(out, "\\n%s\\n(%s)", weft_format_percent(row->total.time, whole).text,
                weft_format_percent(row->self.time, whole).text);
        close_node(heat((double)row->total.time / (double)whole), out);
    }
    g_autoptr(GArray) calls = weft_flat_calls(profile);
    for (guint i = 0; i < calls->len; i++) {
        const WeftCall *call = &g_array_index(calls, WeftCall, i);
        if (!is_shown[call->caller] || !is_shown[call->callee] ||
            call->weight.time < whole / SMALLEST_EDGE)
            continue;
        fprintf(out, "  f%u -> f%u [label=\" %s", call->caller, call->callee,
                weft_format_percent(call->weight.time, whole).text);
        close_edge((double)call->weight.time / (double)whole, out);
    }
    fputs("}\n", out);
    return true;
}

/* Writes the node if it is new, and returns its name. */
static const char *put_party(const WeftScope *scope, GHashTable *nodes, WeftWakerKind kind,
                             uint32_t waker, FILE *out)
{
    g_autofree char *name = g_strdup_printf("%s%u", weft_waker_kind_name(kind), waker + 1);
    if (!g_hash_table_contains(nodes, name)) {
        g_autofree char *label = weft_place_waker(scope->trace, kind, waker);
        const bool is_own =
            kind == WEFT_WAKER_THREAD && waker != WEFT_NONE && scope->has_thread[waker];
        fprintf(out, "  %s [%slabel=\"", name, kind == WEFT_WAKER_THREAD ? "" : "shape=ellipse, ");
        put_text(label, out);
        close_node(weft_color_of_state(is_own ? WEFT_STATE_RUNNING : WEFT_STATE_SLEEPING,
                                       WEFT_THEME_LIGHT),
                   out);
        g_hash_table_add(nodes, g_strdup(name));
    }
    return g_hash_table_lookup(nodes, name);
}

static bool write_wakeups(const WeftExport *request, FILE *out, GError **error)
{
    const WeftScope *scope = request->scope;
    g_autoptr(GArray) edges = weft_scope_wakers(scope);
    if (edges->len == 0) {
        g_set_error_literal(error, WEFT_ERROR, WEFT_ERROR_NO_MATCH,
                            "This trace has no wakeups of these threads in this range. Choose "
                            "others, or record with `sudo weft record`.");
        return false;
    }
    const guint shown = MIN(edges->len, MAX_WAKE_EDGES);
    g_autofree char *subject =
        g_strdup_printf("Who woke whom: the %u most frequent of %u pairs", shown, edges->len);
    open_graph(scope, shown < edges->len ? subject : "Who woke whom, and how long they had waited",
               out);
    int64_t longest = 1;
    for (guint i = 0; i < shown; i++)
        longest = MAX(longest, g_array_index(edges, WeftWakeEdge, i).time);

    g_autoptr(GHashTable) nodes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < shown; i++) {
        const WeftWakeEdge *edge = &g_array_index(edges, WeftWakeEdge, i);
        const char *waker = put_party(scope, nodes, edge->kind, edge->waker, out);
        const char *woken = put_party(scope, nodes, WEFT_WAKER_THREAD, edge->thread, out);
        fprintf(out, "  %s -> %s [label=\" %s wakeup%s\\n %s", waker, woken,
                weft_format_count(edge->count).text, weft_plural(edge->count),
                weft_format_duration(edge->time).text);
        close_edge((double)edge->time / (double)longest, out);
    }
    fputs("}\n", out);
    return true;
}

bool weft_export_dot(const WeftExport *request, FILE *out, GError **error)
{
    return request->view == WEFT_DOT_CALLS ? write_calls(request, out, error)
                                           : write_wakeups(request, out, error);
}
