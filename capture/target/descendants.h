/* Ends whatever this process has started, however indirectly. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Sends the signal, which may be 0, to each descendant whose name `spares` does not accept.
 * `spares` may be NULL. Returns the number of descendants that have not ended, spared or not. */
uint32_t weft_descendants_signal(int signal_number, bool (*spares)(const char *name));
