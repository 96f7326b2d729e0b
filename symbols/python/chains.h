/* Works out from a history what the chain of frames under an anchor was at one moment.
 *
 * Chains are arrays of WeftPythonFrame, innermost first. docs/internals/python.md has the rules. */
#pragma once

#include "symbols/python/history.h"

typedef struct {
    const WeftPythonHistory *history;
    WeftPythonAnchor anchor;
    int64_t time;
    int64_t exact_time; /* of a reading since which the thread has not run; or 0 */
} WeftPythonQuery;

/* The outer frames that the readings around the moment leave no doubt about. They start with a
 * frame without code unless they are the whole chain. */
GArray *weft_python_chain_from_outside(const WeftPythonQuery *query);

/* `innermost`, which a reading must have seen, and its callers. */
GArray *weft_python_chain_from_inside(const WeftPythonQuery *query,
                                      const WeftPythonFrame *innermost);

/* Replaces a chain that has a gap by the nearest reading that ended in the same function, unless
 * that contradicts what is known. The callers are then right on average, if not at this moment. */
void weft_python_chain_borrow(const WeftPythonQuery *query, GArray *chain);
