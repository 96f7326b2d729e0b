/* Reads Perfetto's protobuf traces, as traced, systing and wprof write them. */
#pragma once

#include "analysis/import/input.h"

bool weft_perfetto_recognise(const WeftInput *input);
bool weft_perfetto_read(const WeftInput *input, GError **error);
