#include "gui/panels/charts/histogram.h"

#include "analysis/query/profile/units.h"
#include "gui/widgets/painter.h"

#include <math.h>

#define HEIGHT 76
#define AXIS_HEIGHT 16
#define FEWEST_BUCKETS 11U

struct _WeftHistogram {
    GtkWidget parent;
    WeftDistribution distribution;
    WeftSlice buckets; /* those shown */
};

G_DEFINE_FINAL_TYPE(WeftHistogram, weft_histogram, GTK_TYPE_WIDGET)

static double bucket_width(WeftHistogram *self)
{
    return (double)gtk_widget_get_width(GTK_WIDGET(self)) /
           (self->buckets.end - self->buckets.first);
}

static void weft_histogram_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    static const char *const decades[] = {"1 ns", "10 ns", "100 ns", "1 us", "10 us", "100 us",
                                          "1 ms", "10 ms", "100 ms", "1 s",  "10 s",  "100 s"};
    WeftHistogram *self = WEFT_HISTOGRAM(widget);
    const uint64_t *counts = self->distribution.buckets;
    const WeftPainter painter = weft_painter_begin(widget, snapshot);
    const double width = gtk_widget_get_width(widget);
    const double step = bucket_width(self);
    const double base = gtk_widget_get_height(widget) - AXIS_HEIGHT;
    uint64_t most = 1;
    for (uint32_t i = 0; i < WEFT_BUCKET_COUNT; i++)
        most = MAX(most, counts[i]);
    for (uint32_t i = self->buckets.first; i < self->buckets.end; i++) {
        const double height =
            counts[i] > 0 ? MAX(round(base * (double)counts[i] / (double)most), 2) : 0;
        weft_paint_box(&painter,
                       (WeftBox){round((i - self->buckets.first) * step), base - height,
                                 floor(step) - 1, height},
                       weft_color_of_state(WEFT_STATE_PREEMPTED, painter.theme), 1);
    }
    weft_paint_box(&painter, (WeftBox){0, base, width, 1}, painter.dim, 0.6);
    double free_from = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(decades); i++) {
        const double x = round((log2(10) * (double)i - self->buckets.first) * step);
        const double half = weft_text_width(&painter, decades[i], WEFT_TEXT_SMALL) / 2 + 2;
        if (x - half < free_from || x + half > width)
            continue;
        weft_paint_box(&painter, (WeftBox){x, base, 1, 3}, painter.dim, 1);
        weft_paint_text(&painter, (WeftBox){x - half, base + 2, 2 * half, AXIS_HEIGHT - 2},
                        decades[i], WEFT_TEXT_SMALL | WEFT_TEXT_CENTERED, painter.dim);
        free_from = x + half;
    }
}

static gboolean weft_histogram_query_tooltip(GtkWidget *widget, int x, int y G_GNUC_UNUSED,
                                             gboolean is_keyboard G_GNUC_UNUSED,
                                             GtkTooltip *tooltip)
{
    WeftHistogram *self = WEFT_HISTOGRAM(widget);
    const uint32_t bucket = MIN(self->buckets.first + (uint32_t)(MAX(x, 0) / bucket_width(self)),
                                self->buckets.end - 1);
    g_autofree char *text =
        g_strdup_printf("%s to %s: %s", weft_format_duration(INT64_C(1) << bucket).text,
                        weft_format_duration(INT64_C(2) << bucket).text,
                        weft_format_count(self->distribution.buckets[bucket]).text);
    gtk_tooltip_set_text(tooltip, text);
    return true;
}

static void weft_histogram_class_init(WeftHistogramClass *class)
{
    GTK_WIDGET_CLASS(class)->snapshot = weft_histogram_snapshot;
    GTK_WIDGET_CLASS(class)->query_tooltip = weft_histogram_query_tooltip;
    gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_IMG);
}

static void weft_histogram_init(WeftHistogram *self)
{
    gtk_widget_set_size_request(GTK_WIDGET(self), -1, HEIGHT);
    gtk_widget_set_has_tooltip(GTK_WIDGET(self), true);
    gtk_accessible_update_property(GTK_ACCESSIBLE(self), GTK_ACCESSIBLE_PROPERTY_LABEL, "Histogram",
                                   -1);
    weft_painter_follow_style(GTK_WIDGET(self));
}

GtkWidget *weft_histogram_new(const WeftDistribution *distribution)
{
    WeftHistogram *self = g_object_new(WEFT_TYPE_HISTOGRAM, NULL);
    self->distribution = *distribution;
    WeftSlice buckets = {0, WEFT_BUCKET_COUNT};
    while (buckets.end - buckets.first > FEWEST_BUCKETS &&
           distribution->buckets[buckets.first] == 0)
        buckets.first++;
    while (buckets.end - buckets.first > FEWEST_BUCKETS &&
           distribution->buckets[buckets.end - 1] == 0)
        buckets.end--;
    self->buckets = buckets;
    return GTK_WIDGET(self);
}
