/* Who held a lock, with their shares, for the details and the Locks panel. */
#pragma once

#include "analysis/query/wait_holders.h"
#include "gui/panels/sheet.h"

/* WeftHolder rows for a wait; or NULL if its lock is not one that is held. */
GArray *weft_holders_of_span(const WeftDocument *document, WeftSpan span);

/* The heading "Held by", WeftHolder rows with their parts of `whole`, and the rest as unknown. */
void weft_sheet_holders(const WeftSheet *sheet, const GArray *holders, int64_t whole);

/* A row of buttons that show the lock's lane, and replay the run without it. */
GtkWidget *weft_lock_buttons_new(WeftSession *session, uint32_t lock);
