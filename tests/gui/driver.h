/* Runs the real window on an X server of its own, and works it with real pointer and key events.
 * Every call returns once the window has taken in what it sent, and has drawn the outcome. */
#pragma once

#include "gui/app/window.h"
#include "tests/support/run.h"

typedef struct {
    GSubprocess *server;
    TestFolder *folder;
    WeftApplication *application;
    WeftMainWindow *window;
} Gui;

typedef struct {
    int x;
    int y;
} GuiPoint;

/* A process can do this only once, so each test runs in a process of its own. */
void gui_add_test(const char *path, void (*test)(Gui *gui));
void gui_run_test(void (*test)(Gui *gui));
/* Runs the steps up to the NULL in one window. Each must leave a trace open, which is closed
 * and must be freed before the next. */
typedef void (*GuiStep)(Gui *gui);
void gui_run_steps(Gui *gui, const GuiStep *steps);
void gui_start(Gui *gui, int width, int height);
void gui_stop(Gui *gui);

/* Shows traces that are already built: one, or two to compare. Takes them. */
void gui_show(Gui *gui, WeftTrace *trace, WeftTrace *other);
void gui_show_runs(Gui *gui, WeftRuns *runs);
const WeftSessionState *gui_state(const Gui *gui);

/* Runs the window until the condition holds. After a long time, it fails with the text shown. */
#define gui_wait_until(condition)                                                                  \
    do {                                                                                           \
        const gint64 gui_since = g_get_monotonic_time();                                           \
        while (!(condition))                                                                       \
            gui_step(gui_since, G_STRLOC ": " #condition);                                         \
    } while (false)
void gui_step(gint64 since, const char *awaited);

/* The text of all labels and cells on the screen, each on a line of its own. */
char *gui_text(void);
bool gui_shows(const char *text);
bool gui_has_working_panel(void);
void gui_settle(void);

/* The `index`-th widget on the screen with this type name, or NULL. */
GtkWidget *gui_find(const char *type, unsigned index);

/* Arguments of xdotool, such as "key w". */
void gui_do(const char *format, ...) G_GNUC_PRINTF(1, 2);
void gui_click(GuiPoint point);
void gui_click_widget(GtkWidget *widget);
void gui_drag(GuiPoint from, GuiPoint to);
/* Rests the pointer there until a tooltip shows `awaited`. */
void gui_hover(GuiPoint point, const char *awaited);
/* Waits for a line of gui_text() that starts with `text`, and clicks on it. */
void gui_click_text(const char *text);
/* Gives the keyboard to the newest window, as a window manager would. */
void gui_focus_window(void);

/* Where the first timeline on the screen shows a thread at a time. */
GuiPoint gui_point(uint32_t thread, int64_t time);

/* Where a point of a widget is on the screen, and where gui_click_text() would click. */
GuiPoint gui_point_in(GtkWidget *widget, double x, double y);
GuiPoint gui_point_of_text(const char *text);

/* The colour on the screen, as 0xRRGGBB. */
uint32_t gui_color_at(Gui *gui, GuiPoint point);
