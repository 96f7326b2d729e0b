/* Hands GErrors over to callers, who know nothing of GLib. */
#pragma once

#include "include/weft-analysis.h"

#include <glib.h>

/* Copies `cause` into `*error`, unless `error` is NULL. */
void weft_public_set_error(LibweftError **error, const GError *cause);
