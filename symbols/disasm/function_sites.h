/* Finds where calls to a function begin and end in a binary's code. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Instructions, as uint64_t offsets in the file. At an exit that ends a call, the stack pointer is
 * what it was at the entry; exits also lie in code that the function jumps to, which others share.
 */
typedef struct {
    GArray *entries; /* one for each overload and clone */
    GArray *exits;
    bool jumps_out; /* some exit is a jump to code that is not known, whose time is left out */

    /* With no entry: */
    bool is_inlined;
    GPtrArray *near_names; /* nearest first */
} WeftFunctionSites;

/* `name` is a symbol, a name as reports show it, or the end of one after "::". Returns false unless
 * `path` is a binary that can be read. Call weft_function_sites_deinit() either way. */
bool weft_function_sites_init(WeftFunctionSites *sites, const char *path, const char *name);
void weft_function_sites_deinit(WeftFunctionSites *sites);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeftFunctionSites, weft_function_sites_deinit)
