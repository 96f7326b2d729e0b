#include "gui/panels/locks/holders.h"

#include "analysis/export/report/places.h"
#include "gui/state/what_if.h"
#include "gui/widgets/build.h"
#include "gui/widgets/labels.h"

#define MOST_HOLDERS 8U

/* An unknown part of less than one in this many is the usual time of a wakeup. */
#define NOTABLE_PARTS 5

GArray *weft_holders_of_span(const WeftDocument *document, WeftSpan span)
{
    const WeftWait *wait = weft_span_wait(document->trace, span);
    const WeftLockTrack *track = wait && wait->interval == span.interval
                                     ? weft_lock_tracks_find(document->locks, wait->lock)
                                     : NULL;
    return track ? weft_wait_holders(document->trace, track->use->holds, span.thread, wait) : NULL;
}

static void write_holder(const WeftSheet *sheet, const WeftHolder *holder, int64_t whole)
{
    g_autofree char *name = weft_label_thread(sheet->trace, holder->thread);
    g_autofree char *share = weft_label_share(holder->time, whole);
    weft_sheet_link(sheet, name, share, (WeftHighlight){WEFT_HIGHLIGHT_THREAD, holder->thread});
    if (!weft_stack_blamed_part(&sheet->trace->stacks, holder->stack))
        return;
    g_autofree char *place = weft_place_stack(&sheet->trace->stacks, holder->stack);
    g_autofree char *text = g_strconcat("in ", place, NULL);
    weft_sheet_note(sheet, text);
    gtk_widget_set_margin_start(gtk_widget_get_last_child(sheet->box), 12);
}

static void write_rest(const WeftSheet *sheet, const char *name, int64_t time, int64_t whole)
{
    g_autofree char *share = weft_label_share(time, whole);
    if (time > 0)
        weft_build_style(gtk_widget_get_last_child(weft_sheet_property(sheet, name, share)),
                         "dim-label");
}

void weft_sheet_holders(const WeftSheet *sheet, const GArray *holders, int64_t whole)
{
    if (whole == 0)
        return;
    weft_sheet_heading(sheet, "Held by");
    int64_t unknown = whole;
    int64_t unlisted = 0;
    for (guint i = 0; i < holders->len; i++) {
        const WeftHolder *holder = &g_array_index(holders, WeftHolder, i);
        unknown -= holder->time;
        if (i < MOST_HOLDERS)
            write_holder(sheet, holder, whole);
        else
            unlisted += holder->time;
    }
    g_autofree char *more = g_strdup_printf("%u more", holders->len - MOST_HOLDERS);
    write_rest(sheet, more, unlisted, whole);
    write_rest(sheet, "unknown", unknown, whole);
    if (unknown > whole / NOTABLE_PARTS)
        weft_sheet_note(sheet,
                        sheet->trace->contents & WEFT_HAS_WAKEUPS
                            ? "While a woken thread is on its way, the lock is free or is "
                              "taken without a trace."
                            : "It takes wakeups to tell the holder, and this trace has none.");
}

static void on_lock_button(GObject *button, WeftSession *session)
{
    const uint32_t lock = GPOINTER_TO_UINT(g_object_get_data(button, "lock"));
    if (g_object_get_data(button, "replays"))
        weft_what_if_try_lock(session, lock);
    else
        weft_session_show_lock(session, lock);
}

GtkWidget *weft_lock_buttons_new(WeftSession *session, uint32_t lock)
{
    static const char *const words[][2] = {
        {"Show Lane", "Show Who Holds This Lock over Time (L)"},
        {"What If Without It", "Replay the Run Without This Lock (I)"},
    };
    GtkWidget *row = weft_build_style(weft_build_row(6, NULL), "compact");
    for (guint i = 0; i < G_N_ELEMENTS(words); i++) {
        GObject *button = g_object_new(GTK_TYPE_BUTTON, "label", words[i][0], "tooltip-text",
                                       words[i][1], "focus-on-click", false, NULL);
        g_object_set_data(button, "lock", GUINT_TO_POINTER(lock));
        g_object_set_data(button, "replays", GUINT_TO_POINTER(i));
        g_signal_connect_object(button, "clicked", G_CALLBACK(on_lock_button), session, 0);
        gtk_box_append(GTK_BOX(row), GTK_WIDGET(button));
    }
    gtk_widget_set_margin_top(row, 2);
    return row;
}
