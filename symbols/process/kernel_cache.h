/* Keeps the kernel's symbols from one process to the next, since the kernel takes 70 ms and more
 * to print them. Their addresses are a secret, so the cache is one user's alone. */
#pragma once

#include "symbols/process/kernel_symbols.h"

/* The running kernel's symbols, or NULL. `root` is where /proc, /sys and /dev/shm are found. A
 * cache that is stale, damaged or not private is replaced. */
WeftKernelSymbols *weft_kernel_cache_read(const char *root);
