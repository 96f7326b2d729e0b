/* Reads trace-cmd's trace.dat, versions 6 and 7. */
#pragma once

#include "analysis/import/input.h"

bool weft_dat_recognise(const WeftInput *input);
bool weft_dat_read(const WeftInput *input, GError **error);
