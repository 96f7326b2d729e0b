#include "analysis/model/index/row_set.h"

#include <string.h>

/* Keys this long or shorter are looked up from the stack. */
#define MAX_KEY_SIZE 64

typedef struct {
    uint32_t size;
    uint32_t row;
    uint8_t bytes[MAX_KEY_SIZE];
} Key;

static guint key_hash(gconstpointer pointer)
{
    const Key *key = pointer;
    uint64_t hash = 0;
    for (uint32_t i = 0; i < key->size; i += sizeof(uint32_t)) {
        uint32_t word = 0;
        memcpy(&word, key->bytes + i, sizeof word);
        hash = (hash + word) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return (guint)(hash >> 32);
}

static gboolean key_equal(gconstpointer a, gconstpointer b)
{
    const Key *left = a;
    const Key *right = b;
    return memcmp(left->bytes, right->bytes, left->size) == 0;
}

void weft_row_set_init(WeftRowSet *set, size_t row_size, size_t key_size)
{
    g_assert(key_size <= MAX_KEY_SIZE && key_size % sizeof(uint32_t) == 0);
    set->rows = g_array_new(FALSE, FALSE, (guint)row_size);
    set->index = g_hash_table_new_full(key_hash, key_equal, g_free, NULL);
    set->key_size = (uint32_t)key_size;
}

void weft_row_set_deinit(WeftRowSet *set)
{
    g_clear_pointer(&set->rows, g_array_unref);
    g_clear_pointer(&set->index, g_hash_table_unref);
}

uint32_t weft_row_set_find(const WeftRowSet *set, const void *key)
{
    Key wanted = {.size = set->key_size};
    memcpy(wanted.bytes, key, wanted.size);
    const Key *found = g_hash_table_lookup(set->index, &wanted);
    return found ? found->row : UINT32_MAX;
}

uint32_t weft_row_set_add(WeftRowSet *set, const void *row)
{
    const uint32_t found = weft_row_set_find(set, row);
    if (found != UINT32_MAX)
        return found;
    Key key = {.size = set->key_size, .row = set->rows->len};
    memcpy(key.bytes, row, key.size);
    g_hash_table_add(set->index, g_memdup2(&key, offsetof(Key, bytes) + key.size));
    g_array_append_vals(set->rows, row, 1);
    return key.row;
}

void *weft_row_set_get(WeftRowSet *set, const void *row)
{
    const size_t index = weft_row_set_add(set, row);
    return set->rows->data + index * g_array_get_element_size(set->rows);
}

GArray *weft_row_set_steal(WeftRowSet *set)
{
    GArray *rows = g_steal_pointer(&set->rows);
    weft_row_set_deinit(set);
    return rows;
}
