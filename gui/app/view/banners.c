#include "gui/app/view/banners.h"

#include "analysis/query/view/trouble.h"
#include "gui/widgets/build.h"
#include "gui/widgets/labels.h"

#include <string.h>

#define LAST_LINES 4

/* The ends of the open range are given to this part of its length. */
#define RANGE_STEPS 100

typedef enum {
    FAILURE,
    DAMAGE,
    PART,
    UNSAVED_NOTES,
    UNREAD_NOTES,
    SPARE_NOTES,
    EARLIER_NOTES,
    BANNER_COUNT,
} Kind;

typedef struct {
    GtkWidget *box; /* NULL until it has something to say */
    GtkWidget *headline;
    GtkWidget *text;
    GtkWidget *button;
    char *said; /* it comes back after being closed only with something else */
} Banner;

struct _WeftBanners {
    GtkBox parent;
    WeftDocument *document;
    WeftNotebook *notebook;
    Banner banners[BANNER_COUNT];
};

G_DEFINE_FINAL_TYPE(WeftBanners, weft_banners, GTK_TYPE_BOX)

static void show_output(WeftBanners *self)
{
    gtk_widget_activate_action(GTK_WIDGET(self), "win.output", NULL);
}

static void open_all(WeftBanners *self)
{
    gtk_widget_activate_action(GTK_WIDGET(self), "win.open-path", "^ay", self->document->path);
}

static void save_again(WeftBanners *self)
{
    weft_notebook_sync(self->notebook);
}

static void adopt(WeftBanners *self)
{
    weft_notebook_adopt_earlier(self->notebook);
}

static const struct {
    const char *classes;
    const char *icon;
    const char *button;
    void (*act)(WeftBanners *self);
} kinds[BANNER_COUNT] = {
    [FAILURE] = {"failure", "dialog-error-symbolic", "All Output", show_output},
    [DAMAGE] = {"failure", "dialog-warning-symbolic", NULL, NULL},
    [PART] = {"hint", "dialog-information-symbolic", "Open All", open_all},
    [UNSAVED_NOTES] = {"failure", "dialog-error-symbolic", "Try Again", save_again},
    [UNREAD_NOTES] = {"trouble", "dialog-warning-symbolic", NULL, NULL},
    [SPARE_NOTES] = {"hint", "dialog-information-symbolic", NULL, NULL},
    [EARLIER_NOTES] = {"hint", "dialog-information-symbolic", "Copy Them Here", adopt},
};

static void build(WeftBanners *self, Kind kind)
{
    Banner *banner = &self->banners[kind];
    banner->headline = weft_build_label(NULL, "heading");
    banner->text = weft_build_paragraph(NULL, "small");
    g_object_set(banner->text, "lines", 3, "ellipsize", PANGO_ELLIPSIZE_END, NULL);
    banner->button =
        g_object_new(GTK_TYPE_BUTTON, "label", kinds[kind].button ? kinds[kind].button : "",
                     "valign", GTK_ALIGN_CENTER, "visible", kinds[kind].act != NULL, NULL);
    if (kinds[kind].act)
        g_signal_connect_swapped(banner->button, "clicked", G_CALLBACK(kinds[kind].act), self);
    GtkWidget *close = weft_build_icon_button("window-close-symbolic", "Close This Notice");
    banner->box = weft_build_row(
        12, gtk_image_new_from_icon_name(kinds[kind].icon),
        weft_build_expand(weft_build_column(0, banner->headline, banner->text, NULL)),
        banner->button, close, NULL);
    g_signal_connect_swapped(close, "clicked", G_CALLBACK(gtk_widget_hide), banner->box);
    weft_build_style(weft_build_style(banner->box, "headline-bar compact"), kinds[kind].classes);
    gtk_box_append(GTK_BOX(self), banner->box);
}

/* With no `text`, the banner goes. */
static void say(WeftBanners *self, Kind kind, const char *headline, const char *text)
{
    Banner *banner = &self->banners[kind];
    if (g_strcmp0(text, banner->said) == 0)
        return;
    if (!banner->box)
        build(self, kind);
    g_free(banner->said);
    banner->said = g_strdup(text);
    gtk_label_set_text(GTK_LABEL(banner->headline), headline);
    g_autofree char *sentences = weft_label_sentence(text ? text : "");
    gtk_label_set_text(GTK_LABEL(banner->text), sentences);
    gtk_widget_set_tooltip_text(banner->text, sentences);
    gtk_widget_set_visible(banner->box, text != NULL);
}

static void say_of_trace(WeftBanners *self, const char *prefix)
{
    const WeftTrace *trace = self->document->trace;
    const WeftRange range = self->document->target->range;
    g_autofree char *failure = weft_trace_describe_failure(trace);
    if (failure) {
        g_autofree char *headline = g_strconcat(prefix, failure, NULL);
        say(self, FAILURE, headline,
            "This recording may not show the work that you meant to measure. It does not hold the "
            "command's output.");
        gtk_widget_set_visible(self->banners[FAILURE].button, false);
    }
    g_autofree char *damage = weft_trace_describe_damage(trace);
    g_autofree char *flaw = g_strconcat(
        prefix, trace->is_cut ? "The end of this file is missing" : "This file is damaged", NULL);
    say(self, DAMAGE, flaw, damage);
    if (weft_range_length(range) < weft_range_length(trace->range)) {
        const int64_t step = weft_range_length(range) / RANGE_STEPS;
        g_autofree char *part = g_strdup_printf("Only the part from %s to %s is open",
                                                weft_label_instant(trace, range.from, step).text,
                                                weft_label_instant(trace, range.to, step).text);
        say(self, PART, part, "The findings and the panels describe that part alone.");
        gtk_widget_set_visible(self->banners[PART].button,
                               self->document->store->trace_path != NULL);
    }
}

static void say_of_notes(WeftBanners *self)
{
    const WeftNotebookState *book = weft_notebook_state(self->notebook);
    const WeftNotesFound *stored = &book->stored;
    say(self, UNSAVED_NOTES, "Your notes are not saved", book->failure);
    say(self, UNREAD_NOTES, "Some notes cannot be read, and are left as they are", stored->problem);
    g_autofree char *file = g_filename_display_name(self->document->store->spare_path);
    g_autofree char *spare =
        g_strdup_printf("They are kept in %s, and open with this trace for you alone.", file);
    say(self, SPARE_NOTES, "Your notes cannot be saved beside the trace",
        stored->has_spare ? spare : NULL);
    const guint count = stored->earlier && book->notes->len == 0 ? stored->earlier->len : 0;
    g_autofree char *notes = weft_label_count(count, "note");
    g_autofree char *earlier = g_strdup_printf("An earlier recording with this name had %s", notes);
    say(self, EARLIER_NOTES, earlier,
        count > 0 ? "They are kept, but not shown, since their times may mean something else here."
                  : NULL);
}

void weft_banners_set_output(WeftBanners *self, const char *output)
{
    const Banner *banner = &self->banners[FAILURE];
    if (!banner->box)
        return;
    g_autofree char *text = g_strchomp(g_strdup(output));
    const char *start = text + strlen(text);
    for (int lines = 0; start > text && (start[-1] != '\n' || ++lines < LAST_LINES);)
        start--;
    gtk_label_set_text(GTK_LABEL(banner->text), *text ? start : "It printed nothing.");
    gtk_widget_set_tooltip_text(banner->text, NULL);
    g_object_set(banner->text, "wrap", false, "lines", -1, NULL);
    if (*text)
        gtk_widget_add_css_class(banner->text, "monospace");
    gtk_widget_set_visible(banner->button, *text != '\0');
}

static void weft_banners_finalize(GObject *object)
{
    WeftBanners *self = WEFT_BANNERS(object);
    for (Kind kind = 0; kind < BANNER_COUNT; kind++)
        g_free(self->banners[kind].said);
    g_clear_object(&self->notebook);
    weft_document_unref(self->document);
    G_OBJECT_CLASS(weft_banners_parent_class)->finalize(object);
}

static void weft_banners_class_init(WeftBannersClass *class)
{
    G_OBJECT_CLASS(class)->finalize = weft_banners_finalize;
}

static void weft_banners_init(WeftBanners *self)
{
    gtk_orientable_set_orientation(GTK_ORIENTABLE(self), GTK_ORIENTATION_VERTICAL);
}

WeftBanners *weft_banners_new(WeftDocument *document, WeftNotebook *notebook, const char *run)
{
    WeftBanners *self = g_object_new(WEFT_TYPE_BANNERS, NULL);
    self->document = weft_document_ref(document);
    g_autofree char *prefix = run ? g_strconcat(run, ": ", NULL) : g_strdup("");
    say_of_trace(self, prefix);
    if (notebook) {
        self->notebook = g_object_ref(notebook);
        weft_notebook_follow(notebook, G_CALLBACK(say_of_notes), self);
    }
    return self;
}
