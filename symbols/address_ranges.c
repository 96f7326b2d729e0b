#include "symbols/address_ranges.h"

#include <string.h>

static WeftAddressRange *span_at(const GArray *spans, size_t element_size, guint index)
{
    return (WeftAddressRange *)(spans->data + element_size * index);
}

static uint64_t key_at(const char *element)
{
    return *(const uint64_t *)element;
}

static const char *find_end_of_run(const char *next, const char *end, size_t size)
{
    if (next == end)
        return end;
    do
        next += size;
    while (next < end && key_at(next - size) <= key_at(next));
    return next;
}

/* Runs seldom take turns element by element, so each turn is copied whole. */
static char *merge(char *output, const char *left, const char *middle, const char *end, size_t size)
{
    const char *right = middle;
    while (left < middle && right < end) {
        const char *first = left;
        while (left < middle && key_at(left) <= key_at(right))
            left += size;
        output = mempcpy(output, first, (size_t)(left - first));
        first = right;
        while (left < middle && right < end && key_at(right) < key_at(left))
            right += size;
        output = mempcpy(output, first, (size_t)(right - first));
    }
    output = mempcpy(output, left, (size_t)(middle - left));
    return mempcpy(output, right, (size_t)(end - right));
}

void weft_address_ranges_sort(GArray *spans)
{
    size_t size = g_array_get_element_size(spans);
    size_t total = size * spans->len;
    if (total == 0)
        return;
    g_autofree char *spare = g_malloc(total);
    char *input = spans->data;
    char *output = spare;
    while (find_end_of_run(input, input + total, size) < input + total) {
        const char *end = input + total;
        char *merged = output;
        for (const char *left = input, *right; left < end; left = right) {
            const char *middle = find_end_of_run(left, end, size);
            right = find_end_of_run(middle, end, size);
            merged = merge(merged, left, middle, right, size);
        }
        char *sorted = output;
        output = input;
        input = sorted;
    }
    if (input == spare)
        memcpy(spans->data, spare, total);
}

guint weft_address_ranges_count_up_to(GArray *spans, uint64_t address)
{
    size_t element_size = g_array_get_element_size(spans);
    guint low = 0;
    guint high = spans->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (span_at(spans, element_size, middle)->start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void *weft_address_ranges_find_before(GArray *spans, uint64_t address)
{
    guint count = weft_address_ranges_count_up_to(spans, address);
    return count ? span_at(spans, g_array_get_element_size(spans), count - 1) : NULL;
}

void *weft_address_ranges_find(GArray *spans, uint64_t address)
{
    WeftAddressRange *span = weft_address_ranges_find_before(spans, address);
    return span && address < span->end ? span : NULL;
}

guint weft_hash_uint64(gconstpointer key)
{
    return (guint)(*(const uint64_t *)key * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}
