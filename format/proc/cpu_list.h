/* Lists of CPUs as the kernel writes them, such as 0-3,8. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Reads the next range, ends included, and steps over it and a comma that leads to another. Returns
 * false where no range begins: the list was whole if `*text` is then empty. */
bool weft_cpu_list_next(const char **text, uint64_t *first, uint64_t *last);
