/* Every binary that has been mapped, one for each build id. */
#pragma once

#include "symbols/binary.h"
#include "symbols/mapping.h"

typedef struct {
    WeftFinder *finder;
    bool is_live;
    GHashTable *binaries; /* by build id, or with none by whatever else tells files apart */
    GPtrArray *holding;   /* those that hold their file open, oldest first */
} WeftCatalog;

void weft_catalog_init(WeftCatalog *catalog, const WeftFileSources *sources);
void weft_catalog_deinit(WeftCatalog *catalog);

/* The binary behind an executable mapping; NULL if that holds generated code. */
WeftBinary *weft_catalog_add_mapping(WeftCatalog *catalog, int32_t pid, const WeftMapping *mapping);
WeftBinary *weft_catalog_add(WeftCatalog *catalog, const WeftFileRequest *request,
                             const char *build_id);
