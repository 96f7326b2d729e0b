/* A compiler makes each OpenMP region a function of its own, which the user never wrote. */
#pragma once

#include "analysis/model/stacks.h"

/* Gives the frames of such functions to the function that the region stands in. They keep their
 * `function_offset`, which still tells one region from another. */
void weft_merge_outlined_functions(WeftStacks *stacks);
