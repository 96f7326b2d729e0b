#include "gui/panels/source/instructions.h"

#include "analysis/import/disassembly.h"
#include "gui/panels/source/choices.h"
#include "gui/panels/table/table.h"
#include "gui/widgets/build.h"
#include "gui/widgets/labels.h"

#include <inttypes.h>

enum {
    TIME,
    SAMPLES,
    BAR,
    ADDRESS,
    TEXT
};

static const WeftColumn columns[] = {
    {"Time", WEFT_COLUMN_NUMBER, 66},
    {"Samples", WEFT_COLUMN_NUMBER, 66},
    {"", WEFT_COLUMN_BAR, 36},
    {"Address", WEFT_COLUMN_NUMBER, 64},
    {"Instruction", WEFT_COLUMN_CODE, 0},
    {0},
};

/* An instruction, or the row over it that names its function or stands for a gap. */
typedef struct {
    const WeftListedInstruction *instruction;
    bool is_heading;
    WeftWeight weight;
} Row;

typedef struct {
    WeftJob job;
    WeftDisassembler *disassembler;
    WeftProfileKind kind;
    WeftLineRow line;
    WeftProfile *profile;
    GArray *listing;
    GError *error;
    GArray *rows;
    WeftWeight total;
    uint32_t hottest;
} InstructionsJob;

struct WeftInstructions {
    const WeftPanelBase *base;
    GStrv symbol_paths;
    GKeyFile *settings;
    WeftDisassembler *disassembler; /* NULL until it is needed */
    char *offered;                  /* a binary that has been chosen and not yet tried; or NULL */
    WeftWorker *worker;
    WeftLineRow line;
    bool is_users_choice; /* whether the switch is on */
    GtkWidget *toggle;
    GtkStack *stack;
    WeftTable *table;
    GtkWidget *obstacle;
    GtkWidget *message;
    GtkWidget *chooser;
};

static void add_rows(InstructionsJob *job, const WeftListedInstruction *instruction,
                     const GArray *frames)
{
    if (instruction->function || instruction->follows_gap)
        g_array_append_val(job->rows, ((Row){instruction, true, {0}}));
    Row row = {instruction, false, {0}};
    for (uint32_t i = instruction->first; i < instruction->end; i++)
        weft_weight_add(&row.weight, &g_array_index(frames, WeftFrameRow, i).total);
    if (row.weight.time > g_array_index(job->rows, Row, job->hottest).weight.time)
        job->hottest = job->rows->len;
    weft_weight_add(&job->total, &row.weight);
    g_array_append_val(job->rows, row);
}

static void run(WeftJob *base)
{
    InstructionsJob *job = (InstructionsJob *)base;
    job->profile = weft_profile_create(base->scope, job->kind);
    job->rows = g_array_new(false, false, sizeof(Row));
    g_autoptr(GArray) frames = weft_flat_frames(job->profile, &job->line);
    g_autofree uint32_t *indexes = g_new(uint32_t, frames->len);
    for (guint i = 0; i < frames->len; i++)
        indexes[i] = g_array_index(frames, WeftFrameRow, i).frame;
    if (frames->len > 0)
        job->listing = weft_disassemble(job->disassembler, job->profile->stacks, indexes,
                                        frames->len, &job->error);
    for (guint i = 0; job->listing && i < job->listing->len; i++)
        add_rows(job, &g_array_index(job->listing, WeftListedInstruction, i), frames);
}

static void clear_job(WeftJob *base)
{
    InstructionsJob *job = (InstructionsJob *)base;
    weft_disassembler_unref(job->disassembler);
    g_clear_pointer(&job->profile, weft_profile_destroy);
    g_clear_pointer(&job->listing, g_array_unref);
    g_clear_pointer(&job->rows, g_array_unref);
    g_clear_error(&job->error);
}

static void fill(void *owner, uint32_t index, uint32_t column, WeftCell *cell)
{
    const InstructionsJob *job =
        (InstructionsJob *)weft_worker_shown(((WeftInstructions *)owner)->worker);
    const Row *row = &g_array_index(job->rows, Row, index);
    const char *function = row->instruction->function;
    if (row->is_heading && column == TEXT)
        cell->text = function ? g_strconcat(function, ":", NULL) : g_strdup("  …");
    else if (row->is_heading)
        return;
    else if (column == TIME && job->profile->is_timed)
        weft_cell_set_weight(cell, job->profile, &row->weight);
    else if (column == SAMPLES && row->weight.samples > 0)
        weft_cell_set_count(cell, row->weight.samples);
    else if (column == BAR)
        weft_segments_add_weight(&cell->segments, &row->weight, job->total.time);
    else if (column == ADDRESS)
        cell->text = g_strdup_printf("%" PRIx64, row->instruction->address);
    else if (column == TEXT)
        cell->text = g_strconcat("  ", row->instruction->text, NULL);
}

static void show(void *owner, WeftJob *base)
{
    WeftInstructions *self = owner;
    const InstructionsJob *job = (InstructionsJob *)base;
    const bool is_missing = g_error_matches(job->error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND);
    g_autofree char *offered = g_steal_pointer(&self->offered);
    if (offered && is_missing)
        weft_build_toast(self->chooser, "That file has another build id");
    else if (offered)
        weft_choices_remember(self->settings, base->document, WEFT_CHOICE_BINARY, offered);
    weft_table_show(self->table, (WeftSlice){0, job->rows->len});
    weft_table_go_to(self->table, job->hottest);
    g_autofree char *message = weft_label_sentence(
        job->error ? job->error->message : "Choose a line that has time to see its instructions.");
    gtk_label_set_text(GTK_LABEL(self->message), message);
    gtk_widget_set_visible(self->chooser, is_missing);
    gtk_stack_set_visible_child(self->stack,
                                job->listing ? GTK_WIDGET(self->table) : self->obstacle);
    if (!self->is_users_choice && (job->listing || job->error))
        gtk_toggle_button_set_active(GTK_TOGGLE_BUTTON(self->toggle), job->listing != NULL);
}

static WeftDisassembler *create_disassembler(const WeftInstructions *self)
{
    g_auto(GStrv) chosen = weft_choices_list(self->settings, self->base->state->document,
                                             WEFT_CHOICE_BINARY, self->offered);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)chosen);
    if (self->symbol_paths)
        g_strv_builder_addv(builder, (const char **)self->symbol_paths);
    g_auto(GStrv) paths = g_strv_builder_end(builder);
    return weft_disassembler_new((const char *const *)paths);
}

static void start(WeftInstructions *self)
{
    if (self->is_users_choice && !gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(self->toggle)))
        return;
    if (!self->disassembler)
        self->disassembler = create_disassembler(self);
    InstructionsJob *job = (InstructionsJob *)weft_worker_prepare(
        self->worker, self->base->state->document, weft_session_create_scope(self->base->session));
    job->disassembler = weft_disassembler_ref(self->disassembler);
    job->kind = self->base->state->profile;
    job->line = self->line;
    weft_worker_start(self->worker, &job->job);
}

void weft_instructions_show(WeftInstructions *self, const WeftLineRow *line)
{
    self->line = *line;
    start(self);
}

static void on_toggle(WeftInstructions *self)
{
    self->is_users_choice = true;
    start(self);
}

static void take_binary(void *owner, const char *path)
{
    WeftInstructions *self = owner;
    g_free(self->offered);
    self->offered = g_strdup(path);
    g_clear_pointer(&self->disassembler, weft_disassembler_unref);
    start(self);
}

WeftInstructions *weft_instructions_create(const WeftPanelBase *base)
{
    static const WeftTableKind table = {.name = "Instructions", .columns = columns, .fill = fill};
    static const WeftJobKind job = {sizeof(InstructionsJob), run, show, clear_job};
    WeftInstructions *self = g_new0(WeftInstructions, 1);
    self->base = base;
    self->line.function = WEFT_NONE;
    self->worker = weft_worker_create(&job, self);
    self->table = weft_table_new(&table, self);
    self->message = weft_build_paragraph(NULL, "dim-label small");
    self->chooser = weft_choices_button(WEFT_CHOICE_BINARY, take_binary, self);
    g_object_set(self->chooser, "halign", GTK_ALIGN_START, "visible", false, NULL);
    self->obstacle = weft_build_scroller(
        weft_build_style(weft_build_column(8, self->message, self->chooser, NULL), "padded"));
    self->stack = GTK_STACK(gtk_stack_new());
    gtk_stack_add_child(self->stack, self->obstacle);
    gtk_stack_add_child(self->stack, GTK_WIDGET(self->table));
    self->toggle = gtk_toggle_button_new_with_label("Instructions");
    gtk_widget_set_tooltip_text(self->toggle, "Show the Instructions of the Chosen Line");
    g_object_bind_property(self->toggle, "active", self->stack, "visible", G_BINDING_SYNC_CREATE);
    g_signal_connect_data(self->toggle, "clicked", G_CALLBACK(on_toggle), self, NULL,
                          G_CONNECT_SWAPPED | G_CONNECT_AFTER);
    gtk_box_append(GTK_BOX(base->tools), self->toggle);
    return self;
}

void weft_instructions_destroy(WeftInstructions *self)
{
    weft_worker_destroy(self->worker);
    g_clear_pointer(&self->disassembler, weft_disassembler_unref);
    g_strfreev(self->symbol_paths);
    g_free(self->offered);
    g_free(self);
}

GtkWidget *weft_instructions_widget(const WeftInstructions *self)
{
    return GTK_WIDGET(self->stack);
}

void weft_instructions_set_up(WeftInstructions *self, const char *const *symbol_paths,
                              GKeyFile *settings)
{
    self->symbol_paths = g_strdupv((GStrv)symbol_paths);
    self->settings = settings;
}
