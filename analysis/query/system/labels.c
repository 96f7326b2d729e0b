#include "analysis/query/system/labels.h"

#include <math.h>

char *weft_series_title(const WeftTrace *trace, const WeftSeries *series)
{
    const WeftSeriesType *type = weft_series_type(series->kind);
    if (type->owner == WEFT_OWNER_CPU)
        return g_strdup_printf("CPU %u %s", series->owner, type->label);
    if (type->owner == WEFT_OWNER_THREAD)
        return g_strdup_printf("%s %s", trace->threads[series->owner].name, type->label);
    if (type->flags & WEFT_SERIES_IS_PRIVATE)
        return g_strdup(series->device);
    return g_strdup_printf("%s %s", series->device, type->label);
}

const char *weft_series_span_name(const WeftTrace *trace, WeftSpanRef reference)
{
    const WeftSeriesType *type = weft_series_type(reference.series->kind);
    if (*reference.span->name)
        return reference.span->name;
    if (type->owner == WEFT_OWNER_DEVICE && reference.span->thread != WEFT_NONE)
        return trace->threads[reference.span->thread].name;
    return type->item;
}

char *weft_series_span_describe(WeftSpanRef reference)
{
    const WeftSeriesSpan *span = reference.span;
    const WeftSeriesType *type = weft_series_type(reference.series->kind);
    GString *text = g_string_new(type->item);
    text->str[0] = g_ascii_toupper(text->str[0]);
    if (*span->name)
        g_string_append_printf(text, ": %s", span->name);
    if (type->unit && span->value != 0)
        g_string_append_printf(
            text, " of %s",
            weft_series_format_value(reference.series->kind, (double)span->value).text);
    if (*reference.series->device)
        g_string_append_printf(text, " on %s", reference.series->device);
    if (!(type->flags & WEFT_SERIES_IS_INSTANT))
        g_string_append_printf(text, ", %s%s", span->flags & WEFT_SPAN_CUT ? "at least " : "",
                               weft_format_duration(weft_range_length(span->range)).text);
    if (span->queued < span->range.from)
        g_string_append_printf(text, ", after %s in the queue",
                               weft_format_duration(span->range.from - span->queued).text);
    if (span->flags & WEFT_SPAN_CONTINUED)
        g_string_append(text, ", continuing an earlier run");
    return g_string_free(text, FALSE);
}

WeftFigure weft_series_format_value(WeftSeriesKind kind, double value)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T"};
    const char *unit = weft_series_type(kind)->unit;
    WeftFigure figure = {"-"};
    if (isnan(value))
        return figure;
    size_t prefix = unit && unit[0] == 'k';
    unit = unit ? unit + prefix : NULL;
    for (; unit && fabs(value) >= 1000 && prefix + 1 < G_N_ELEMENTS(prefixes); prefix++)
        value /= 1000;
    char number[sizeof figure.text];
    g_ascii_formatd(number, sizeof number,
                    value == round(value) || fabs(value) >= 100 ? "%.0f"
                    : fabs(value) >= 10                         ? "%.1f"
                                                                : "%.2f",
                    value);
    g_snprintf(figure.text, sizeof figure.text, "%s%s%s%s", number, unit ? " " : "",
               prefixes[prefix], unit ? unit : "");
    return figure;
}
