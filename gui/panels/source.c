/* The source file of the chosen function, with the cost of each line. */
#include "analysis/model/text.h"
#include "analysis/query/profile/flat.h"
#include "analysis/query/profile/source_text.h"
#include "gui/panels/panels.h"
#include "gui/panels/table/table.h"
#include "gui/widgets/build.h"

#include <string.h>

enum {
    TOTAL,
    SELF,
    BAR,
    NUMBER,
    TEXT
};

static const WeftColumn columns[] = {
    {"Total", WEFT_COLUMN_NUMBER, 72}, {"Self", WEFT_COLUMN_NUMBER, 72}, {"", WEFT_COLUMN_BAR, 70},
    {"Line", WEFT_COLUMN_NUMBER, 54},  {"Source", WEFT_COLUMN_CODE, 0},  {0},
};

typedef struct {
    WeftJob job;
    WeftProfileKind kind;
    uint32_t function;
    GStrv folders;
    WeftProfile *profile;
    const char *file; /* NULL if the function has no lines */
    GStrv text;       /* NULL if the file was not found */
    uint32_t length;  /* of the text, in lines */
    GArray *rows;     /* WeftLineRow: every line of the text, or else those with a cost */
    uint32_t hottest; /* the function's costliest row */
} SourceJob;

typedef struct {
    WeftPanelBase base;
    GStrv folders;
    WeftTable *table;
    GtkWidget *title;
    GtkWidget *missing;
} Source;

static void prepare(void *owner, WeftJob *base)
{
    const Source *self = owner;
    SourceJob *job = (SourceJob *)base;
    job->kind = self->base.state->profile;
    job->function = self->base.state->function;
    job->folders = g_strdupv(self->folders);
}

/* The costliest line of the chosen function or, with none chosen, of the program's own code. */
static const WeftLineRow *find_hottest(const SourceJob *job, const GArray *lines)
{
    const WeftLineRow *hottest = NULL;
    for (guint i = 0; i < lines->len; i++) {
        const WeftLineRow *line = &g_array_index(lines, WeftLineRow, i);
        if (job->function == WEFT_NONE &&
            !job->profile->stacks->functions[line->function].is_runtime)
            return line;
        if (line->function == job->function && (!hottest || line->total.time > hottest->total.time))
            hottest = line;
    }
    return hottest;
}

static int compare_lines(const void *a, const void *b)
{
    const uint32_t first = ((const WeftLineRow *)a)->line;
    const uint32_t second = ((const WeftLineRow *)b)->line;
    return (first > second) - (first < second);
}

static void run(WeftJob *base)
{
    SourceJob *job = (SourceJob *)base;
    job->profile = weft_profile_create(base->scope, job->kind);
    job->rows = g_array_new(false, true, sizeof(WeftLineRow));
    g_autoptr(GArray) lines = weft_flat_lines(job->profile, WEFT_NONE);
    const WeftLineRow *hottest = find_hottest(job, lines);
    if (!hottest)
        return;
    job->function = hottest->function;
    job->file = hottest->file;
    job->text = weft_source_text_find(job->file, (const char *const *)job->folders);
    const uint32_t length = job->text ? g_strv_length(job->text) : 0;
    g_array_set_size(job->rows, length);
    for (uint32_t i = 0; i < length; i++)
        g_array_index(job->rows, WeftLineRow, i).line = i + 1;
    for (guint i = 0; i < lines->len; i++) {
        const WeftLineRow *line = &g_array_index(lines, WeftLineRow, i);
        if (!g_str_equal(line->file, job->file))
            continue;
        if (line->line > length) {
            g_array_append_vals(job->rows, line, 1);
            continue;
        }
        WeftLineRow *row = &g_array_index(job->rows, WeftLineRow, line->line - 1);
        row->function = line->function;
        weft_weight_add(&row->self, &line->self);
        weft_weight_add(&row->total, &line->total);
    }
    g_array_sort(job->rows, compare_lines);
    g_array_binary_search(job->rows, hottest, compare_lines, &job->hottest);
    job->length = length;
}

static void clear_job(WeftJob *base)
{
    SourceJob *job = (SourceJob *)base;
    g_clear_pointer(&job->profile, weft_profile_destroy);
    g_clear_pointer(&job->rows, g_array_unref);
    g_strfreev(job->folders);
    g_strfreev(job->text);
}

static char *tidy_line(const char *line)
{
    g_autoptr(GString) text = g_string_new(line);
    g_string_replace(text, "\t", "    ", 0);
    return weft_text_clean(g_strchomp(text->str), -1);
}

static void fill(void *owner, uint32_t index, uint32_t column, WeftCell *cell)
{
    const SourceJob *job = weft_panel_job(owner);
    const WeftLineRow *row = &g_array_index(job->rows, WeftLineRow, index);
    if (column == TOTAL || column == SELF)
        weft_cell_set_weight(cell, job->profile, column == TOTAL ? &row->total : &row->self);
    else if (column == BAR)
        weft_segments_add_weight(&cell->segments, &row->total, job->profile->total.time);
    else if (column == NUMBER)
        cell->text = g_strdup_printf("%u", row->line);
    else if (row->line <= job->length)
        cell->text = tidy_line(job->text[row->line - 1]);
    else
        cell->text = g_strdup_printf("in %s", job->profile->stacks->functions[row->function].name);
}

static void activate_row(void *owner, uint32_t index)
{
    const WeftPanelBase *base = owner;
    const uint32_t function =
        g_array_index(((SourceJob *)weft_panel_job(base))->rows, WeftLineRow, index).function;
    if (function != 0)
        weft_session_set_highlight(base->session,
                                   (WeftHighlight){WEFT_HIGHLIGHT_FUNCTION, function});
}

static void show(void *owner, WeftJob *base)
{
    Source *self = owner;
    const SourceJob *job = (SourceJob *)base;
    const WeftTrace *trace = base->scope->trace;
    const char *name =
        job->function != WEFT_NONE ? trace->stacks.functions[job->function].name : "the program";
    weft_table_show(self->table, (WeftSlice){0, job->rows->len});
    if (!job->file) {
        const char *empty = weft_panel_explain_profile(trace, job->profile);
        g_autofree char *message = g_strdup_printf(
            "No time of the selection falls on a source line of %s.\nLines need a build with -g.",
            name);
        gtk_label_set_text(GTK_LABEL(self->title), "");
        weft_panel_set_message(&self->base, empty ? empty : message);
        return;
    }
    g_autofree char *file = g_path_get_basename(job->file);
    g_autofree char *title = g_strdup_printf("%s, in %s", name, file);
    g_autofree char *missing = g_strdup_printf(
        "Cannot read %s. If it has moved, start the viewer with --source-dir DIR.", job->file);
    gtk_label_set_text(GTK_LABEL(self->title), title);
    gtk_label_set_text(GTK_LABEL(self->missing), missing);
    gtk_widget_set_visible(self->missing, !job->text);
    weft_table_go_to(self->table, job->hottest);
}

static GtkWidget *build(void *owner)
{
    static const WeftTableKind kind = {
        .name = "Source lines",
        .columns = columns,
        .fill = fill,
        .activate = activate_row,
    };
    Source *self = owner;
    self->table = weft_table_new(&kind, self);
    self->title = weft_build_label(NULL, "small");
    self->missing = weft_build_paragraph(NULL, "dim-label small tools");
    gtk_box_append(GTK_BOX(self->base.tools), self->title);
    weft_panel_add_profile_choice(&self->base);
    return weft_build_column(0, self->missing, self->table, NULL);
}

static void clear(void *owner)
{
    g_strfreev(((Source *)owner)->folders);
}

void weft_source_panel_set_folders(WeftPanel *panel, const char *const *folders)
{
    ((Source *)weft_panel_owner(panel))->folders = g_strdupv((GStrv)folders);
}

const WeftPanelKind weft_source_panel = {
    .size = sizeof(Source),
    .follows = WEFT_CHANGE_SCOPE | WEFT_CHANGE_PROFILE | WEFT_CHANGE_FUNCTION,
    .job = {sizeof(SourceJob), run, show, clear_job},
    .build = build,
    .prepare = prepare,
    .clear = clear,
};
