/* The selection's functions: bottom-up, top-down, or one with its callers and callees. */
#include "analysis/query/profile/call_tree.h"
#include "analysis/query/profile/flat.h"
#include "analysis/query/profile/units.h"
#include "gui/panels/panels.h"
#include "gui/panels/table/table.h"
#include "gui/state/what_if.h"
#include "gui/widgets/build.h"

/* A top-down tree starts unfolded along the calls that have this much of their caller's time. */
#define HOT_PATH_SHARE 0.3
#define DEEPEST_HOT_PATH 24U

typedef enum {
    BOTTOM_UP,
    TOP_DOWN,
    CALLS
} Mode;
typedef enum {
    ALL,
    CALLERS,
    CALLEES,
    LIST_COUNT
} ListKind;

enum {
    NAME,
    TOTAL,
    BAR,
    PERCENT,
    SELF,
    MODULE
};

static const WeftColumn tree_columns[] = {
    {"Function", WEFT_COLUMN_TREE, 0},
    {"Time", WEFT_COLUMN_NUMBER, 76},
    {"", WEFT_COLUMN_BAR, 110},
    {"Share", WEFT_COLUMN_NUMBER, 64},
    {"Self", WEFT_COLUMN_NUMBER, 76},
    {"Module", WEFT_COLUMN_TEXT, 150},
    {0},
};

static const WeftColumn list_columns[LIST_COUNT][4] = {
    {{"Function", WEFT_COLUMN_TEXT, 0},
     {"Total", WEFT_COLUMN_NUMBER, 72},
     {"", WEFT_COLUMN_BAR, 56}},
    {{"Is Called By", WEFT_COLUMN_TEXT, 0},
     {"Total", WEFT_COLUMN_NUMBER, 72},
     {"", WEFT_COLUMN_BAR, 56}},
    {{"Calls", WEFT_COLUMN_TEXT, 0}, {"Total", WEFT_COLUMN_NUMBER, 72}, {"", WEFT_COLUMN_BAR, 56}},
};

typedef struct {
    WeftJob job;
    Mode mode;
    WeftProfileKind kind;
    uint32_t function;
    WeftProfile *profile;
    WeftCallTree *tree;
    GArray *lists[LIST_COUNT]; /* WeftFlatRow */
} FunctionsJob;

typedef struct Functions Functions;

typedef struct {
    Functions *functions;
    ListKind kind;
    WeftTable *table;
} List;

struct Functions {
    WeftPanelBase base;
    Mode mode;
    GtkStack *stack;
    WeftTable *tree;
    GtkWidget *list_row;
    GtkWidget *what_if;
    List lists[LIST_COUNT];
};

static void prepare(void *owner, WeftJob *base)
{
    const Functions *self = owner;
    FunctionsJob *job = (FunctionsJob *)base;
    job->mode = self->mode;
    job->kind = self->base.state->profile;
    job->function = self->base.state->function;
}

static int compare_totals(const void *a, const void *b)
{
    return WEFT_COMPARE(((const WeftFlatRow *)b)->total.time, ((const WeftFlatRow *)a)->total.time);
}

static void run(WeftJob *base)
{
    FunctionsJob *job = (FunctionsJob *)base;
    job->profile = weft_profile_create(base->scope, job->kind);
    if (job->mode != CALLS) {
        job->tree = weft_call_tree_create(
            job->profile, job->mode == TOP_DOWN ? WEFT_TREE_TOP_DOWN : WEFT_TREE_BOTTOM_UP);
        return;
    }
    job->lists[ALL] = weft_flat_functions(job->profile);
    if (job->function == WEFT_NONE)
        job->function =
            job->lists[ALL]->len > 0 ? g_array_index(job->lists[ALL], WeftFlatRow, 0).id : 0;
    g_array_sort(job->lists[ALL], compare_totals);
    job->lists[CALLERS] = weft_flat_callers(job->profile, job->function);
    job->lists[CALLEES] = weft_flat_callees(job->profile, job->function);
}

static void clear(WeftJob *base)
{
    FunctionsJob *job = (FunctionsJob *)base;
    g_clear_pointer(&job->profile, weft_profile_destroy);
    g_clear_pointer(&job->tree, weft_call_tree_destroy);
    for (ListKind kind = 0; kind < LIST_COUNT; kind++)
        g_clear_pointer(&job->lists[kind], g_array_unref);
}

static const FunctionsJob *job_of(const Functions *self)
{
    return weft_panel_job(&self->base);
}

static void fill_function(const WeftProfile *profile, const WeftFlatRow *row, uint32_t column,
                          WeftCell *cell)
{
    cell->value = column == SELF ? row->self.time : row->total.time;
    if (column == NAME)
        cell->text = g_strdup(weft_profile_function_name(profile->stacks, row->id));
    else if (column == MODULE)
        cell->text = g_strdup(weft_profile_module_name(profile->stacks, row->id));
    else if (column == BAR)
        weft_segments_add_weight(&cell->segments, &row->total, profile->total.time);
    else if (column == PERCENT)
        cell->text = g_strdup(weft_format_percent(row->total.time, profile->total.time).text);
    else
        weft_cell_set_weight(cell, profile, column == SELF ? &row->self : &row->total);
}

static void fill_node(void *owner, uint32_t index, uint32_t column, WeftCell *cell)
{
    const FunctionsJob *job = job_of(owner);
    const WeftCallNode *node = &job->tree->nodes[index];
    WeftFlatRow row = {node->function, node->self, node->total};
    if (job->mode == BOTTOM_UP)
        row.self = node->depth == 1 ? node->total : (WeftWeight){0};
    fill_function(job->profile, &row, column, cell);
}

static WeftSlice children_of(void *owner, uint32_t index)
{
    const WeftCallNode *node = &job_of(owner)->tree->nodes[index];
    return (WeftSlice){node->first_child, node->first_child + node->child_count};
}

static void highlight(const Functions *self, uint32_t function)
{
    weft_session_set_highlight(self->base.session,
                               (WeftHighlight){WEFT_HIGHLIGHT_FUNCTION, function});
}

static void select_node(void *owner, uint32_t index)
{
    highlight(owner, job_of(owner)->tree->nodes[index].function);
}

static const WeftFlatRow *row_of(const List *list, uint32_t index)
{
    return &g_array_index(job_of(list->functions)->lists[list->kind], WeftFlatRow, index);
}

static void fill_row(void *owner, uint32_t index, uint32_t column, WeftCell *cell)
{
    const List *list = owner;
    fill_function(job_of(list->functions)->profile, row_of(list, index), column, cell);
}

static void choose_row(void *owner, uint32_t index)
{
    const List *list = owner;
    highlight(list->functions, row_of(list, index)->id);
}

static void open_hot_path(Functions *self, const WeftCallTree *tree)
{
    for (const WeftCallNode *node = tree->nodes;
         node->child_count > 0 && node->depth < DEEPEST_HOT_PATH;) {
        const WeftCallNode *hottest = &tree->nodes[node->first_child];
        if ((double)hottest->total.time < HOT_PATH_SHARE * (double)node->total.time)
            break;
        weft_table_open(self->tree, node->first_child);
        node = hottest;
    }
}

static void show(void *owner, WeftJob *base)
{
    Functions *self = owner;
    const FunctionsJob *job = (FunctionsJob *)base;
    weft_table_show(self->tree, job->tree ? children_of(self, 0) : (WeftSlice){0});
    for (ListKind kind = 0; kind < LIST_COUNT; kind++)
        weft_table_show(self->lists[kind].table,
                        (WeftSlice){0, job->tree ? 0 : job->lists[kind]->len});
    if (job->mode == TOP_DOWN)
        open_hot_path(self, job->tree);
    for (uint32_t i = 0; !job->tree && i < job->lists[ALL]->len; i++) {
        if (row_of(&self->lists[ALL], i)->id == job->function)
            weft_table_go_to(self->lists[ALL].table, i);
    }
    gtk_stack_set_visible_child(self->stack, job->tree ? GTK_WIDGET(self->tree) : self->list_row);
    weft_panel_set_message(&self->base,
                           weft_panel_explain_profile(base->scope->trace, job->profile));
}

static void offer_what_if(const Functions *self)
{
    const WeftSessionState *state = self->base.state;
    const bool has_function = state->function != WEFT_NONE;
    g_autofree char *tooltip =
        has_function ? g_strdup_printf("Replay the Run With a Faster %s",
                                       state->trace->stacks.functions[state->function].name)
                     : g_strdup("Choose a Function First");
    g_object_set(self->what_if, "sensitive", has_function, "tooltip-text", tooltip, NULL);
}

static void on_what_if(const Functions *self)
{
    weft_what_if_try_function(self->base.session, self->base.state->function);
}

static void follow(void *owner, WeftSessionChange changes)
{
    const Functions *self = owner;
    if (changes & WEFT_CHANGE_FUNCTION)
        offer_what_if(self);
    if (changes & WEFT_CHANGE_FUNCTION && self->mode == CALLS)
        weft_panel_refresh(self->base.panel);
}

static void choose_mode(void *owner, uint32_t mode)
{
    Functions *self = owner;
    self->mode = mode;
    weft_panel_refresh(self->base.panel);
}

static void add_tools(Functions *self)
{
    self->what_if = gtk_button_new_with_label("What If Faster");
    g_signal_connect_swapped(self->what_if, "clicked", G_CALLBACK(on_what_if), self);
    offer_what_if(self);
    gtk_box_append(GTK_BOX(self->base.tools), self->what_if);
    gtk_box_append(
        GTK_BOX(self->base.tools),
        weft_build_choice((const char *const[]){"Bottom-Up", "Top-Down", "Callers", NULL},
                          choose_mode, self));
    weft_panel_add_profile_choice(&self->base);
}

static GtkWidget *build(void *owner)
{
    static const WeftTableKind tree = {
        .name = "Call tree",
        .columns = tree_columns,
        .is_sortable = true,
        .fill = fill_node,
        .select = select_node,
        .children = children_of,
    };
    static const WeftTableKind lists[LIST_COUNT] = {
        {
            .name = "Functions",
            .columns = list_columns[ALL],
            .is_sortable = true,
            .fill = fill_row,
            .select = choose_row,
        },
        {
            .name = "Callers",
            .columns = list_columns[CALLERS],
            .is_sortable = true,
            .fill = fill_row,
            .activate = choose_row,
        },
        {
            .name = "Callees",
            .columns = list_columns[CALLEES],
            .is_sortable = true,
            .fill = fill_row,
            .activate = choose_row,
        },
    };
    Functions *self = owner;
    add_tools(self);
    self->tree = weft_table_new(&tree, self);
    self->list_row = weft_build_row(0, NULL);
    for (ListKind kind = 0; kind < LIST_COUNT; kind++) {
        List *list = &self->lists[kind];
        *list = (List){self, kind, weft_table_new(&lists[kind], list)};
        if (kind > 0)
            gtk_box_append(GTK_BOX(self->list_row), gtk_separator_new(GTK_ORIENTATION_VERTICAL));
        gtk_box_append(GTK_BOX(self->list_row), GTK_WIDGET(list->table));
    }
    self->stack = GTK_STACK(gtk_stack_new());
    gtk_stack_add_child(self->stack, GTK_WIDGET(self->tree));
    gtk_stack_add_child(self->stack, self->list_row);
    return GTK_WIDGET(self->stack);
}

const WeftPanelKind weft_functions_panel = {
    .size = sizeof(Functions),
    .follows = WEFT_CHANGE_SCOPE | WEFT_CHANGE_PROFILE,
    .job = {sizeof(FunctionsJob), run, show, clear},
    .build = build,
    .prepare = prepare,
    .follow = follow,
};
