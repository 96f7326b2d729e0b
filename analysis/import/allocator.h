/* Sets glibc's allocator up for large traces. That affects the whole process, so it is for the
 * programs to call, and not for the libraries. */
#pragma once

/* Around the loading of a trace. The second gives back what the loading has freed. */
void weft_allocator_begin_loading(void);
void weft_allocator_end_loading(void);

/* For a program that goes on to allocate and free large blocks many times a second. */
void weft_allocator_reuse_blocks(void);
