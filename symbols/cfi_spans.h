/* Where functions begin and end according to .eh_frame, which stripping leaves in place. */
#pragma once

#include "symbols/elf_file.h"

/* The sorted WeftSpan of each frame description entry. `file` may be NULL. */
GArray *weft_cfi_spans_read(const WeftElfFile *file);
