/* The lines of the program's own source that a study points to. */
#include "analysis/export/page/page.h"
#include "analysis/model/text.h"
#include "analysis/query/profile/flat.h"
#include "analysis/query/profile/source_text.h"
#include "analysis/query/profile/units.h"

/* An excerpt has this many lines on either side. */
#define CONTEXT_LINES 6
#define COSTLIEST_LINES 10
#define LONGEST_LINE_BYTES 200

/* The trace names the files and the page is handed to others, so nothing but source code is read.
 */
#define SOURCE_FILES                                                                               \
    "*.c *.h *.cc *.cpp *.cxx *.c++ *.hh *.hpp *.hxx *.inl *.ipp *.tcc *.cu *.m *.mm *.rs *.go "   \
    "*.py *.pyx *.java *.kt *.scala *.js *.cjs *.mjs *.ts *.f *.for *.f90 *.f95 *.f03 *.f08 "      \
    "*.zig "                                                                                       \
    "*.d *.adb *.ads *.pas *.swift *.s"

static GStrv read_source(const WeftStudyPage *page, const char *file)
{
    g_autofree char *name = g_ascii_strdown(file, -1);
    return page->has_source && weft_text_matches(SOURCE_FILES, name)
               ? weft_source_text_find(file, page->source_folders)
               : NULL;
}

static void put_code(GStrv text, uint32_t line, FILE *out)
{
    char *code = text && line > 0 && line <= g_strv_length(text) ? text[line - 1] : NULL;
    /* Tabs would not survive cleaning. */
    g_autoptr(GString) spaced = g_string_new(code ? g_strchomp(code) : "");
    g_string_truncate(spaced, LONGEST_LINE_BYTES);
    g_string_replace(spaced, "\t", "    ", 0);
    g_autofree char *clean = weft_text_clean(spaced->str, -1);
    weft_page_print(out, "<td class=\"code\">%s</td></tr>\n", clean);
}

static void put_time(int64_t time, FILE *out)
{
    weft_page_print(out, "<td class=\"figure\">%s</td>",
                    time > 0 ? weft_format_duration(time).text : "");
}

static GArray *list_lines(const WeftScope *scope, WeftProfileKind kind)
{
    g_autoptr(WeftProfile) profile = weft_profile_create(scope, kind);
    return weft_flat_lines(profile, WEFT_NONE);
}

/* The time under one line, its calls included. Code that is inlined into itself has two rows. */
static int64_t time_under(const GArray *lines, const char *file, uint32_t number)
{
    int64_t time = 0;
    for (guint i = 0; i < lines->len; i++) {
        const WeftLineRow *line = &g_array_index(lines, WeftLineRow, i);
        if (line->line == number && g_str_equal(line->file, file))
            time = MAX(time, line->total.time);
    }
    return time;
}

void weft_page_write_excerpt(const WeftStudyPage *page, const WeftScope *scope, uint32_t stack,
                             FILE *out)
{
    const WeftStacks *stacks = &scope->trace->stacks;
    const WeftFrame *frame = weft_stack_frame(stacks, weft_stack_blamed_part(stacks, stack));
    g_auto(GStrv) text = frame->line > 0 ? read_source(page, frame->file) : NULL;
    const uint32_t length = text ? g_strv_length(text) : 0;
    g_autofree char *name = g_path_get_basename(frame->file);
    if (frame->line > length && page->has_source)
        weft_page_print(out,
                        "<div class=\"note\">Line %u of %s was not found; <code>weft export "
                        "--source DIR</code> says where to look.</div>\n",
                        frame->line, name);
    if (frame->line == 0 || frame->line > length)
        return;
    g_autoptr(GArray) running = list_lines(scope, WEFT_PROFILE_CPU);
    g_autoptr(GArray) waiting = list_lines(scope, WEFT_PROFILE_WAITING);
    weft_page_print(out,
                    "<div class=\"wide\"><table class=\"source\"><tr><th class=\"figure\">CPU</th>"
                    "<th class=\"figure\">waiting</th><th>line</th><th>%s</th></tr>\n",
                    name);
    for (uint32_t line = MAX(frame->line, CONTEXT_LINES + 1) - CONTEXT_LINES;
         line <= MIN(frame->line + CONTEXT_LINES, length); line++) {
        fputs(line == frame->line ? "<tr class=\"blamed\">" : "<tr>", out);
        put_time(time_under(running, frame->file, line), out);
        put_time(time_under(waiting, frame->file, line), out);
        fprintf(out, "<td class=\"figure note\">%u</td>", line);
        put_code(text, line, out);
    }
    fputs("</table></div>\n", out);
}

void weft_page_write_costliest_lines(const WeftStudyPage *page, const WeftScope *scope, FILE *out)
{
    g_autoptr(GArray) lines = list_lines(scope, WEFT_PROFILE_CPU);
    uint32_t count = 0;
    for (guint i = 0; i < lines->len && count < COSTLIEST_LINES; i++) {
        const WeftLineRow *line = &g_array_index(lines, WeftLineRow, i);
        const WeftFunction *function = &scope->trace->stacks.functions[line->function];
        if (function->is_runtime || function->is_library || line->self.time == 0)
            continue;
        if (count++ == 0)
            fputs("<h2>The source lines with most CPU time</h2>\n<div class=\"wide\">"
                  "<table class=\"source\">\n",
                  out);
        g_autofree char *name = g_path_get_basename(line->file);
        g_auto(GStrv) text = read_source(page, line->file);
        fputs("<tr>", out);
        put_time(line->self.time, out);
        weft_page_print(out, "<td>%s</td><td class=\"note\">%s:%u</td>",
                        weft_text_short_name(function->name), name, line->line);
        put_code(text, line->line, out);
    }
    fputs(count > 0 ? "</table></div>\n" : "", out);
}
