/* Turns the module, frame and stack ids of a .weft file into the trace's indexes. An id whose
 * definition was lost becomes "not known", and a stack whose callers were lost is cut. */
#pragma once

#include "analysis/model/stacks.h"
#include "symbols/elf/search_paths.h"

typedef struct WeftFileIds WeftFileIds;

/* If it `renames`, frames that have no symbols are looked up in those sources. */
WeftFileIds *weft_file_ids_create(WeftStacks *stacks, WeftFileSources sources, bool renames);
void weft_file_ids_destroy(WeftFileIds *ids);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftFileIds, weft_file_ids_destroy)

/* Takes in a module, frame or stack record. Returns false for any other. */
bool weft_file_ids_define(WeftFileIds *ids, const WeftRecord *record);

/* Replaces the ids that a record uses. */
void weft_file_ids_translate(const WeftFileIds *ids, WeftRecord *record);

/* Takes the records at the end of the file, before any is defined, for the late frames there. */
void weft_file_ids_look_ahead(WeftFileIds *ids, const WeftRecord *record);
