/* Gives a trace's raw events the names of the kernel functions that they point to. */
#pragma once

#include "analysis/import/machine/machine.h"

/* Takes `names`. The machine must have its events. */
void weft_machine_set_kernel_names(WeftMachine *machine, WeftKernelNames *names);

/* Unless it has been given others, keeps those of the input's own records. */
void weft_pass_keep_kernel_names(WeftMachine *machine);
