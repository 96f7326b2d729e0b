/* The raw-event index of a file of ring-buffer pages. */
#pragma once

#include "analysis/import/events/sparse_index.h"
#include "analysis/import/pages/page_set.h"

/* Takes `set`. A place is a WeftStreamPlace for each of its streams. */
WeftSparseIndex *weft_page_index_create(WeftPageSet *set, GBytes *input);
