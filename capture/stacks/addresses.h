/* Says, once for each, what lies at the addresses that threads wait on or keep writing to. */
#pragma once

#include "capture/kernel/helper.h"
#include "capture/output/output.h"
#include "symbols/unwinder.h"

typedef struct WeftAddresses WeftAddresses;

/* All four must outlive it. `saved_maps` has the text of /proc/PID/maps by pid, for processes that
 * may have ended before their addresses are looked at. */
WeftAddresses *weft_addresses_create(WeftUnwinder *unwinder, WeftHelper *helper, WeftOutput *output,
                                     GHashTable *saved_maps);
void weft_addresses_destroy(WeftAddresses *addresses);

typedef struct {
    int64_t time;
    int32_t pid; /* the local id */
    int32_t kernel_pid;
    uint64_t address;
} WeftAddressUse;

void weft_addresses_note_futex(WeftAddresses *addresses, const WeftAddressUse *use);
/* An address counts only once samples have met it twice. */
void weft_addresses_note_write(WeftAddresses *addresses, const WeftAddressUse *use);

/* For a process that has ended or runs a new program. */
void weft_addresses_forget(WeftAddresses *addresses, int32_t pid);
