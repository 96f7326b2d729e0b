#include "gui/panels/zone_sheet.h"

#include "analysis/export/report/zone_explanation.h"
#include "gui/panels/charts/histogram.h"
#include "gui/state/navigation.h"
#include "gui/widgets/build.h"
#include "gui/widgets/labels.h"

/* Fewer lengths than this have no shape to show. */
#define FEWEST_FOR_HISTOGRAM 8

static void on_go(GObject *button, WeftSession *session)
{
    weft_navigate_to_zone(session, g_object_get_data(button, "zone"));
}

static void add_way_to(const WeftSheet *sheet, GtkWidget *row, const WeftZone *zone,
                       const char *name)
{
    GtkWidget *button = weft_build_icon_button("find-location-symbolic", name);
    g_object_set_data(G_OBJECT(button), "zone", (void *)zone);
    g_signal_connect_object(button, "clicked", G_CALLBACK(on_go), sheet->session, 0);
    gtk_box_insert_child_after(GTK_BOX(row), weft_build_style(button, "compact"),
                               gtk_widget_get_first_child(row));
}

static void write_statistics(const WeftSheet *sheet, const WeftZonePortrait *portrait)
{
    const WeftDistribution *lengths = &portrait->lengths;
    g_autofree char *count =
        weft_label_count(portrait->count, portrait->zone->is_frame ? "frame" : "zone");
    g_autofree char *heading = g_strdup_printf("%s of this name in its process", count);
    weft_sheet_heading(sheet, heading);
    if (lengths->count == 0)
        return;
    weft_sheet_property(sheet, "total", weft_format_duration(lengths->total).text);
    weft_sheet_property(sheet, "median", weft_format_duration(lengths->median).text);
    weft_sheet_property(sheet, "p99", weft_format_duration(lengths->p99).text);
    GtkWidget *worst =
        weft_sheet_property(sheet, "worst", weft_format_duration(lengths->worst).text);
    if (portrait->slowest && portrait->slowest != portrait->zone)
        add_way_to(sheet, worst, portrait->slowest, "Go to the Slowest");
    if (lengths->count >= FEWEST_FOR_HISTOGRAM)
        weft_sheet_add(sheet, weft_histogram_new(lengths));
}

void weft_zone_sheet_write(const WeftSheet *sheet, const WeftZonePortrait *portrait)
{
    const WeftZone *zone = portrait->zone;
    if (portrait->parent) {
        g_autofree char *inside = g_strconcat(
            "Inside ", weft_zones_name(&sheet->trace->zones, portrait->parent->name), NULL);
        add_way_to(sheet, weft_sheet_property(sheet, inside, ""), portrait->parent,
                   "Go to the Zone Around It (Z)");
    }
    if (zone->is_cut)
        weft_sheet_note(sheet, "The trace lacks one of its ends, so it may have lasted longer.");
    write_statistics(sheet, portrait);
    if (portrait->is_slow) {
        g_autofree char *words =
            weft_zone_explanation_describe(sheet->trace, &portrait->explanation);
        weft_sheet_heading(sheet, "Why this one is slower");
        weft_sheet_text(sheet, words);
    }
}
