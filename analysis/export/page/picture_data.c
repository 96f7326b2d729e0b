/* The data of the pictures that zoom. timeline.js and flame.js say what its arrays hold. */
#include "analysis/export/page/page.h"
#include "analysis/export/report/lanes.h"
#include "analysis/export/report/places.h"
#include "analysis/export/report/sections/summary.h"
#include "analysis/export/report/text/strip.h"
#include "analysis/query/profile/call_tree.h"

#include <inttypes.h>

/* These keep a page within a few megabytes, however long the run. The lanes share the cells. */
#define MOST_CELLS 120000
#define MOST_AVERAGED_CELLS 8000
#define MOST_FLAME_NODES 20000

typedef struct {
    const WeftScope *scope;
    FILE *out;
    GPtrArray *names;
    GHashTable *index; /* from a name to its place among them */
} Writer;

/* Takes over the name. */
static guint intern(const Writer *writer, char *name)
{
    gpointer index = NULL;
    if (g_hash_table_lookup_extended(writer->index, name, NULL, &index)) {
        g_free(name);
        return GPOINTER_TO_UINT(index);
    }
    g_hash_table_insert(writer->index, name, GUINT_TO_POINTER(writer->names->len));
    g_ptr_array_add(writer->names, name);
    return writer->names->len - 1;
}

/* Nothing in the result can end the element that it stands in. */
static void put_string(const char *text, FILE *out)
{
    fputc('"', out);
    for (; *text; text++)
        fprintf(out, strchr("\"\\<>&", *text) || (guchar)*text < ' ' ? "\\u%04x" : "%c",
                (guchar)*text);
    fputc('"', out);
}

static const char *comma(size_t index)
{
    return index > 0 ? "," : "";
}

static void put_cell(const WeftShares *shares, int64_t length, FILE *out)
{
    const int64_t whole = MAX(MAX(weft_shares_total(shares), length), 1);
    size_t count = 0;
    for (int band = 0; band < WEFT_BAND_COUNT; band++) {
        const int64_t time = weft_band_of(shares, band).time;
        if (time == whole) {
            fprintf(out, "%d", band);
            return;
        }
        const int thousandths = (int)(1000 * (double)time / (double)whole + 0.5);
        if (thousandths > 0)
            fprintf(out, "%s%d,%d", count++ ? "," : "[", band, thousandths);
    }
    fputs(count ? "]" : "[]", out);
}

/* The edges of a thread's intervals within the scope, and the place of each. */
static GArray *put_places(const Writer *writer, const WeftThread *thread)
{
    const WeftTrace *trace = writer->scope->trace;
    GArray *edges = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (uint32_t i = 0; i < thread->track.count; i++) {
        const WeftRange range =
            weft_range_intersect(weft_track_interval(&thread->track, i), writer->scope->range);
        if (range.to <= range.from)
            continue;
        char *place = NULL;
        const WeftWait *wait =
            weft_state_is_blocked(thread->track.state[i]) ? weft_thread_wait(thread, i) : NULL;
        if (wait && wait->stack != WEFT_STACK_NONE) {
            g_autofree char *what = weft_summary_describe_wait(
                trace, thread->track.reason[i], wait->lock, weft_wait_object(thread, wait));
            g_autofree char *where = weft_place_stack(&trace->stacks, wait->stack);
            place = g_strconcat(what, " in ", where, NULL);
        }
        fprintf(writer->out, "%s%u", comma(edges->len), place ? intern(writer, place) : 0);
        if (edges->len == 0)
            g_array_append_val(edges, range.from);
        g_array_append_val(edges, range.to);
    }
    return edges;
}

/* Each change of the sampled function, as far as there is room. The rest has no name. */
static void put_samples(const Writer *writer, const WeftThread *thread, uint32_t room)
{
    const WeftTrace *trace = writer->scope->trace;
    const WeftSlice slice =
        thread ? weft_thread_samples(thread, writer->scope->range) : (WeftSlice){0};
    g_autoptr(GString) gaps = g_string_new(NULL);
    int64_t time = trace->range.from;
    uint32_t latest = WEFT_NONE;
    fputs(",\"samples\":[", writer->out);
    for (uint32_t i = slice.first, count = 0; i < slice.end && count <= room; i++) {
        const WeftSample *sample = &thread->samples[i];
        const uint32_t function =
            weft_stack_frame(&trace->stacks, weft_place_blame(&trace->stacks, sample->stack))
                ->function;
        if (function == latest)
            continue;
        const char *name = count < room ? trace->stacks.functions[function].name : "";
        fprintf(writer->out, "%s%u", comma(count), intern(writer, g_strdup(name)));
        g_string_append_printf(gaps, "%s%" PRId64, comma(count++), sample->time - time);
        time = sample->time;
        latest = function;
    }
    fprintf(writer->out, "],\"sampleGaps\":[%s]", gaps->str);
}

/* A lane of one thread has a cell for each interval if they fit, and any other has even cells. */
static void put_lane(const Writer *writer, const WeftReportLane *lane, uint32_t room)
{
    const WeftScope *scope = writer->scope;
    FILE *out = writer->out;
    const WeftThread *first = &scope->trace->threads[g_array_index(lane->threads, uint32_t, 0)];
    const bool is_exact = lane->threads->len == 1 && first->track.count <= room;
    g_autofree char *name = lane->threads->len == 1
                                ? g_strdup_printf("%s %d", lane->name, first->tid)
                                : g_strdup(lane->name);
    fputs("{\"name\":", out);
    put_string(name, out);
    put_samples(writer, is_exact ? first : NULL, room);
    fputs(",\"places\":[", out);
    g_autoptr(GArray) exact = is_exact ? put_places(writer, first) : NULL;
    const uint32_t count = exact ? MAX(exact->len, 1) - 1 : MIN(room, MOST_AVERAGED_CELLS);
    g_autofree int64_t *even = exact ? NULL : weft_strip_edges(scope->range, count);
    const int64_t *edges = exact ? (const int64_t *)exact->data : even;
    fputs("],\"lengths\":[", out);
    for (uint32_t i = 0; count > 0 && i <= count; i++)
        fprintf(out, "%s%" PRId64, comma(i),
                edges[i] - (i ? edges[i - 1] : scope->trace->range.from));
    fputs("],\"cells\":[", out);
    g_autofree WeftShares *shares =
        count ? weft_strip_sum_columns(scope->trace, lane->threads, edges, count) : NULL;
    for (uint32_t i = 0; i < count; i++) {
        fputs(comma(i), out);
        put_cell(&shares[i], edges[i + 1] - edges[i], out);
    }
    fputs("]}", out);
}

static void put_timeline(const Writer *writer)
{
    const WeftScope *scope = writer->scope;
    FILE *out = writer->out;
    WeftShares shares;
    weft_scope_shares(scope, &shares);
    fprintf(out, "\"from\":%" PRId64 ",\"to\":%" PRId64 ",\"bands\":[",
            scope->range.from - scope->trace->range.from,
            scope->range.to - scope->trace->range.from);
    for (int i = 0; i < WEFT_BAND_COUNT; i++) {
        const WeftBand band = weft_band_of(&shares, i);
        fprintf(out, "%s{\"color\":\"#%06x\",\"isUsed\":%s,\"label\":", comma((size_t)i),
                band.color, band.time > 0 ? "true" : "false");
        put_string(band.time > 0 ? band.label : "", out);
        fputc('}', out);
    }
    fputs("],\"lanes\":[", out);
    g_autoptr(GArray) lanes = weft_report_lanes_create(scope, WEFT_SVG_MOST_LANES);
    for (guint i = 0; (scope->trace->contents & WEFT_HAS_SWITCHES) && i < lanes->len; i++) {
        fputs(comma(i), out);
        put_lane(writer, &g_array_index(lanes, WeftReportLane, i), MOST_CELLS / lanes->len);
    }
    fputc(']', out);
}

/* The least time that leaves few enough nodes. */
static int64_t choose_least_time(const WeftCallTree *tree)
{
    for (int64_t least = 1;; least *= 2) {
        uint32_t count = 0;
        for (uint32_t i = 0; i < tree->node_count; i++)
            count += tree->nodes[i].total.time >= least;
        if (count <= MOST_FLAME_NODES)
            return least;
    }
}

static void put_flame(const Writer *writer, const WeftProfile *profile)
{
    g_autoptr(WeftCallTree) tree = weft_call_tree_create(profile, WEFT_TREE_TOP_DOWN);
    g_autofree int *numbers = g_new(int, tree->node_count);
    const int64_t least = choose_least_time(tree);
    fputs("{\"title\":", writer->out);
    put_string(weft_profile_kind_label(profile->kind), writer->out);
    fputs(",\"nodes\":[", writer->out);
    int count = 0;
    for (uint32_t i = 0; i < tree->node_count; i++) {
        const WeftCallNode *node = &tree->nodes[i];
        if (node->total.time < least)
            continue;
        const WeftColor color =
            weft_color_of_flame(tree->stacks, node->function, &node->total, WEFT_THEME_LIGHT);
        fprintf(writer->out, "%s[%d,%u,%" PRId64 ",\"#%06x\",\"#%06x\"]", comma(i),
                i ? numbers[node->parent] : -1,
                intern(writer, g_strdup(weft_call_tree_name(tree, i))), node->total.time, color,
                weft_color_of_text_on(color));
        numbers[i] = count++;
    }
    fputs("]}", writer->out);
}

void weft_page_write_picture_data(const WeftScope *scope, FILE *out)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) index = g_hash_table_new(g_str_hash, g_str_equal);
    const Writer writer = {scope, out, names, index};
    intern(&writer, g_strdup(""));
    fputc('{', out);
    put_timeline(&writer);
    fputs(",\"flames\":[", out);
    size_t count = 0;
    for (WeftProfileKind kind = WEFT_PROFILE_CPU; kind <= WEFT_PROFILE_WAITING; kind++) {
        g_autoptr(WeftProfile) profile = weft_profile_create(scope, kind);
        if (profile->total.time <= profile->stackless.time)
            continue;
        fputs(comma(count++), out);
        put_flame(&writer, profile);
    }
    fputs("],\"names\":[", out);
    for (guint i = 0; i < names->len; i++) {
        fputs(comma(i), out);
        put_string(names->pdata[i], out);
    }
    fputs("]}", out);
}
