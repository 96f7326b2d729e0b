/* Reads Weft's own recordings. */
#pragma once

#include "analysis/import/input.h"

bool weft_file_recognise(const WeftInput *input);
bool weft_file_read(const WeftInput *input, GError **error);
