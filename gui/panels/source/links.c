#include "gui/panels/source/links.h"

#include "analysis/export/report/places.h"
#include "gui/widgets/actions.h"
#include "gui/widgets/build.h"
#include "gui/widgets/labels.h"

#define STACKS_KEY "link-stacks"

void weft_links_serve(GtkWidget *view, const WeftStacks *stacks, GCallback show)
{
    weft_actions_add_one(weft_actions_insert(view, "links", NULL, NULL), "follow",
                         G_VARIANT_TYPE_UINT32, show, view);
    g_object_set_data(G_OBJECT(view), STACKS_KEY, (void *)stacks);
}

const WeftStacks *weft_links_stacks(GtkWidget *widget)
{
    while (widget && !g_object_get_data(G_OBJECT(widget), STACKS_KEY))
        widget = gtk_widget_get_parent(widget);
    return widget ? g_object_get_data(G_OBJECT(widget), STACKS_KEY) : NULL;
}

void weft_links_follow(GtkWidget *widget, uint32_t frame)
{
    gtk_widget_activate_action(widget, "links.follow", "u", frame);
}

/* A link's address is "path:line#frame", so that copying it gives something of use. */
static gboolean on_link(GtkWidget *label, const char *address)
{
    weft_links_follow(label, (uint32_t)g_ascii_strtoull(strrchr(address, '#') + 1, NULL, 10));
    return true;
}

static void append_escaped(GString *markup, const char *text, size_t size)
{
    g_autofree char *escaped = g_markup_escape_text(text, (gssize)size);
    g_string_append(markup, escaped);
}

static void append_link(GString *markup, const WeftStacks *stacks, const char *text,
                        WeftMention mention)
{
    const WeftFrame *frame = &stacks->frames[mention.frame];
    g_autofree char *place = g_markup_printf_escaped("%s:%u", frame->file, frame->line);
    /* A title is markup in its turn. */
    g_autofree char *title = g_markup_escape_text(place, -1);
    g_string_append_printf(markup, "<a href=\"%s#%u\" title=\"%s\">", place, mention.frame, title);
    append_escaped(markup, text + mention.start, mention.end - mention.start);
    g_string_append(markup, "</a>");
}

static GtkWidget *set_markup(GtkWidget *label, const char *markup)
{
    g_signal_handlers_disconnect_by_func(label, on_link, NULL);
    g_signal_connect(label, "activate-link", G_CALLBACK(on_link), NULL);
    gtk_label_set_markup(GTK_LABEL(label), markup);
    return label;
}

GtkWidget *weft_links_set_text(GtkWidget *label, const WeftStacks *stacks, const char *text)
{
    g_autoptr(GString) markup = g_string_new(NULL);
    size_t done = 0;
    for (WeftMention mention; weft_place_find_mention(stacks, text, done, &mention);
         done = mention.end) {
        append_escaped(markup, text + done, mention.start - done);
        append_link(markup, stacks, text, mention);
    }
    append_escaped(markup, text + done, strlen(text + done));
    return set_markup(label, markup->str);
}

GtkWidget *weft_links_paragraph(const WeftStacks *stacks, const char *text, const char *classes)
{
    return weft_links_set_text(weft_build_paragraph(NULL, classes), stacks, text);
}

GtkWidget *weft_links_place(const WeftStacks *stacks, uint32_t stack, const char *classes)
{
    g_autofree char *place = weft_label_place(stacks, stack);
    GtkWidget *label = weft_build_label(place, classes);
    /* The line's number is the part to keep. */
    gtk_label_set_ellipsize(GTK_LABEL(label), PANGO_ELLIPSIZE_MIDDLE);
    if (weft_stack_frame(stacks, stack)->line == 0)
        return weft_build_style(label, "dim-label");
    g_autoptr(GString) markup = g_string_new(NULL);
    append_link(markup, stacks, place,
                (WeftMention){0, strlen(place), stacks->stacks[stack].frame});
    return set_markup(label, markup->str);
}
