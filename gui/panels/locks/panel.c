/* The locks that threads waited on in the selection, and who held the chosen one. */
#include "analysis/query/locks.h"
#include "gui/panels/locks/holders.h"
#include "gui/panels/panels.h"
#include "gui/panels/table/table.h"
#include "gui/state/navigation.h"
#include "gui/widgets/build.h"
#include "gui/widgets/labels.h"

enum {
    NAME,
    KIND,
    TOTAL,
    WAITS,
    MEDIAN,
    WORST,
    WAITERS
};

static const WeftColumn columns[] = {
    {"Lock", WEFT_COLUMN_TEXT, 0},      {"Kind", WEFT_COLUMN_TEXT, 84},
    {"Waited", WEFT_COLUMN_NUMBER, 72}, {"Waits", WEFT_COLUMN_NUMBER, 68},
    {"Median", WEFT_COLUMN_NUMBER, 72}, {"Worst", WEFT_COLUMN_NUMBER, 72},
    {"Queue", WEFT_COLUMN_NUMBER, 60},  {0},
};

typedef struct {
    WeftJob job;
    WeftLockChoice choice;
    GArray *locks;
} LocksJob;

typedef struct {
    WeftPanelBase base;
    WeftTable *table;
    WeftSheet sheet;
    GtkWidget *split;
    GtkWidget *shows_all;
} Locks;

static void prepare(void *owner, WeftJob *job)
{
    const bool shows_all =
        gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(((Locks *)owner)->shows_all));
    ((LocksJob *)job)->choice = shows_all ? WEFT_LOCKS_ALL : WEFT_LOCKS_HELD;
}

static void run(WeftJob *base)
{
    LocksJob *job = (LocksJob *)base;
    job->locks = weft_scope_locks(base->scope, job->choice);
}

static void clear(WeftJob *job)
{
    g_clear_pointer(&((LocksJob *)job)->locks, g_array_unref);
}

static const WeftLockUse *use_at(const Locks *self, uint32_t row)
{
    return &g_array_index(((LocksJob *)weft_panel_job(&self->base))->locks, WeftLockUse, row);
}

static void fill(void *owner, uint32_t row, uint32_t column, WeftCell *cell)
{
    const Locks *self = owner;
    const WeftLockUse *use = use_at(self, row);
    const int64_t times[] = {
        [TOTAL] = use->waits.total, [MEDIAN] = use->waits.median, [WORST] = use->waits.worst};
    if (column == NAME)
        cell->text = g_strdup(use->title);
    else if (column == KIND)
        cell->text = g_strdup(weft_reason_label(self->base.state->trace->locks[use->lock].kind));
    else if (column == WAITS || column == WAITERS)
        weft_cell_set_count(cell, column == WAITS ? use->waits.count : use->most_waiters);
    else
        weft_cell_set_duration(cell, times[column]);
}

/* The timeline colours only the first part as a lock, so the total needs explaining. */
static void describe_split(const Locks *self, const WeftLockUse *use)
{
    g_autofree char *text = g_strdup_printf(
        "Of the %s waited, threads were blocked for %s, and then waited %s for a CPU.",
        weft_format_duration(use->waits.total).text, weft_format_duration(use->blocked_time).text,
        weft_format_duration(use->waits.total - use->blocked_time).text);
    gtk_label_set_text(GTK_LABEL(self->split), text);
    gtk_widget_set_visible(self->split, use->waits.total > use->blocked_time);
}

static void describe_holders(const WeftSheet *sheet, const WeftLockUse *use)
{
    if (!use->is_held) {
        weft_sheet_thread_shares(sheet, "Signalled by", use->holder_threads, use->waits.total);
        return;
    }
    g_autoptr(GArray) holders = g_array_new(false, false, sizeof(WeftHolder));
    for (guint i = 0; i < use->holder_threads->len; i++) {
        const WeftShare *share = &g_array_index(use->holder_threads, WeftShare, i);
        const WeftHolder holder = {.thread = share->index, .time = share->time};
        g_array_append_val(holders, holder);
    }
    weft_sheet_holders(sheet, holders, use->blocked_time);
}

static void describe(const Locks *self, const WeftLockUse *use)
{
    const WeftSheet *sheet = &self->sheet;
    describe_split(self, use);
    int64_t work = 0;
    for (guint i = 0; i < use->holder_work->len; i++)
        work += g_array_index(use->holder_work, WeftShare, i).time;
    g_autoptr(GArray) functions = weft_shares_by_culprit(&sheet->trace->stacks, use->holder_work);
    weft_build_empty(sheet->box);
    if (weft_lock_tracks_find(self->base.state->document->locks, use->lock))
        weft_sheet_add(sheet, weft_lock_buttons_new(sheet->session, use->lock));
    weft_sheet_stack_shares(sheet, use->is_held ? "Held in" : "Signalled from", use->holder_stacks,
                            use->waits.total);
    describe_holders(sheet, use);
    /* What the holders did for a twentieth of the time or less would only mislead. */
    const int64_t held = weft_shares_total(&use->holder_states);
    if (use->holder_states.state[WEFT_STATE_RUNNING] > held / 20)
        weft_sheet_stack_shares(sheet, "While others waited, the holder ran", functions, work);
    if (weft_shares_blocked(&use->holder_states) > held / 20)
        weft_sheet_stack_shares(sheet, "The holder itself waited in", use->holder_waits, held);
    weft_sheet_stack_shares(sheet, "Waited for in", use->waiter_stacks, use->waits.total);
    weft_sheet_thread_shares(sheet, "Waited for by", use->waiter_threads, use->waits.total);
    if (use->is_estimated)
        weft_sheet_note(sheet, "The split among stacks rests on a sample of the waits.");
    weft_sheet_note(sheet, "Double-click a lock to go to its worst wait.");
}

static void select_row(void *owner, uint32_t row)
{
    const Locks *self = owner;
    describe(self, use_at(self, row));
    weft_session_show_lock(self->base.session, use_at(self, row)->lock);
}

static void activate_row(void *owner, uint32_t row)
{
    const Locks *self = owner;
    weft_navigate_to_thread(self->base.session, use_at(self, row)->worst_thread,
                            use_at(self, row)->worst.from);
}

/* Describes the highlighted lock, or else the costliest. */
static void choose_row(Locks *self)
{
    const WeftHighlight highlight = self->base.state->highlight;
    const LocksJob *job = weft_panel_job(&self->base);
    uint32_t chosen = WEFT_NONE;
    for (uint32_t row = 0; highlight.kind == WEFT_HIGHLIGHT_LOCK && row < job->locks->len; row++)
        chosen = use_at(self, row)->lock == highlight.index ? row : chosen;
    weft_table_go_to(self->table, chosen);
    if (job->locks->len > 0)
        describe(self, use_at(self, chosen != WEFT_NONE ? chosen : 0));
}

static void show(void *owner, WeftJob *base)
{
    Locks *self = owner;
    const guint count = ((LocksJob *)base)->locks->len;
    weft_table_show(self->table, (WeftSlice){0, count});
    choose_row(self);
    if (count == 0)
        weft_panel_set_message(
            &self->base, base->scope->trace->contents & (WEFT_HAS_FUTEXES | WEFT_HAS_WAIT_STACKS)
                             ? "No thread waited for a lock here."
                             : "This trace does not tell which locks threads waited for.\nA "
                               "recording by “weft record” does.");
}

static void follow(void *owner, WeftSessionChange changes)
{
    Locks *self = owner;
    if (changes & WEFT_CHANGE_HIGHLIGHT && weft_panel_job(&self->base) &&
        self->base.state->highlight.kind == WEFT_HIGHLIGHT_LOCK)
        choose_row(self);
}

static GtkWidget *build(void *owner)
{
    static const WeftTableKind kind = {
        .name = "Locks",
        .columns = columns,
        .is_sortable = true,
        .fill = fill,
        .select = select_row,
        .activate = activate_row,
    };
    Locks *self = owner;
    self->shows_all = gtk_toggle_button_new_with_label("Also Conditions and Barriers");
    g_signal_connect_object(self->shows_all, "toggled", G_CALLBACK(weft_panel_refresh),
                            self->base.panel, G_CONNECT_SWAPPED);
    gtk_box_append(GTK_BOX(self->base.tools), self->shows_all);
    self->table = weft_table_new(&kind, self);
    self->split = weft_build_label(NULL, "dim-label small tools");
    return weft_build_split(
        weft_build_column(0, weft_build_expand(GTK_WIDGET(self->table)), self->split, NULL),
        weft_sheet_init(&self->sheet, self->base.session), 330);
}

const WeftPanelKind weft_locks_panel = {
    .size = sizeof(Locks),
    .follows = WEFT_CHANGE_SCOPE,
    .job = {sizeof(LocksJob), run, show, clear},
    .build = build,
    .prepare = prepare,
    .follow = follow,
};
