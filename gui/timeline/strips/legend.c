#include "gui/timeline/strips/legend.h"

#include "analysis/query/locks.h"
#include "gui/timeline/lanes/cpu_lane.h"
#include "gui/widgets/build.h"
#include "gui/widgets/categories.h"
#include "gui/widgets/labels.h"

#define LONGEST_NAME 26

/* Less of the target's time than one part in this many is too thin to ask about. */
#define THINNEST_HOTSPOT 100

struct _WeftLegend {
    AdwBin parent;
    WeftSession *session;
    GtkLabel *label;
    bool has_cpu_lanes;
    WeftCategorySet seen;
    uint32_t clicked; /* a function, or 0 to end the highlight */
};

G_DEFINE_FINAL_TYPE(WeftLegend, weft_legend, ADW_TYPE_BIN)

/* Lines break only between entries. */
static void add_entry(GString *markup, const char *swatch, WeftColor color, const char *text,
                      const char *link)
{
    g_autofree char *escaped = g_markup_escape_text(text, -1);
    g_string_append_printf(markup, "<span allow_breaks='false'><span color='#%06x'>%s</span> ",
                           color, swatch);
    if (link)
        g_string_append_printf(markup, "<a href='%s' title='Highlight'>%s</a>", link, escaped);
    else
        g_string_append(markup, escaped);
    g_string_append(markup, "</span>    ");
}

static void add_category(GString *markup, WeftCategorySet set, WeftCategory category,
                         WeftTheme theme)
{
    if (set >> category & 1)
        add_entry(markup, category == WEFT_CATEGORY_UNKNOWN ? "▨" : "■",
                  weft_category_color(category, theme), weft_category_label(category), NULL);
}

/* The parallelism strip has the first two in any trace of the scheduler. */
static void add_categories(GString *markup, const WeftSessionState *state, WeftCategorySet seen,
                           WeftTheme theme)
{
    WeftShares shares;
    weft_scope_shares(state->document->target, &shares);
    WeftCategorySet set = seen | weft_categories_noticeable(&shares);
    if (state->trace->contents & WEFT_HAS_SWITCHES)
        set |= UINT64_C(1) << WEFT_CATEGORY_RUNNING | UINT64_C(1) << WEFT_CATEGORY_RUNNABLE;
    add_category(markup, set, WEFT_CATEGORY_RUNNING, theme);
    add_category(markup, set, WEFT_CATEGORY_RUNNABLE, theme);
    for (WeftReason reason = WEFT_REASON_MUTEX; reason < WEFT_REASON_COUNT; reason++)
        add_category(markup, set, (WeftCategory)reason, theme);
    add_category(markup, set, WEFT_REASON_UNKNOWN, theme);
    add_category(markup, set, WEFT_CATEGORY_UNKNOWN, theme);
}

static void add_hotspots(GString *markup, const WeftSessionState *state, WeftTheme theme)
{
    const WeftHotspots *hotspots = state->document->hotspots;
    for (uint32_t rank = 0; rank <= WEFT_HOTSPOT_OTHER; rank++) {
        const int64_t samples = hotspots->samples.by_rank[rank];
        if (samples <= hotspots->weight / THINNEST_HOTSPOT)
            continue;
        const bool is_other = rank == WEFT_HOTSPOT_OTHER;
        const uint32_t function = is_other ? 0 : hotspots->functions[rank];
        g_autofree char *name = weft_label_shorten(
            is_other ? "other code" : state->trace->stacks.functions[function].name, LONGEST_NAME);
        g_autofree char *link = is_other ? NULL : g_strdup_printf("%u", function);
        add_entry(markup, "▬", weft_hotspot_color(rank, theme), name, link);
    }
}

static char *name_highlight(const WeftSessionState *state)
{
    const WeftTrace *trace = state->trace;
    const WeftHighlight highlight = state->highlight;
    if (highlight.kind == WEFT_HIGHLIGHT_SEARCH)
        return g_strdup("the matches");
    if (highlight.kind == WEFT_HIGHLIGHT_LOCK)
        return weft_lock_label(&trace->locks[highlight.index]);
    if (highlight.kind == WEFT_HIGHLIGHT_THREAD)
        return weft_label_thread(trace, highlight.index);
    return weft_label_shorten(trace->stacks.functions[highlight.index].name, LONGEST_NAME);
}

static void add_highlight(GString *markup, const WeftSessionState *state)
{
    g_autofree char *name = name_highlight(state);
    g_autofree char *escaped = g_markup_escape_text(name, -1);
    g_string_append_printf(
        markup, "<span allow_breaks='false'><b>Highlighting %s</b> <a href='clear'>✕</a></span>",
        escaped);
}

static void update(WeftLegend *self)
{
    const WeftSessionState *state = weft_session_state(self->session);
    const WeftTheme theme = weft_theme_current();
    g_autoptr(GString) markup = g_string_new(NULL);
    add_categories(markup, state, self->seen, theme);
    if (self->has_cpu_lanes && state->trace->contents & WEFT_HAS_ALL_TASKS)
        add_entry(markup, "■", weft_cpu_lane_other_color(theme), "other processes", NULL);
    if (self->has_cpu_lanes && state->document->locks->target_count > 0)
        add_entry(markup, "▨", weft_category_color(WEFT_CATEGORY_UNKNOWN, theme), "holder unknown",
                  NULL);
    if (state->overlays & WEFT_OVERLAY_HOTSPOTS)
        add_hotspots(markup, state, theme);
    if (state->highlight.kind != WEFT_HIGHLIGHT_NONE)
        add_highlight(markup, state);
    else if (state->critical_path)
        g_string_append(markup, "<b>▔ critical path</b>");
    gtk_label_set_markup(self->label, markup->str);
}

static void follow_canvas(WeftLegend *self, const WeftCanvas *canvas)
{
    self->seen |= canvas->seen;
    update(self);
}

void weft_legend_follow(WeftLegend *self, WeftCanvas *canvas)
{
    g_signal_connect_object(canvas, "seen", G_CALLBACK(follow_canvas), self, G_CONNECT_SWAPPED);
}

static void follow_session(WeftLegend *self, WeftSessionChange changes)
{
    if (changes & WEFT_CHANGE_TARGET)
        self->seen = 0;
    if (changes & (WEFT_CHANGE_TARGET | WEFT_CHANGE_OVERLAYS | WEFT_CHANGE_HIGHLIGHT))
        update(self);
}

/* The label still uses its links after this signal, so they are replaced later. */
static gboolean highlight_later(void *data)
{
    const WeftLegend *self = data;
    const WeftHighlight now = weft_session_state(self->session)->highlight;
    const uint32_t function = self->clicked;
    const bool clears =
        function == 0 || (now.kind == WEFT_HIGHLIGHT_FUNCTION && now.index == function);
    weft_session_set_highlight(
        self->session,
        (WeftHighlight){clears ? WEFT_HIGHLIGHT_NONE : WEFT_HIGHLIGHT_FUNCTION, function});
    return G_SOURCE_REMOVE;
}

static gboolean on_link(WeftLegend *self, const char *link)
{
    self->clicked = (uint32_t)g_ascii_strtoull(link, NULL, 10);
    g_idle_add_full(G_PRIORITY_DEFAULT, highlight_later, g_object_ref(self), g_object_unref);
    return true;
}

static void weft_legend_finalize(GObject *object)
{
    g_object_unref(WEFT_LEGEND(object)->session);
    g_object_unref(WEFT_LEGEND(object)->label);
    G_OBJECT_CLASS(weft_legend_parent_class)->finalize(object);
}

static void weft_legend_class_init(WeftLegendClass *class)
{
    G_OBJECT_CLASS(class)->finalize = weft_legend_finalize;
}

static void weft_legend_init(WeftLegend *self)
{
    self->label = GTK_LABEL(g_object_ref_sink(weft_build_paragraph(NULL, "legend")));
    adw_bin_set_child(ADW_BIN(self), GTK_WIDGET(self->label));
    g_signal_connect_swapped(self->label, "activate-link", G_CALLBACK(on_link), self);
    g_signal_connect_object(adw_style_manager_get_default(), "notify::dark", G_CALLBACK(update),
                            self, G_CONNECT_SWAPPED);
}

GtkWidget *weft_legend_new(WeftSession *session, bool has_cpu_lanes)
{
    WeftLegend *self = g_object_new(WEFT_TYPE_LEGEND, NULL);
    self->session = g_object_ref(session);
    self->has_cpu_lanes = has_cpu_lanes;
    weft_session_follow(session, G_CALLBACK(follow_session), self);
    update(self);
    return GTK_WIDGET(self);
}
