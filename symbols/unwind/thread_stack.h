/* Finds where a thread's stack ends, in a copy that runs on into whatever is mapped above it. */
#pragma once

#include "symbols/arch/registers.h"

#include <stddef.h>

/* How much of `copy`, which starts at the stack pointer, can hold frames of the thread `tid`: all
 * of it, unless its end is found for certain. */
size_t weft_thread_stack_size(const WeftRegisters *registers, const uint8_t *copy, size_t size,
                              int32_t tid);
