/* What the operation of a futex call says of it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The system call has this many, and its event shows them all. */
#define WEFT_FUTEX_ARGUMENTS 6

/* The number of futex_wait(2) on every architecture, which older headers lack. */
#define WEFT_SYS_FUTEX_WAIT 455

bool weft_futex_call_waits(uint32_t operation);

/* Bit N is set if the kernel reads argument N. The others are whatever the registers held. */
unsigned weft_futex_call_arguments(uint32_t operation);
