/* What the code was doing where a timer sample landed. */
#pragma once

#include "capture/unwind/place.h"

/* `place` is where `registers` point. Accesses from the stack pointer up to `stack_end` are left
 * out, as being to the thread's own stack. */
WeftUnwindAccess weft_access_find(WeftPlace *place, WeftDecoder *decoder,
                                  const WeftRegisters *registers, uint64_t stack_end);
