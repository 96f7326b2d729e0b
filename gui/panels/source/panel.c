/* The source file of the chosen function or line, with the cost of each line. */
#include "analysis/model/index/search.h"
#include "analysis/model/text.h"
#include "analysis/query/profile/source_text.h"
#include "gui/panels/panels.h"
#include "gui/panels/source/choices.h"
#include "gui/panels/source/instructions.h"
#include "gui/panels/table/table.h"
#include "gui/widgets/build.h"

#include <string.h>

#define INSTRUCTIONS_WIDTH 510
#define LONGEST_TITLE_CHARS 36

/* A trace may bring its source along in a folder of this name, beside it or beside its study. */
#define OWN_FOLDER "source"

enum {
    TOTAL,
    SELF,
    BAR,
    NUMBER,
    TEXT
};

static const WeftColumn columns[] = {
    {"Total", WEFT_COLUMN_NUMBER, 66}, {"Self", WEFT_COLUMN_NUMBER, 66}, {"", WEFT_COLUMN_BAR, 56},
    {"Line", WEFT_COLUMN_NUMBER, 50},  {"Source", WEFT_COLUMN_CODE, 0},  {0},
};

typedef struct {
    WeftJob job;
    WeftProfileKind kind;
    GStrv folders;          /* from the command line */
    GStrv chosen;           /* by the user, and those that came with the trace */
    char *offered;          /* the first of those, if it has only just been chosen; or NULL */
    WeftLineRow line;       /* to go to; without lines it has only its function, or WEFT_NONE */
    const char *found_file; /* the one that `path` is of */
    char *path;             /* NULL if it was not found */
    WeftProfile *profile;
    GStrv text;
    uint32_t length; /* of the text, in lines */
    GArray *rows;    /* WeftLineRow: every line of the text, or else those with a cost */
    uint32_t row;    /* of `line` */
} SourceJob;

typedef struct {
    WeftPanelBase base;
    GStrv folders;
    GKeyFile *settings;
    char *offered;
    WeftTable *table;
    WeftInstructions *instructions;
    GtkWidget *title;
    GtkWidget *banner;
    GtkWidget *trouble;
    GtkWidget *chooser;
} Source;

static GStrv list_chosen(const Source *self)
{
    const WeftDocument *document = self->base.state->document;
    g_auto(GStrv) chosen =
        weft_choices_list(self->settings, document, WEFT_CHOICE_SOURCE, self->offered);
    g_autofree char *folder = g_path_get_dirname(document->path);
    g_autofree char *beside = g_build_filename(folder, OWN_FOLDER, NULL);
    g_autofree char *above = g_build_filename(folder, "..", OWN_FOLDER, NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)chosen);
    g_strv_builder_add_many(builder, beside, above, NULL);
    return g_strv_builder_end(builder);
}

static void prepare(void *owner, WeftJob *base)
{
    const Source *self = owner;
    const WeftSessionState *state = self->base.state;
    const WeftFrame *frame = &state->trace->stacks.frames[state->frame];
    const SourceJob *last = weft_panel_job(&self->base);
    SourceJob *job = (SourceJob *)base;
    job->kind = state->profile;
    job->line = (WeftLineRow){frame->file, frame->line, state->function, {0}, {0}};
    job->folders = g_strdupv(self->folders);
    job->chosen = list_chosen(self);
    job->offered = g_strdup(self->offered);
    /* A search is not made again at each change of the selection. */
    if (last && !self->offered) {
        job->found_file = last->found_file;
        job->path = g_strdup(last->path);
    }
}

/* The costliest line of the chosen function or, with none chosen, of the program's own code. */
static const WeftLineRow *find_hottest(const SourceJob *job, const GArray *lines)
{
    const WeftLineRow *hottest = NULL;
    for (guint i = 0; i < lines->len; i++) {
        const WeftLineRow *line = &g_array_index(lines, WeftLineRow, i);
        if (job->line.function == WEFT_NONE &&
            !job->profile->stacks->functions[line->function].is_runtime)
            return line;
        if (line->function == job->line.function &&
            (!hottest || line->total.time > hottest->total.time))
            hottest = line;
    }
    return hottest;
}

/* A relative path says too little to be tried first. */
static char *find_path(const SourceJob *job)
{
    const char *file = job->line.file;
    const WeftFunction *function = &job->profile->stacks->functions[job->line.function];
    g_autofree char *named = weft_source_path_find(file, (const char *const *)job->folders);
    if (named && !job->offered && (g_path_is_absolute(file) || !g_str_equal(named, file)))
        return g_steal_pointer(&named);
    const WeftSourceClues clues = {file, function->name,
                                   function->is_runtime || function->is_library};
    char *found =
        weft_source_path_search(&clues, (const char *const *)job->chosen, job->job.cancellable);
    return found ? found : g_steal_pointer(&named);
}

static int compare_lines(const void *a, const void *b)
{
    return WEFT_COMPARE(((const WeftLineRow *)a)->line, ((const WeftLineRow *)b)->line);
}

static void add_line(SourceJob *job, const WeftLineRow *line)
{
    guint place = 0;
    if (!g_array_binary_search(job->rows, line, compare_lines, &place)) {
        place = WEFT_BISECT(i, job->rows->len,
                            g_array_index(job->rows, WeftLineRow, i).line < line->line);
        g_array_insert_vals(job->rows, place, line, 1);
        return;
    }
    WeftLineRow *row = &g_array_index(job->rows, WeftLineRow, place);
    row->function = line->function;
    weft_weight_add(&row->self, &line->self);
    weft_weight_add(&row->total, &line->total);
}

static void list_rows(SourceJob *job, const GArray *lines)
{
    job->length = job->text ? g_strv_length(job->text) : 0;
    for (uint32_t i = 0; i < job->length; i++)
        g_array_append_val(job->rows, ((WeftLineRow){.file = job->line.file, .line = i + 1}));
    add_line(job, &(WeftLineRow){job->line.file, job->line.line, job->line.function, {0}, {0}});
    for (guint i = 0; i < lines->len; i++) {
        if (g_array_index(lines, WeftLineRow, i).file == job->line.file)
            add_line(job, &g_array_index(lines, WeftLineRow, i));
    }
    g_array_binary_search(job->rows, &job->line, compare_lines, &job->row);
}

static void run(WeftJob *base)
{
    SourceJob *job = (SourceJob *)base;
    job->profile = weft_profile_create(base->scope, job->kind);
    job->rows = g_array_new(false, true, sizeof(WeftLineRow));
    g_autoptr(GArray) lines = weft_flat_lines(job->profile, WEFT_NONE);
    const WeftLineRow *hottest = job->line.line == 0 ? find_hottest(job, lines) : &job->line;
    if (!hottest)
        return;
    job->line = *hottest;
    if (job->found_file != job->line.file) {
        g_free(job->path);
        job->path = find_path(job);
        job->found_file = job->line.file;
    }
    job->text = weft_source_text_read(job->path);
    list_rows(job, lines);
}

static void clear_job(WeftJob *base)
{
    SourceJob *job = (SourceJob *)base;
    g_clear_pointer(&job->profile, weft_profile_destroy);
    g_clear_pointer(&job->rows, g_array_unref);
    g_strfreev(job->folders);
    g_strfreev(job->chosen);
    g_strfreev(job->text);
    g_free(job->offered);
    g_free(job->path);
}

static char *tidy_line(const char *line)
{
    g_autoptr(GString) text = g_string_new(line);
    g_string_replace(text, "\t", "    ", 0);
    return weft_text_clean(g_strchomp(text->str), -1);
}

static const WeftLineRow *row_at(const Source *self, uint32_t index)
{
    return &g_array_index(((SourceJob *)weft_panel_job(&self->base))->rows, WeftLineRow, index);
}

static void fill(void *owner, uint32_t index, uint32_t column, WeftCell *cell)
{
    const SourceJob *job = weft_panel_job(owner);
    const WeftLineRow *row = row_at(owner, index);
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

static void select_row(void *owner, uint32_t index)
{
    weft_instructions_show(((Source *)owner)->instructions, row_at(owner, index));
}

static void activate_row(void *owner, uint32_t index)
{
    const uint32_t function = row_at(owner, index)->function;
    if (function != 0)
        weft_session_set_highlight(((Source *)owner)->base.session,
                                   (WeftHighlight){WEFT_HIGHLIGHT_FUNCTION, function});
}

/* NULL if all is well. */
static char *describe_trouble(const SourceJob *job, const char *name)
{
    if (job->line.line == 0)
        return g_strdup_printf("No time of the selection falls on a source line of %s. Lines need "
                               "a build with -g.",
                               name);
    if (!job->text)
        return g_strdup_printf("Cannot find %s.", job->line.file);
    g_autofree char *path = g_filename_display_name(job->path);
    return job->rows->len > job->length
               ? g_strdup_printf("%s is shorter than the file that was compiled.", path)
               : NULL;
}

static void judge_offer(Source *self, const SourceJob *job)
{
    if (!job->offered || g_strcmp0(job->offered, self->offered) != 0)
        return;
    g_clear_pointer(&self->offered, g_free);
    if (job->path && g_str_has_prefix(job->path, job->offered))
        weft_choices_remember(self->settings, job->job.document, WEFT_CHOICE_SOURCE, job->offered);
    else
        weft_build_toast(self->chooser, "That folder has no such file, or has several");
}

static void show(void *owner, WeftJob *base)
{
    Source *self = owner;
    const SourceJob *job = (SourceJob *)base;
    const WeftTrace *trace = base->scope->trace;
    const bool has_line = job->line.line > 0;
    const char *name = job->line.function != WEFT_NONE
                           ? weft_profile_function_name(&trace->stacks, job->line.function)
                           : "the program";
    g_autofree char *file = has_line ? g_path_get_basename(job->line.file) : NULL;
    g_autofree char *title = has_line ? g_strdup_printf("%s, in %s", name, file) : g_strdup("");
    g_autofree char *path = job->text ? g_filename_display_name(job->path) : NULL;
    g_autofree char *trouble = describe_trouble(job, name);
    gtk_label_set_text(GTK_LABEL(self->title), title);
    gtk_widget_set_tooltip_text(self->title, path);
    gtk_label_set_text(GTK_LABEL(self->trouble), trouble ? trouble : "");
    gtk_widget_set_visible(self->banner, trouble != NULL);
    gtk_widget_set_visible(self->chooser, has_line);
    judge_offer(self, job);
    weft_table_show(self->table, (WeftSlice){0, job->rows->len});
    weft_table_go_to(self->table, job->row);
    weft_instructions_show(self->instructions, &job->line);
    if (!has_line)
        weft_panel_set_message(&self->base, weft_panel_explain_profile(trace, job->profile));
}

static void take_folder(void *owner, const char *path)
{
    Source *self = owner;
    g_free(self->offered);
    self->offered = g_strdup(path);
    weft_panel_refresh(self->base.panel);
}

static GtkWidget *build(void *owner)
{
    static const WeftTableKind kind = {
        .name = "Source lines",
        .columns = columns,
        .fill = fill,
        .select = select_row,
        .activate = activate_row,
    };
    Source *self = owner;
    self->table = weft_table_new(&kind, self);
    self->title = weft_build_label(NULL, "small");
    gtk_label_set_max_width_chars(GTK_LABEL(self->title), LONGEST_TITLE_CHARS);
    gtk_box_append(GTK_BOX(self->base.tools), self->title);
    self->instructions = weft_instructions_create(&self->base);
    weft_panel_add_profile_choice(&self->base);
    self->trouble = weft_build_paragraph(NULL, "small");
    self->chooser = weft_choices_button(WEFT_CHOICE_SOURCE, take_folder, self);
    self->banner = weft_build_style(weft_build_row(8, self->trouble, self->chooser, NULL), "tools");
    return weft_build_split(weft_build_column(0, self->banner, self->table, NULL),
                            weft_instructions_widget(self->instructions), INSTRUCTIONS_WIDTH);
}

static void clear(void *owner)
{
    Source *self = owner;
    weft_instructions_destroy(self->instructions);
    g_strfreev(self->folders);
    g_free(self->offered);
}

void weft_source_panel_set_up(WeftPanel *panel, const char *const *folders,
                              const char *const *symbol_paths, GKeyFile *settings)
{
    Source *self = weft_panel_owner(panel);
    self->folders = g_strdupv((GStrv)folders);
    self->settings = settings;
    weft_instructions_set_up(self->instructions, symbol_paths, settings);
}

const WeftPanelKind weft_source_panel = {
    .size = sizeof(Source),
    .follows = WEFT_CHANGE_SCOPE | WEFT_CHANGE_PROFILE | WEFT_CHANGE_FUNCTION,
    .job = {sizeof(SourceJob), run, show, clear_job},
    .build = build,
    .prepare = prepare,
    .clear = clear,
};
