/* Offers to record through sudo. */
#pragma once

#include <stdbool.h>

/* Asks only on a terminal, and only if root could record more. Returns the answer. */
bool weft_sudo_offer(void);
