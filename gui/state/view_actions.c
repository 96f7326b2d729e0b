#include "gui/state/view_actions.h"

#include "analysis/query/zones/portrait.h"
#include "gui/state/navigation.h"
#include "gui/state/what_if.h"

#include <math.h>

#define KEY_ZOOM_FACTOR 1.5
#define KEY_PAN_FRACTION 0.15

static bool has_waker(WeftSession *session, int argument G_GNUC_UNUSED)
{
    const WeftSessionState *state = weft_session_state(session);
    const WeftWait *wait = weft_span_wait(state->trace, state->span);
    return wait && wait->waker_kind == WEFT_WAKER_THREAD && wait->waker != WEFT_NONE;
}

static void go_to_waker(WeftSession *session, int argument G_GNUC_UNUSED)
{
    const WeftSessionState *state = weft_session_state(session);
    const WeftWait *wait = weft_span_wait(state->trace, state->span);
    const WeftSpan blocked = {state->span.thread, wait->interval};
    weft_navigate_to_instant(session, wait->waker, weft_span_range(state->trace, blocked).to - 1);
}

static bool has_span(WeftSession *session, int argument G_GNUC_UNUSED)
{
    return weft_session_state(session)->span.thread != WEFT_NONE;
}

static void zoom(WeftSession *session, int direction)
{
    weft_navigate_zoom(session, pow(KEY_ZOOM_FACTOR, direction),
                       weft_navigate_focus(weft_session_state(session)));
}

static void pan(WeftSession *session, int direction)
{
    weft_navigate_pan(session, direction * KEY_PAN_FRACTION);
}

static void zoom_to_all(WeftSession *session, int argument G_GNUC_UNUSED)
{
    weft_navigate_to_range(session, weft_session_state(session)->extent);
}

static bool has_range(WeftSession *session, int argument)
{
    return has_span(session, argument) ||
           weft_range_length(weft_session_state(session)->selection) > 0;
}

static void zoom_to_selection(WeftSession *session, int argument G_GNUC_UNUSED)
{
    const WeftSessionState *state = weft_session_state(session);
    weft_navigate_to_range(session, state->span.thread != WEFT_NONE
                                        ? weft_span_range(state->trace, state->span)
                                        : state->selection);
}

static void place_marker(WeftSession *session, int marker)
{
    weft_session_set_marker(session, (uint32_t)marker,
                            weft_navigate_focus(weft_session_state(session)));
}

static bool has_both_markers(const WeftSessionState *state)
{
    return state->markers[0] != WEFT_NO_TIME && state->markers[1] != WEFT_NO_TIME;
}

/* Selects between the markers, or else the span, or else what is in view. */
static void select_range(WeftSession *session, int argument G_GNUC_UNUSED)
{
    const WeftSessionState *state = weft_session_state(session);
    const int64_t *markers = state->markers;
    WeftRange range = state->view;
    if (has_both_markers(state))
        range = (WeftRange){MIN(markers[0], markers[1]), MAX(markers[0], markers[1])};
    else if (state->span.thread != WEFT_NONE)
        range = weft_span_range(state->trace, state->span);
    weft_session_set_span(session, WEFT_NO_SPAN);
    weft_session_set_selection(session, range);
}

/* The zone at the time in focus in the selected span's thread, or else the one around the selection
 * of one thread. */
static void select_zone(WeftSession *session, int argument G_GNUC_UNUSED)
{
    const WeftSessionState *state = weft_session_state(session);
    g_autoptr(WeftScope) scope = weft_session_create_scope(session);
    const int64_t time = weft_navigate_focus(state);
    const WeftZone *zone = NULL;
    if (state->span.thread != WEFT_NONE)
        zone = weft_zone_around(state->trace, state->span.thread, (WeftRange){time, time});
    else if (scope->thread_count == 1)
        zone = weft_zone_around(state->trace, scope->threads[0], scope->range);
    if (zone)
        weft_navigate_to_zone(session, zone);
}

static void clear(WeftSession *session, int argument G_GNUC_UNUSED)
{
    weft_session_set_highlight(session, (WeftHighlight){0});
    weft_session_set_span(session, WEFT_NO_SPAN);
    weft_session_set_selection(session, (WeftRange){0});
    weft_session_set_threads(session, NULL, 0);
    for (uint32_t marker = 0; marker < WEFT_MARKER_COUNT; marker++)
        weft_session_set_marker(session, marker, WEFT_NO_TIME);
}

static bool can_navigate(WeftSession *session, int direction)
{
    return weft_session_can_navigate(session, (WeftHistoryDirection)direction);
}

static void navigate(WeftSession *session, int direction)
{
    weft_session_navigate(session, (WeftHistoryDirection)direction);
}

static void toggle_overlay(WeftSession *session, int overlay)
{
    weft_session_set_overlays(session, weft_session_state(session)->overlays ^ (unsigned)overlay);
}

static bool has_lock(WeftSession *session, int argument G_GNUC_UNUSED)
{
    return weft_session_lock(weft_session_state(session)) != WEFT_NONE;
}

static void show_lock(WeftSession *session, int argument G_GNUC_UNUSED)
{
    weft_session_show_lock(session, weft_session_lock(weft_session_state(session)));
}

static void what_if(WeftSession *session, int is_wanted)
{
    if (is_wanted)
        weft_what_if_try_subject(session);
    else
        weft_what_if_dismiss(session);
}

typedef struct {
    const char *name;
    void (*run)(WeftSession *session, int argument);
    int argument;
    bool (*is_possible)(WeftSession *session, int argument); /* NULL for always */
} Command;

static const Command commands[] = {
    {"zoom-in", zoom, 1, NULL},
    {"zoom-out", zoom, -1, NULL},
    {"zoom-to-all", zoom_to_all, 0, NULL},
    {"zoom-to-selection", zoom_to_selection, 0, has_range},
    {"pan-earlier", pan, -1, NULL},
    {"pan-later", pan, 1, NULL},
    {"previous-span", weft_navigate_step, -1, has_span},
    {"next-span", weft_navigate_step, 1, has_span},
    {"waker", go_to_waker, 0, has_waker},
    {"lock-lane", show_lock, 0, has_lock},
    {"what-if", what_if, true, NULL},
    {"dismiss-what-if", what_if, false, NULL},
    {"marker-a", place_marker, 0, NULL},
    {"marker-b", place_marker, 1, NULL},
    {"select", select_range, 0, NULL},
    {"zone", select_zone, 0, NULL},
    {"clear", clear, 0, NULL},
    {"back", navigate, WEFT_HISTORY_BACK, can_navigate},
    {"forward", navigate, WEFT_HISTORY_FORWARD, can_navigate},
    {"hotspots", toggle_overlay, WEFT_OVERLAY_HOTSPOTS, NULL},
    {"wakeups", toggle_overlay, WEFT_OVERLAY_WAKEUPS, NULL},
    {"critical-path", toggle_overlay, WEFT_OVERLAY_CRITICAL_PATH, NULL},
};

static void on_activate(GAction *action, GVariant *parameter G_GNUC_UNUSED, WeftSession *session)
{
    const Command *command = g_object_get_data(G_OBJECT(action), "command");
    command->run(session, command->argument);
}

static void update_action(GSimpleAction *action, WeftSessionChange changes G_GNUC_UNUSED,
                          WeftSession *session)
{
    const Command *command = g_object_get_data(G_OBJECT(action), "command");
    if (command->is_possible)
        g_simple_action_set_enabled(action, command->is_possible(session, command->argument));
    if (command->run == toggle_overlay) {
        const bool is_on = weft_session_state(session)->overlays & (unsigned)command->argument;
        g_simple_action_set_state(action, g_variant_new_boolean(is_on));
    }
}

GSimpleActionGroup *weft_view_actions_new(WeftSession *session)
{
    GSimpleActionGroup *group = g_simple_action_group_new();
    for (const Command *command = commands; command < commands + G_N_ELEMENTS(commands);
         command++) {
        g_autoptr(GSimpleAction) action =
            command->run == toggle_overlay
                ? g_simple_action_new_stateful(command->name, NULL, g_variant_new_boolean(false))
                : g_simple_action_new(command->name, NULL);
        g_object_set_data(G_OBJECT(action), "command", (void *)command);
        g_signal_connect_object(action, "activate", G_CALLBACK(on_activate), session, 0);
        weft_session_follow(session, G_CALLBACK(update_action), action);
        update_action(action, 0, session);
        g_action_map_add_action(G_ACTION_MAP(group), G_ACTION(action));
    }
    return group;
}
