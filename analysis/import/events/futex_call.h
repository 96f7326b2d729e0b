/* Picks futex calls out of raw system call events, which do not name their architecture, and
 * translates the newer futex calls into operations of futex(2). */
#pragma once

#include "analysis/model/sched_event.h"

#include <linux/futex.h>

/* The newer calls, by the numbers that they have on every architecture. */
typedef enum {
    WEFT_FUTEX2_WAITV = 449,
    WEFT_FUTEX2_WAKE = 454,
    WEFT_FUTEX2_WAIT = 455,
    WEFT_FUTEX2_REQUEUE = 456,
} WeftFutex2;

/* No futex call has anything of interest in its later arguments. */
#define WEFT_FUTEX_CALL_WORDS 4

static inline bool weft_is_futex2_call(int64_t number)
{
    return number == WEFT_FUTEX2_WAITV ||
           (number >= WEFT_FUTEX2_WAKE && number <= WEFT_FUTEX2_REQUEUE);
}

/* Takes an event that has a newer call's flags as its `value`. The calls that are given a vector
 * keep their futexes in the program's memory, so their address is not known. */
static inline void weft_translate_futex2(WeftFutex2 call, WeftSchedEvent *event)
{
    const int64_t scope = event->value & FUTEX_PRIVATE_FLAG;
    if (call == WEFT_FUTEX2_WAITV || call == WEFT_FUTEX2_REQUEUE) {
        event->address = 0;
        event->expected = 0;
        event->value = call == WEFT_FUTEX2_WAITV ? FUTEX_WAIT_BITSET : FUTEX_CMP_REQUEUE;
    } else {
        event->value = (call == WEFT_FUTEX2_WAIT ? FUTEX_WAIT_BITSET : FUTEX_WAKE_BITSET) | scope;
    }
}

/* x86-64; arm64, RISC-V and LoongArch; i386 and arm; every 32-bit one with 64-bit times. */
static inline bool weft_may_be_futex_call(int64_t number)
{
    return number == 202 || number == 98 || number == 240 || number == 422 ||
           weft_is_futex2_call(number);
}

/* Fills in the event of such a call, or returns false. Calls that have one of those numbers
 * elsewhere and can block, such as accept, take a small integer where futex takes the address of an
 * aligned word. */
static inline bool weft_read_futex_call(int64_t number, const uint64_t words[WEFT_FUTEX_CALL_WORDS],
                                        WeftSchedEvent *event)
{
    const uint64_t lowest_mapping = 0x10000;
    event->address = words[0];
    event->value = (int64_t)words[weft_is_futex2_call(number) ? 3 : 1];
    event->expected = (uint32_t)words[number == WEFT_FUTEX2_WAIT ? 1 : 2];
    if (weft_is_futex2_call(number))
        weft_translate_futex2((WeftFutex2)number, event);
    return words[0] >= lowest_mapping && words[0] % 4 == 0;
}
