/* Spares the recorder page faults while its target runs. */
#pragma once

/* Has malloc keep what is freed, and takes the faults for the memory that the first moments need.
 */
void weft_heap_warm(void);
