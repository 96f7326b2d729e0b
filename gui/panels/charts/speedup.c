#include "gui/panels/charts/speedup.h"

#include "gui/widgets/labels.h"
#include "gui/widgets/painter.h"

#include <math.h>

#define TOP_MARGIN 20
#define AXIS_HEIGHT 32
#define LINE_HEIGHT 15
#define DOT_RADIUS 4

typedef struct {
    char *name;
    int64_t wall;
    double speedup;
    double perfect;
    double least; /* the speedups of the slowest and the fastest repeat */
    double most;
} Point;

struct _WeftSpeedup {
    GtkWidget parent;
    Point *points;
    guint count;
    double top; /* the speedup at the top of the plot */
};

G_DEFINE_FINAL_TYPE(WeftSpeedup, weft_speedup, GTK_TYPE_WIDGET)

char *weft_speedup_name_run(const WeftComparison *comparison, guint run)
{
    const WeftRunSummary *runs = &g_array_index(comparison->summaries, WeftRunSummary, 0);
    if (comparison->summaries->len == 2 && runs[0].threads == runs[1].threads)
        return g_strdup(run == 0 ? "Base" : "Other");
    return weft_label_count(runs[run].threads, comparison->runs->is_cpu_sweep ? "CPU" : "thread");
}

static double x_of(WeftSpeedup *self, guint index)
{
    return round(gtk_widget_get_width(GTK_WIDGET(self)) * (index + 0.5) / self->count);
}

static double y_of(WeftSpeedup *self, double speedup)
{
    const double height = gtk_widget_get_height(GTK_WIDGET(self)) - TOP_MARGIN - AXIS_HEIGHT;
    return TOP_MARGIN + round(height * (1 - speedup / self->top));
}

static void draw_curves(WeftSpeedup *self, const WeftPainter *painter, WeftBox area)
{
    const graphene_rect_t bounds = weft_box_to_rect(area);
    cairo_t *cairo = gtk_snapshot_append_cairo(painter->snapshot, &bounds);
    GdkRGBA color = weft_color_to_rgba(painter->dim, 1);
    gdk_cairo_set_source_rgba(cairo, &color);
    cairo_set_line_width(cairo, 1);
    cairo_set_dash(cairo, (const double[]){4, 4}, 2, 0);
    for (guint i = 0; i < self->count; i++)
        cairo_line_to(cairo, x_of(self, i), y_of(self, self->points[i].perfect));
    cairo_stroke(cairo);

    color = weft_color_to_rgba(painter->accent, 1);
    gdk_cairo_set_source_rgba(cairo, &color);
    cairo_set_line_width(cairo, 2);
    cairo_set_dash(cairo, NULL, 0, 0);
    for (guint i = 0; i < self->count; i++)
        cairo_line_to(cairo, x_of(self, i), y_of(self, self->points[i].speedup));
    for (guint i = 0; i < self->count; i++) {
        cairo_move_to(cairo, x_of(self, i), y_of(self, self->points[i].least));
        cairo_line_to(cairo, x_of(self, i), y_of(self, self->points[i].most));
    }
    cairo_stroke(cairo);
    for (guint i = 0; i < self->count; i++) {
        cairo_arc(cairo, x_of(self, i), y_of(self, self->points[i].speedup), DOT_RADIUS, 0,
                  2 * G_PI);
        cairo_fill(cairo);
    }
    cairo_destroy(cairo);
}

static void weft_speedup_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    WeftSpeedup *self = WEFT_SPEEDUP(widget);
    const WeftPainter painter = weft_painter_begin(widget, snapshot);
    const WeftBox area = {0, 0, gtk_widget_get_width(widget), gtk_widget_get_height(widget)};
    const WeftTextStyle style = WEFT_TEXT_SMALL | WEFT_TEXT_CENTERED;
    weft_paint_box(&painter, (WeftBox){0, y_of(self, 1), area.width, 1}, painter.rule, 1);
    weft_paint_box(&painter, (WeftBox){0, y_of(self, 0), area.width, 1}, painter.dim, 0.6);
    draw_curves(self, &painter, area);

    const double step = area.width / self->count;
    for (guint i = 0; i < self->count; i++) {
        const Point *point = &self->points[i];
        g_autofree char *speedup = g_strdup_printf("%.2f×", point->speedup);
        WeftBox line = {x_of(self, i) - step / 2,
                        y_of(self, fmax(point->speedup, point->most)) - TOP_MARGIN, step,
                        LINE_HEIGHT};
        weft_paint_text(&painter, line, speedup, style | WEFT_TEXT_BOLD, painter.accent);
        line.y = y_of(self, point->perfect) - LINE_HEIGHT;
        if (i + 1 == self->count &&
            fabs(y_of(self, point->most) - y_of(self, point->perfect)) > 2 * LINE_HEIGHT)
            weft_paint_text(&painter, line, "perfect", style, painter.dim);
        line.y = y_of(self, 0) + 2;
        weft_paint_text(&painter, line, point->name, style, painter.foreground);
        line.y += LINE_HEIGHT;
        weft_paint_text(&painter, line, weft_format_duration(point->wall).text, style, painter.dim);
    }
}

static void weft_speedup_finalize(GObject *object)
{
    WeftSpeedup *self = WEFT_SPEEDUP(object);
    for (guint i = 0; i < self->count; i++)
        g_free(self->points[i].name);
    g_free(self->points);
    G_OBJECT_CLASS(weft_speedup_parent_class)->finalize(object);
}

static void weft_speedup_class_init(WeftSpeedupClass *class)
{
    G_OBJECT_CLASS(class)->finalize = weft_speedup_finalize;
    GTK_WIDGET_CLASS(class)->snapshot = weft_speedup_snapshot;
    gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_IMG);
}

static void weft_speedup_init(WeftSpeedup *self)
{
    gtk_widget_set_size_request(GTK_WIDGET(self), 230, 110);
    gtk_widget_set_vexpand(GTK_WIDGET(self), true);
    weft_painter_follow_style(GTK_WIDGET(self));
}

GtkWidget *weft_speedup_new(const WeftComparison *comparison)
{
    WeftSpeedup *self = g_object_new(WEFT_TYPE_SPEEDUP, NULL);
    const WeftRunSummary *runs = &g_array_index(comparison->summaries, WeftRunSummary, 0);
    g_autoptr(GString) spoken = g_string_new("Speedup.");
    self->count = comparison->summaries->len;
    self->points = g_new(Point, self->count);
    self->top = 1;
    for (guint i = 0; i < self->count; i++) {
        const WeftRun *run = weft_runs_get(comparison->runs, i);
        const double base = weft_runs_get(comparison->runs, 0)->throughput > 0
                                ? 1e9 / weft_runs_get(comparison->runs, 0)->throughput
                                : (double)runs[0].wall;
        const Point point = {weft_speedup_name_run(comparison, i),
                             runs[i].wall,
                             runs[i].speedup,
                             (double)runs[i].cpus / MAX(runs[0].cpus, 1),
                             base / weft_run_pace(run, run->wall_times->len - 1),
                             base / weft_run_pace(run, 0)};
        self->points[i] = point;
        self->top = fmax(self->top, fmax(point.perfect, point.most));
        g_string_append_printf(spoken, " %s: %.2f.", point.name, point.speedup);
    }
    gtk_accessible_update_property(GTK_ACCESSIBLE(self), GTK_ACCESSIBLE_PROPERTY_LABEL, spoken->str,
                                   -1);
    return GTK_WIDGET(self);
}
