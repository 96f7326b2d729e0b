/* What keys, buttons and menus can do to a session. */
#pragma once

#include "gui/state/session.h"

/* To be inserted into a widget under the prefix "view". The actions follow the session, and do not
 * keep it alive. */
GSimpleActionGroup *weft_view_actions_new(WeftSession *session);
