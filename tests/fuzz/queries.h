/* SQL over a fuzzed trace, and fuzzed SQL over a sound trace. */
#pragma once

#include "analysis/query/scope.h"

/* Reads one table with a condition, which must give the same rows whether or not it is used to
 * narrow the search. */
void fuzz_query_table(const WeftScope *scope, GRand *random);

bool fuzz_run_sql(const uint8_t *data, size_t size);
void fuzz_add_sql_seeds(GPtrArray *seeds);
