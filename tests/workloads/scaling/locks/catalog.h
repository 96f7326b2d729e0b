/* A shared library that answers queries on a mapped file of words, with threads of its own. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Runs `queries` queries on the open `file` and returns the sum of their answers. */
uint64_t catalog_search(int file, size_t queries, int threads);
