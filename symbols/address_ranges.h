/* Sorted arrays of address ranges: symbols, compilation units, mappings and the like. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* The first member of each element of such an array. */
typedef struct {
    uint64_t start;
    uint64_t end;
} WeftAddressRange;

/* A stable sort by the uint64_t that each element begins with. It merges the runs that are in order
 * already, of which symbol tables and ring buffers have long ones, and so beats g_array_sort(). */
void weft_address_ranges_sort(GArray *spans);
/* How many spans start at or before `address`. */
guint weft_address_ranges_count_up_to(GArray *spans, uint64_t address);
/* The last span that starts at or before `address`, or NULL. */
void *weft_address_ranges_find_before(GArray *spans, uint64_t address);
/* The same if it also holds `address`. */
void *weft_address_ranges_find(GArray *spans, uint64_t address);

/* For tables whose keys begin with a uint64_t. GLib's own hash ignores the upper half. */
guint weft_hash_uint64(gconstpointer key);
