#include "analysis/export/svg.h"

#include "analysis/export/formats.h"
#include "analysis/export/report/sections/summary.h"

/* Fewer characters than this say nothing. */
#define SHORTEST_LABEL 3

void weft_svg_put_text(const char *text, FILE *out)
{
    g_autofree char *escaped = g_markup_escape_text(text, -1);
    fputs(escaped, out);
}

void weft_svg_put_label(const char *text, int x, int y, int width, WeftColor color, FILE *out)
{
    int room = width / WEFT_SVG_CHARACTER_WIDTH;
    if (room < SHORTEST_LABEL)
        return;
    const char *end = text, *last = text;
    for (; *end && room > 0; end = g_utf8_next_char(end)) {
        room -= 1 + g_unichar_iswide(g_utf8_get_char(end));
        last = end;
    }
    g_autofree char *escaped = g_markup_escape_text(text, (*end ? last : end) - text);
    fprintf(out, "<text x=\"%d\" y=\"%d\" fill=\"#%06x\">%s%s</text>", x, y, color, escaped,
            *end ? "…" : "");
}

/* In a monospace font of this size, a character is just under WEFT_SVG_CHARACTER_WIDTH wide. */
void weft_svg_open(const char *title, int height, FILE *out)
{
    fprintf(out,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
            "viewBox=\"0 0 %d %d\" font-family=\"monospace\" font-size=\"11.5\" role=\"img\">\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"#ffffff\"/>\n<g font-weight=\"bold\">",
            WEFT_SVG_WIDTH, height, WEFT_SVG_WIDTH, height);
    weft_svg_put_label(title, WEFT_SVG_MARGIN, 2 * WEFT_SVG_MARGIN,
                       WEFT_SVG_WIDTH - 2 * WEFT_SVG_MARGIN, 0x000000, out);
    fputs("</g>\n", out);
}

bool weft_export_svg(const WeftExport *request, FILE *out, GError **error)
{
    g_autofree char *title = weft_summary_title(request->scope);
    if (request->view == WEFT_SVG_TIMELINE) {
        if (!weft_export_require_switches(request, error))
            return false;
        weft_svg_write_timeline(request->scope, title, out);
        return true;
    }
    g_autoptr(WeftProfile) profile = weft_export_create_profile(request, error);
    if (!profile)
        return false;
    g_autofree char *heading =
        g_strdup_printf("%s of %s", weft_profile_kind_label(profile->kind), title);
    weft_svg_write_flame(profile, heading, out);
    return true;
}
