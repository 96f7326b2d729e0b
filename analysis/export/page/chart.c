/* Both axes are logarithmic, so that perfect scaling is a straight line and two threads have as
 * much room as sixty-four. */
#include "analysis/export/page/page.h"
#include "analysis/query/profile/units.h"

#include <math.h>

enum {
    WIDTH = 560,
    HEIGHT = 360,
    LEFT = 56,
    RIGHT = WIDTH - 24,
    TOP = 20,
    BOTTOM = HEIGHT - 48,
    MOST_TICKS = 9,
    CURVE_POINTS = 48,
};

#define MEASURED "#0072b2"
#define FORECAST "#d55e00"
#define PERFECT "#999999"

/* Powers of two, as exponents. */
typedef struct {
    double first_count;
    double last_count;
    int lowest;
    int highest;
} Axes;

static int x_of(const Axes *axes, double count)
{
    return LEFT + (int)lround((RIGHT - LEFT) * (log2(count) - axes->first_count) /
                              MAX(axes->last_count - axes->first_count, 1));
}

static int y_of(const Axes *axes, double speedup)
{
    const double part = (log2(speedup) - axes->lowest) / (axes->highest - axes->lowest);
    return BOTTOM - (int)lround((BOTTOM - TOP) * CLAMP(part, 0, 1));
}

static Axes choose_axes(const WeftComparison *comparison)
{
    const GArray *ceilings = comparison->ceilings;
    const uint32_t first = MAX(weft_comparison_summary(comparison, 0)->threads, 1);
    const uint32_t last = MAX(
        weft_comparison_last_summary(comparison)->threads,
        ceilings->len ? g_array_index(ceilings, WeftCeiling, ceilings->len - 1).threads : first);
    double low = 1;
    double high = MAX((double)last / first, 2);
    for (guint i = 0; i < comparison->summaries->len; i++) {
        low = MIN(low, weft_comparison_summary(comparison, i)->speedup_low);
        high = MAX(high, weft_comparison_summary(comparison, i)->speedup_high);
    }
    return (Axes){log2(first), log2(last), (int)floor(log2(MAX(low, 1e-6))), (int)ceil(log2(high))};
}

static void put_grid(const Axes *axes, const char *unit, FILE *out)
{
    const int step = (int)(axes->last_count - axes->first_count) / MOST_TICKS + 1;
    for (int power = (int)ceil(axes->first_count); power <= axes->last_count; power += step) {
        const int x = x_of(axes, exp2(power));
        fprintf(out,
                "<path stroke=\"#e6e6e6\" d=\"M%d %dV%d\"/>"
                "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">%.0f</text>\n",
                x, TOP, BOTTOM, x, BOTTOM + 18, exp2(power));
    }
    const int rise = (axes->highest - axes->lowest) / MOST_TICKS + 1;
    for (int power = axes->lowest; power <= axes->highest; power += rise) {
        const int y = y_of(axes, exp2(power));
        fprintf(out,
                "<path stroke=\"%s\" d=\"M%d %dH%d\"/>"
                "<text x=\"%d\" y=\"%d\" text-anchor=\"end\">%s%.0fx</text>\n",
                power == 0 ? PERFECT : "#e6e6e6", LEFT, y, RIGHT, LEFT - 8, y + 4,
                power < 0 ? "1/" : "", exp2(abs(power)));
    }
    fprintf(out, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">%ss</text>\n", (LEFT + RIGHT) / 2,
            HEIGHT - 10, unit);
}

/* Opens a line, whose points the caller adds, and puts it in the legend. */
static void open_line(const char *label, const char *color, const char *dashes, int row, FILE *out)
{
    const int y = TOP + 16 + 18 * row;
    fprintf(out,
            "<text x=\"%d\" y=\"%d\">%s</text><path fill=\"none\" stroke-width=\"2\" stroke=\"%s\" "
            "stroke-dasharray=\"%s\" d=\"M%d %dh24M",
            LEFT + 42, y + 4, label, color, dashes, LEFT + 12, y);
}

static void put_point(const Axes *axes, uint32_t count, double speedup, const char *color,
                      const char *words, FILE *out)
{
    fprintf(out,
            "<circle cx=\"%d\" cy=\"%d\" r=\"4\" fill=\"%s\"><title>%u: %s%sx</title></circle>\n",
            x_of(axes, count), y_of(axes, speedup), color, count, words,
            weft_format_ratio(speedup).text);
}

static void put_forecast(const Axes *axes, const WeftComparison *comparison, FILE *out)
{
    open_line("forecast, at best", FORECAST, "6 4", 2, out);
    uint32_t latest = 0;
    for (int i = 0; i <= CURVE_POINTS; i++) {
        const double power =
            axes->first_count + (axes->last_count - axes->first_count) * i / CURVE_POINTS;
        const uint32_t count = (uint32_t)lround(exp2(power));
        if (count != latest)
            fprintf(out, " %d %d", x_of(axes, count),
                    y_of(axes, i ? weft_forecast_ceiling(comparison->forecast, count).speedup : 1));
        latest = count;
    }
    fputs("\"/>\n", out);
    for (guint i = 0; i < comparison->ceilings->len; i++) {
        const WeftCeiling *ceiling = &g_array_index(comparison->ceilings, WeftCeiling, i);
        if (log2(ceiling->threads) >= axes->first_count)
            put_point(axes, ceiling->threads, ceiling->speedup, FORECAST, "at most ", out);
    }
}

static void put_measured(const Axes *axes, const WeftComparison *comparison, FILE *out)
{
    const WeftRunSummary *runs = weft_comparison_summary(comparison, 0);
    const WeftRunSummary *end = runs + comparison->summaries->len;
    open_line("measured", MEASURED, "none", 0, out);
    for (const WeftRunSummary *run = runs; run < end; run++)
        fprintf(out, " %d %d", x_of(axes, run->threads), y_of(axes, run->speedup));
    for (const WeftRunSummary *run = runs; run < end; run++)
        fprintf(out, "M%d %dV%d", x_of(axes, run->threads), y_of(axes, run->speedup_low),
                y_of(axes, run->speedup_high));
    fputs("\"/>\n", out);
    for (const WeftRunSummary *run = runs; run < end; run++)
        put_point(axes, run->threads, run->speedup, MEASURED, "", out);
}

void weft_page_write_chart(const WeftComparison *comparison, FILE *out)
{
    const Axes axes = choose_axes(comparison);
    fprintf(out,
            "<svg id=\"speedup\" xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
            "viewBox=\"0 0 %d %d\" font-size=\"13\" fill=\"#303030\" role=\"img\" "
            "aria-label=\"The speedup at each count\">\n",
            WIDTH, HEIGHT, WIDTH, HEIGHT);
    put_grid(&axes, weft_comparison_unit(comparison), out);
    open_line("perfect scaling", PERFECT, "2 4", 1, out);
    fprintf(out, "%d %d %d %d\"/>\n", LEFT, y_of(&axes, 1), x_of(&axes, exp2(axes.last_count)),
            y_of(&axes, exp2(axes.last_count - axes.first_count)));
    if (comparison->ceilings->len > 0)
        put_forecast(&axes, comparison, out);
    put_measured(&axes, comparison, out);
    fputs("</svg>\n", out);
}
