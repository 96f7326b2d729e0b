/* The fuzz target for binaries, which a trace can name and `--symbols` can supply. */
#pragma once

#include "tests/fuzz/targets.h"

bool fuzz_run_elf(const uint8_t *data, size_t size);
void fuzz_add_elf_seeds(GPtrArray *seeds);
