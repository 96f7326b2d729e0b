/* Where functions begin and end according to .eh_frame, which stripping leaves in place. */
#pragma once

#include "symbols/elf/elf_file.h"

/* The sorted WeftAddressRange of each frame description entry. `file` may be NULL. */
GArray *weft_cfi_ranges_read(const WeftElfFile *file);
