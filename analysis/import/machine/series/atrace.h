/* Reads what was written to trace_marker, if that is in atrace's form. */
#pragma once

#include "analysis/import/machine/state.h"

void weft_handle_marker(WeftMachine *machine, Cpu *cpu, const WeftSchedEvent *event);
