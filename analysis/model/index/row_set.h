/* An array of fixed-size rows that holds each row once. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Two rows are equal if their first `key_size` bytes are, so a key must have no padding. */
typedef struct {
    GArray *rows;
    GHashTable *index;
    uint32_t key_size;
} WeftRowSet;

void weft_row_set_init(WeftRowSet *set, size_t row_size, size_t key_size);
void weft_row_set_deinit(WeftRowSet *set);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeftRowSet, weft_row_set_deinit)

/* The index of the row with this row's key, which is appended if there is none. */
uint32_t weft_row_set_add(WeftRowSet *set, const void *row);

/* The index of the row with this key, or UINT32_MAX. */
uint32_t weft_row_set_find(const WeftRowSet *set, const void *key);

/* Ends the set, and returns its rows. */
GArray *weft_row_set_steal(WeftRowSet *set);

/* The row with this row's key, appended if need be. Valid until the next row is added. */
void *weft_row_set_get(WeftRowSet *set, const void *row);
