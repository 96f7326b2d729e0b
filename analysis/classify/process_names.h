/* Names processes by what tells them from others that run the same program. */
#pragma once

#include "analysis/model/trace.h"

/* Adds to the `name` of each such process, and of its threads that are named after its program. */
void weft_name_processes(WeftTrace *trace);
