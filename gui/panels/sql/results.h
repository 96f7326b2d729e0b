/* The table of a query's rows. Selecting one that has a time shows it in the timeline. */
#pragma once

#include "analysis/sql/result.h"
#include "gui/state/session.h"

#include <gtk/gtk.h>

/* A table with more takes seconds to build. */
#define WEFT_MOST_RESULT_COLUMNS 64U

GtkWidget *weft_sql_results_new(WeftSqlResult *result, WeftSession *session);
