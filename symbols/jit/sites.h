/* The sites in a process's generated code, whose names may change while it runs. */
#pragma once

#include "format/records.h"
#include "symbols/process/address_space.h"
#include "symbols/process/code_site.h"

/* Takes note of a mapping that tells of generated code: a runtime's binary, or a jitdump. Returns
 * true for a jitdump, which holds no code that runs. */
bool weft_jit_note_mapping(WeftAddressSpace *space, WeftFileFinder *finder,
                           const WeftFileRequest *request);

/* Which runtime a binary of this path is. */
WeftJitHost weft_jit_host_of(const char *path);

/* The site at `address`, with the name that it has now. */
WeftCodeSite *weft_jit_site_find(WeftAddressSpace *space, WeftFileFinder *finder, uint64_t address);
/* The same where `code` is known to be what the address belongs to, or is NULL for nothing. */
WeftCodeSite *weft_jit_site_in(WeftAddressSpace *space, const WeftJitCode *code, uint64_t address);

/* As weft_unwinder_name_late(), for one process. */
void weft_jit_name_late(WeftAddressSpace *space,
                        void (*add)(void *data, const WeftLateFrameRecord *frame), void *data);
