/* Small valid inputs for each fuzz target, as GBytes. */
#pragma once

#include <glib.h>

void fuzz_add_weft_seeds(GPtrArray *seeds);
/* The size of the records in 4 bytes, the records, and then pages. */
void fuzz_add_weft_contents_seeds(GPtrArray *seeds);
void fuzz_add_dat_seeds(GPtrArray *seeds);
void fuzz_add_ftrace_seeds(GPtrArray *seeds);
void fuzz_add_perf_data_seeds(GPtrArray *seeds);
void fuzz_add_perf_script_seeds(GPtrArray *seeds);
void fuzz_add_perfetto_seeds(GPtrArray *seeds);
void fuzz_add_gperftools_seeds(GPtrArray *seeds);
void fuzz_add_pprof_seeds(GPtrArray *seeds);
void fuzz_add_folded_seeds(GPtrArray *seeds);
/* Perf maps and jitdumps that name the code at FUZZ_CODE_ADDRESS. */
void fuzz_add_jit_seeds(GPtrArray *seeds);
void fuzz_add_compressed_seeds(GPtrArray *seeds);

enum {
    FUZZ_PAGE_SIZE = 512,
    FUZZ_CODE_ADDRESS = 0x1000,
};
