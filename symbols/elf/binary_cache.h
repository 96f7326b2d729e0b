/* Every binary that has been mapped, one for each build id. */
#pragma once

#include "format/proc/mapping.h"
#include "symbols/elf/binary.h"

typedef struct {
    WeftFileFinder *finder;
    bool is_live;
    GHashTable *binaries; /* by build id, or with none by whatever else tells files apart */
    GPtrArray *holding;   /* those that hold their file open, oldest first */
} WeftBinaryCache;

void weft_binary_cache_init(WeftBinaryCache *cache, const WeftFileSources *sources);
void weft_binary_cache_deinit(WeftBinaryCache *cache);

/* The binary behind an executable mapping; NULL if that holds generated code. */
WeftBinary *weft_binary_cache_add_mapping(WeftBinaryCache *cache, int32_t pid,
                                          const WeftMapping *mapping);
WeftBinary *weft_binary_cache_add(WeftBinaryCache *cache, const WeftFileRequest *request,
                                  const char *build_id);
