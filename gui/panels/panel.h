/* A widget that follows a session. While it can be seen, each change that it cares about starts a
 * job off the main thread, and the job's result is shown. */
#pragma once

#include "gui/state/session.h"
#include "gui/state/worker.h"

#include <adwaita.h>

#define WEFT_TYPE_PANEL (weft_panel_get_type())
G_DECLARE_FINAL_TYPE(WeftPanel, weft_panel, WEFT, PANEL, AdwBin)

/* A panel's own struct starts with this. Every callback gets that struct as its owner. */
typedef struct {
    WeftPanel *panel;
    WeftSession *session;
    const WeftSessionState *state;
    GtkWidget *tools; /* a box for its controls, which stand beside the tabs */
    GtkWidget *field; /* the text field that its key leads to, if `build` sets one */
} WeftPanelBase;

/* Whose time a panel that follows the selection shows while no thread is selected. A line over it
 * says so. */
typedef enum {
    WEFT_COVERS_SCOPE, /* that of its job's scope */
    WEFT_COVERS_MACHINE,
    WEFT_COVERS_UNSAID, /* it says so itself */
} WeftCoverage;

typedef struct {
    size_t size;
    WeftSessionChange follows;
    WeftCoverage coverage;
    WeftJobKind job;
    GtkWidget *(*build)(void *owner);
    /* These may be NULL. */
    void (*prepare)(void *owner, WeftJob *job);
    void (*follow)(void *owner, WeftSessionChange changes); /* hears of every change */
    void (*clear)(void *owner);
} WeftPanelKind;

WeftPanel *weft_panel_new(const WeftPanelKind *kind, WeftSession *session);

void *weft_panel_owner(WeftPanel *panel);

/* The job being shown, or NULL. */
void *weft_panel_job(const WeftPanelBase *base);

/* Gives the keyboard to a panel's text field. Without one, or in any other widget, it goes to the
 * first thing inside that takes it, once that is there. */
void weft_panel_focus(GtkWidget *page);

/* Starts a new job, as after a change. */
void weft_panel_refresh(WeftPanel *panel);
/* Whether it has a job that it has not shown yet. */
bool weft_panel_is_working(WeftPanel *panel);

/* Shows a message in place of the contents, or with NULL the contents again. */
void weft_panel_set_message(const WeftPanelBase *base, const char *message);

/* Adds the choice of CPU, waiting or wall-clock time to the tools. */
void weft_panel_add_profile_choice(const WeftPanelBase *base);

/* Why a profile is empty, or NULL if it is not. */
const char *weft_panel_explain_profile(const WeftTrace *trace, const WeftProfile *profile);

/* Asks the view around the widget to bring the panel with this name to the front. */
void weft_panel_request(GtkWidget *widget, const char *name);
