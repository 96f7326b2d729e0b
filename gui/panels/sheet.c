#include "gui/panels/sheet.h"

#include "gui/panels/source/links.h"
#include "gui/widgets/build.h"
#include "gui/widgets/labels.h"

#define MOST_SHARES 4U
#define MOST_FRAMES 24U

GtkWidget *weft_sheet_init(WeftSheet *sheet, WeftSession *session)
{
    *sheet = (WeftSheet){weft_build_style(weft_build_column(2, NULL), "details"), session,
                         weft_session_state(session)->trace};
    return weft_build_scroller(sheet->box);
}

GtkWidget *weft_sheet_add(const WeftSheet *sheet, GtkWidget *widget)
{
    gtk_box_append(GTK_BOX(sheet->box), widget);
    return widget;
}

GtkWidget *weft_sheet_heading(const WeftSheet *sheet, const char *text)
{
    GtkWidget *row =
        weft_build_row(6, weft_build_expand(weft_build_label(text, "heading small")), NULL);
    return weft_sheet_add(sheet, weft_build_style(row, "section"));
}

void weft_sheet_text(const WeftSheet *sheet, const char *text)
{
    weft_sheet_add(sheet, weft_links_paragraph(&sheet->trace->stacks, text, "small"));
}

void weft_sheet_note(const WeftSheet *sheet, const char *text)
{
    weft_sheet_add(sheet,
                   weft_links_paragraph(&sheet->trace->stacks, text, "dim-label small note"));
}

GtkWidget *weft_sheet_property(const WeftSheet *sheet, const char *name, const char *value)
{
    return weft_sheet_add(sheet,
                          weft_build_row(6, weft_build_expand(weft_build_label(name, "small")),
                                         weft_build_figure(value, "numeric small"), NULL));
}

static void on_link(GObject *button, WeftSession *session)
{
    weft_session_set_highlight(session,
                               *(const WeftHighlight *)g_object_get_data(button, "subject"));
}

static GtkWidget *build_link(const WeftSheet *sheet, GtkWidget *child, const char *tooltip,
                             WeftHighlight subject)
{
    GtkWidget *button = g_object_new(GTK_TYPE_BUTTON, "child", child, "tooltip-text", tooltip,
                                     "focus-on-click", false, "hexpand", true, NULL);
    g_object_set_data_full(G_OBJECT(button), "subject", g_memdup2(&subject, sizeof subject),
                           g_free);
    g_signal_connect_object(button, "clicked", G_CALLBACK(on_link), sheet->session, 0);
    return weft_build_style(button, "flat line");
}

GtkWidget *weft_sheet_link(const WeftSheet *sheet, const char *name, const char *value,
                           WeftHighlight subject)
{
    GtkWidget *row = weft_build_row(8, weft_build_expand(weft_build_label(name, "small")),
                                    weft_build_figure(value, "dim-label numeric small"), NULL);
    g_autofree char *tooltip = g_strdup_printf("%s\n%s", name, value);
    return weft_sheet_add(sheet, build_link(sheet, row, tooltip, subject));
}

/* A row whose name highlights the function, and whose place leads to the source. */
static GtkWidget *add_frame(const WeftSheet *sheet, const char *name, uint32_t stack)
{
    const WeftStacks *stacks = &sheet->trace->stacks;
    const WeftHighlight subject = {WEFT_HIGHLIGHT_FUNCTION,
                                   weft_stack_frame(stacks, stack)->function};
    GtkWidget *button = build_link(sheet, weft_build_label(name, "small"), name, subject);
    return weft_sheet_add(
        sheet, weft_build_row(8, button, weft_links_place(stacks, stack, "numeric small"), NULL));
}

void weft_sheet_stack_shares(const WeftSheet *sheet, const char *heading, const GArray *shares,
                             int64_t whole)
{
    const WeftStacks *stacks = &sheet->trace->stacks;
    for (guint i = 0, shown = 0; i < shares->len && shown < MOST_SHARES; i++) {
        const WeftShare *share = &g_array_index(shares, WeftShare, i);
        const uint32_t blamed = weft_stack_blamed_part(stacks, share->index);
        const uint32_t stack = weft_stack_has_frame(blamed) ? blamed : share->index;
        if (!weft_stack_has_frame(stack))
            continue;
        if (shown++ == 0)
            weft_sheet_heading(sheet, heading);
        const char *via = weft_stack_via_name(stacks, share->index);
        g_autofree char *name =
            g_strconcat(weft_stack_function(stacks, stack)->name, via ? ", in " : NULL, via, NULL);
        gtk_box_append(GTK_BOX(add_frame(sheet, name, stack)),
                       weft_build_figure(weft_format_whole_percent(share->time, whole).text,
                                         "dim-label numeric small"));
    }
}

void weft_sheet_thread_shares(const WeftSheet *sheet, const char *heading, const GArray *shares,
                              int64_t whole)
{
    if (shares->len > 0)
        weft_sheet_heading(sheet, heading);
    for (guint i = 0; i < MIN(shares->len, MOST_SHARES); i++) {
        const WeftShare *share = &g_array_index(shares, WeftShare, i);
        g_autofree char *name = weft_label_thread(sheet->trace, share->index);
        weft_sheet_link(sheet, name, weft_format_whole_percent(share->time, whole).text,
                        (WeftHighlight){WEFT_HIGHLIGHT_THREAD, share->index});
    }
}

void weft_sheet_delay(const WeftSheet *sheet, const GArray *parts, int64_t whole)
{
    weft_sheet_heading(sheet, "Its CPU's time went to");
    int64_t rest = whole;
    for (guint i = 0; i < MIN(parts->len, MOST_SHARES); i++) {
        const WeftDelayPart *part = &g_array_index(parts, WeftDelayPart, i);
        g_autofree char *name = weft_delay_part_describe(sheet->trace, part);
        g_autofree char *value = weft_label_share(part->time, whole);
        if (part->thread != WEFT_NONE)
            weft_sheet_link(sheet, name, value,
                            (WeftHighlight){WEFT_HIGHLIGHT_THREAD, part->thread});
        else
            weft_sheet_property(sheet, name, value);
        rest -= part->time;
    }
    if (rest > 0) {
        g_autofree char *name = g_strdup_printf("%u more", parts->len - MOST_SHARES);
        g_autofree char *value = weft_label_share(rest, whole);
        weft_sheet_property(sheet, name, value);
    }
}

static void on_copy(GtkWidget *button)
{
    gdk_clipboard_set_text(gtk_widget_get_clipboard(button),
                           g_object_get_data(G_OBJECT(button), "text"));
    weft_build_toast(button, "Copied");
}

GtkWidget *weft_sheet_copy_button(const char *name, const char *text)
{
    GtkWidget *button = weft_build_icon_button("edit-copy-symbolic", name);
    g_object_set_data_full(G_OBJECT(button), "text", g_strdup(text), g_free);
    g_signal_connect(button, "clicked", G_CALLBACK(on_copy), NULL);
    return weft_build_style(button, "compact");
}

void weft_sheet_stack(const WeftSheet *sheet, const char *heading, uint32_t stack)
{
    const WeftStacks *stacks = &sheet->trace->stacks;
    if (!weft_stack_has_frame(stack))
        return;
    g_autofree char *text = weft_label_stack(stacks, stack);
    gtk_box_append(GTK_BOX(weft_sheet_heading(sheet, heading)),
                   weft_sheet_copy_button("Copy the Stack", text));

    /* The kernel's frames would push the program's own out of sight, so they fold away. */
    const uint32_t user = weft_stack_user_part(stacks, stack);
    WeftSheet part = *sheet;
    if (user != stack && weft_stack_has_frame(user)) {
        part.box = weft_build_column(2, NULL);
        weft_sheet_add(sheet,
                       g_object_new(GTK_TYPE_EXPANDER, "child", part.box, "label-widget",
                                    weft_build_figure("in the kernel", "dim-label small"), NULL));
    }
    for (uint32_t shown = 0; weft_stack_has_frame(stack) && shown < MOST_FRAMES; shown++) {
        if (stack == user) {
            part = *sheet;
            shown = 0;
        }
        const WeftFunction *function = weft_stack_function(stacks, stack);
        weft_build_style(add_frame(&part, function->name, stack),
                         function->is_runtime ? "dim-label" : NULL);
        stack = stacks->stacks[stack].caller;
    }
    if (stack == WEFT_STACK_CUT)
        weft_sheet_note(sheet, "The outer frames are missing.");
    else if (weft_stack_has_frame(stack))
        weft_sheet_note(sheet, "Copy the stack to see the rest.");
}
