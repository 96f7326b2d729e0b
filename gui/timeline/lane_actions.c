/* What the keyboard and the menus do to the lanes. */
#include "gui/state/navigation.h"
#include "gui/state/what_if.h"
#include "gui/timeline/canvas.h"
#include "gui/timeline/lanes/lock_lane.h"
#include "gui/widgets/actions.h"

static const WeftLane *current_lane(WeftCanvas *canvas)
{
    return weft_lanes_row(&canvas->lanes, canvas->current_row);
}

static uint32_t current_thread(WeftCanvas *canvas)
{
    const WeftLane *lane = current_lane(canvas);
    return lane && lane->kind == WEFT_LANE_THREAD ? lane->index : WEFT_NONE;
}

static uint32_t current_lock(WeftCanvas *canvas)
{
    const WeftLane *lane = current_lane(canvas);
    return lane && lane->kind == WEFT_LANE_LOCK ? lane->index : WEFT_NONE;
}

static uint32_t current_process(WeftCanvas *canvas)
{
    const WeftLane *lane = current_lane(canvas);
    const WeftThread *threads = canvas->state->trace->threads;
    if (lane && lane->kind == WEFT_LANE_CPU && canvas->state->span.thread != WEFT_NONE)
        return threads[canvas->state->span.thread].process;
    if (lane && lane->kind == WEFT_LANE_THREAD)
        return threads[lane->index].process;
    return lane && lane->kind == WEFT_LANE_PROCESS ? lane->index : WEFT_NONE;
}

static void toggle(WeftCanvas *canvas)
{
    if (!current_lane(canvas))
        return;
    weft_lanes_toggle(&canvas->lanes, current_lane(canvas));
    weft_canvas_arrange(canvas);
}

static void pin_lock(WeftCanvas *canvas, uint32_t lock)
{
    canvas->lanes.locks[lock].is_pinned ^= true;
    weft_lanes_reveal_lock(&canvas->lanes, lock);
    weft_canvas_arrange(canvas);
    weft_canvas_go_to_row(canvas, canvas->lanes.locks[lock].row);
}

static void pin(WeftCanvas *canvas)
{
    const uint32_t thread = current_thread(canvas);
    if (current_lock(canvas) != WEFT_NONE)
        pin_lock(canvas, current_lock(canvas));
    if (thread == WEFT_NONE)
        return;
    canvas->lanes.threads[thread].is_pinned ^= true;
    weft_lanes_reveal(&canvas->lanes, thread);
    weft_canvas_arrange(canvas);
    weft_canvas_go_to_row(canvas, canvas->lanes.threads[thread].row);
}

static void hide(WeftCanvas *canvas)
{
    const WeftLane *lane = current_lane(canvas);
    if (lane && lane->kind == WEFT_LANE_THREAD)
        canvas->lanes.threads[lane->index].is_hidden = true;
    if (lane && lane->kind == WEFT_LANE_LOCK)
        canvas->lanes.locks[lane->index] = (WeftLockLane){0};
    if (lane && lane->kind == WEFT_LANE_PROCESS) {
        const WeftProcess *process = &canvas->state->trace->processes[lane->index];
        for (uint32_t i = 0; i < process->thread_count; i++)
            canvas->lanes.threads[process->threads[i]].is_hidden = true;
    }
    weft_canvas_arrange(canvas);
}

static void show_hidden(WeftCanvas *canvas)
{
    for (uint32_t t = 0; t < canvas->state->trace->thread_count; t++)
        canvas->lanes.threads[t].is_hidden = false;
    weft_canvas_arrange(canvas);
}

static void try_without_lock(WeftCanvas *canvas)
{
    if (current_lock(canvas) != WEFT_NONE)
        weft_what_if_try_lock(canvas->session, current_lock(canvas));
}

static void toggle_lock_highlight(WeftCanvas *canvas, uint32_t lock)
{
    const WeftHighlight now = canvas->state->highlight;
    if (now.kind == WEFT_HIGHLIGHT_LOCK && now.index == lock) {
        weft_session_set_highlight(canvas->session, (WeftHighlight){0});
        return;
    }
    weft_session_show_lock(canvas->session, lock);
    gtk_widget_activate_action(GTK_WIDGET(canvas), "panels.show", "s", "locks");
}

static void select_lane(WeftCanvas *canvas)
{
    if (current_lock(canvas) != WEFT_NONE)
        toggle_lock_highlight(canvas, current_lock(canvas));
    if (current_thread(canvas) == WEFT_NONE)
        return;
    weft_session_set_span(canvas->session, WEFT_NO_SPAN);
    weft_session_toggle_thread(canvas->session, current_thread(canvas));
}

static void make_target(WeftCanvas *canvas)
{
    if (current_process(canvas) != WEFT_NONE)
        weft_session_set_target(canvas->session, current_process(canvas));
}

/* Moves to another lane, and selects what its thread or its lock's holder did at the time in focus.
 */
static void step(WeftCanvas *canvas, int direction)
{
    const int64_t time = weft_navigate_focus(canvas->state);
    weft_canvas_go_to_row(canvas,
                          current_lane(canvas) ? canvas->current_row + (uint32_t)direction : 0);
    const uint32_t thread = current_thread(canvas);
    if (thread != WEFT_NONE)
        weft_session_set_span(canvas->session, weft_span_find(canvas->state->trace, thread, time));
    const WeftLockTrack *lock =
        weft_lock_tracks_find(canvas->state->document->locks, current_lock(canvas));
    if (lock)
        weft_session_set_span(canvas->session, weft_lock_lane_find(canvas->state->trace, lock,
                                                                   (WeftRange){time, time + 1}, 0));
}

static void step_up(WeftCanvas *canvas)
{
    step(canvas, -1);
}

static void step_down(WeftCanvas *canvas)
{
    step(canvas, 1);
}

static void turn_page(WeftCanvas *canvas, int direction)
{
    const double top = gtk_adjustment_get_value(canvas->scroll) + direction * canvas->lanes.room;
    gtk_adjustment_set_value(canvas->scroll, top);
    canvas->current_row = weft_lanes_slice(&canvas->lanes, top, top).first;
}

static void page_up(WeftCanvas *canvas)
{
    turn_page(canvas, -1);
}

static void page_down(WeftCanvas *canvas)
{
    turn_page(canvas, 1);
}

static void open_menu(WeftCanvas *canvas)
{
    const WeftLane *lane = current_lane(canvas);
    weft_canvas_show_menu(canvas, WEFT_GUTTER_WIDTH,
                          lane ? weft_canvas_lanes_origin(canvas) + lane->top + lane->band_height
                               : 0);
}

static void add_item(GMenu *section, bool is_possible, const char *label, const char *action)
{
    if (is_possible)
        g_menu_append(section, label, action);
}

static void add_lock_items(WeftCanvas *canvas, GMenu *menu)
{
    const uint32_t lock = current_lock(canvas);
    if (lock != WEFT_NONE) {
        g_menu_append(menu, "Highlight Its Waits", "lanes.select");
        g_menu_append(menu, "What If Without This Lock", "lanes.without-lock");
        g_menu_append(menu, canvas->lanes.locks[lock].is_pinned ? "Unpin" : "Pin to Top",
                      "lanes.pin");
        g_menu_append(menu, "Hide", "lanes.hide");
    } else if (!canvas->title && weft_session_lock(canvas->state) != WEFT_NONE) {
        g_menu_append(menu, "Show the Lock’s Lane", "view.lock-lane");
    }
}

void weft_canvas_show_menu(WeftCanvas *canvas, double x, double y)
{
    const WeftLane *lane = current_lane(canvas);
    const uint32_t thread = current_thread(canvas);
    const bool is_thread = thread != WEFT_NONE;
    g_autoptr(GMenu) lanes = g_menu_new();
    add_item(lanes, is_thread, is_thread && lane->is_open ? "Hide Flame Chart" : "Show Flame Chart",
             "lanes.toggle");
    add_item(lanes, is_thread,
             is_thread && canvas->lanes.threads[thread].is_pinned ? "Unpin" : "Pin to Top",
             "lanes.pin");
    add_item(lanes, is_thread || (lane && lane->kind == WEFT_LANE_PROCESS), "Hide", "lanes.hide");
    add_item(lanes, current_process(canvas) != WEFT_NONE, "Make This Process the Target",
             "lanes.target");
    add_lock_items(canvas, lanes);

    g_autoptr(GMenu) time = g_menu_new();
    g_menu_append(time, "Jump to Waker", "view.waker");
    g_menu_append(time, "Zoom to Selection", "view.zoom-to-selection");
    g_menu_append(time, "Put Marker A Here", "view.marker-a");
    g_menu_append(time, "Put Marker B Here", "view.marker-b");
    add_item(time, !canvas->title, "Add a Note…", "notes.add");
    g_menu_append(time, "Clear Selection", "view.clear");

    g_autoptr(GMenu) menu = g_menu_new();
    g_menu_append_section(menu, NULL, G_MENU_MODEL(lanes));
    g_menu_append_section(menu, NULL, G_MENU_MODEL(time));
    GtkPopover *popover = GTK_POPOVER(canvas->menu);
    gtk_popover_menu_set_menu_model(GTK_POPOVER_MENU(popover), G_MENU_MODEL(menu));
    gtk_popover_set_has_arrow(popover, false);
    gtk_widget_set_halign(canvas->menu, GTK_ALIGN_START);
    gtk_popover_set_pointing_to(popover, &(GdkRectangle){(int)x, (int)y, 1, 1});
    gtk_popover_popup(popover);
}

static void on_sort(GSimpleAction *action, GVariant *value, WeftCanvas *canvas)
{
    g_simple_action_set_state(action, value);
    canvas->lanes.sort = (WeftLaneSort)g_variant_get_int32(value);
    weft_canvas_arrange(canvas);
}

GSimpleActionGroup *weft_canvas_add_actions(WeftCanvas *canvas)
{
    static const WeftAction actions[] = {
        {"toggle", G_CALLBACK(toggle)},
        {"pin", G_CALLBACK(pin)},
        {"hide", G_CALLBACK(hide)},
        {"show-hidden", G_CALLBACK(show_hidden)},
        {"select", G_CALLBACK(select_lane)},
        {"without-lock", G_CALLBACK(try_without_lock)},
        {"target", G_CALLBACK(make_target)},
        {"up", G_CALLBACK(step_up)},
        {"down", G_CALLBACK(step_down)},
        {"page-up", G_CALLBACK(page_up)},
        {"page-down", G_CALLBACK(page_down)},
        {"menu", G_CALLBACK(open_menu)},
        {0},
    };
    static const WeftKey keys[] = {
        {"Return|KP_Enter", "lanes.toggle"},
        {"<Shift>p", "lanes.pin"},
        {"Delete", "lanes.hide"},
        {"space", "lanes.select"},
        {"t", "lanes.target"},
        {"Up", "lanes.up"},
        {"Down", "lanes.down"},
        {"Page_Up", "lanes.page-up"},
        {"Page_Down", "lanes.page-down"},
        {"Menu|<Shift>F10", "lanes.menu"},
        {"Left", "view.pan-earlier"},
        {"Right", "view.pan-later"},
        {"<Shift>Left", "view.previous-span"},
        {"<Shift>Right", "view.next-span"},
        {"Home", "view.zoom-to-all"},
        {0},
    };
    GSimpleActionGroup *group = g_simple_action_group_new();
    weft_actions_add(G_ACTION_MAP(group), actions, canvas);
    g_autoptr(GSimpleAction) sort = g_simple_action_new_stateful(
        "sort", G_VARIANT_TYPE_INT32, g_variant_new_int32((int)canvas->lanes.sort));
    g_signal_connect_object(sort, "change-state", G_CALLBACK(on_sort), canvas, 0);
    g_action_map_add_action(G_ACTION_MAP(group), G_ACTION(sort));
    weft_actions_bind_keys(GTK_WIDGET(canvas), keys);
    return group;
}
