/* Hash tables keyed by a thread or process id. */
#pragma once

#include <glib.h>
#include <stdint.h>

static inline GHashTable *weft_id_table_create(GDestroyNotify destroy_value)
{
    return g_hash_table_new_full(NULL, NULL, NULL, destroy_value);
}

static inline void *weft_id_table_find(GHashTable *table, int32_t id)
{
    return g_hash_table_lookup(table, GINT_TO_POINTER(id));
}

static inline void weft_id_table_put(GHashTable *table, int32_t id, void *value)
{
    g_hash_table_insert(table, GINT_TO_POINTER(id), value);
}

static inline void weft_id_table_remove(GHashTable *table, int32_t id)
{
    g_hash_table_remove(table, GINT_TO_POINTER(id));
}

/* The same for a table whose values are numbers; one that is absent reads as 0. */
static inline int32_t weft_id_table_number(GHashTable *table, int32_t id)
{
    return GPOINTER_TO_INT(weft_id_table_find(table, id));
}

static inline void weft_id_table_put_number(GHashTable *table, int32_t id, int32_t number)
{
    weft_id_table_put(table, id, GINT_TO_POINTER(number));
}
