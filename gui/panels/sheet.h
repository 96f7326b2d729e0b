/* Writes a column of headings, properties, functions and stacks, of which the names can be clicked.
 */
#pragma once

#include "analysis/query/system/delay.h"
#include "analysis/query/tally.h"
#include "gui/panels/charts/bar.h"
#include "gui/state/session.h"

typedef struct {
    GtkWidget *box;
    WeftSession *session;
    const WeftTrace *trace;
} WeftSheet;

/* Returns the widget to show, which scrolls. */
GtkWidget *weft_sheet_init(WeftSheet *sheet, WeftSession *session);

/* Returns the widget. */
GtkWidget *weft_sheet_add(const WeftSheet *sheet, GtkWidget *widget);

/* Returns its row, to which a button may be added. */
GtkWidget *weft_sheet_heading(const WeftSheet *sheet, const char *text);
/* A paragraph, and a dim one. Each `file:line` in them is a link. */
void weft_sheet_text(const WeftSheet *sheet, const char *text);
void weft_sheet_note(const WeftSheet *sheet, const char *text);
/* Returns its row. */
GtkWidget *weft_sheet_property(const WeftSheet *sheet, const char *name, const char *value);

/* A line that highlights its subject in the timeline. Returns it. */
GtkWidget *weft_sheet_link(const WeftSheet *sheet, const char *name, const char *value,
                           WeftHighlight subject);

/* A heading, then the first of some WeftShare rows with their part of `whole`. Nothing with none.
 */
void weft_sheet_stack_shares(const WeftSheet *sheet, const char *heading, const GArray *shares,
                             int64_t whole);
void weft_sheet_thread_shares(const WeftSheet *sheet, const char *heading, const GArray *shares,
                              int64_t whole);

/* A heading, then WeftDelayPart rows, the last of which holds the rest of `whole`. */
void weft_sheet_delay(const WeftSheet *sheet, const GArray *parts, int64_t whole);

/* A heading with a button to copy the stack, then its frames, leaf first. Nothing with none. */
void weft_sheet_stack(const WeftSheet *sheet, const char *heading, uint32_t stack);

/* A button that copies `text`. */
GtkWidget *weft_sheet_copy_button(const char *name, const char *text);
