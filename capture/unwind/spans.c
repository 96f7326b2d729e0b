#include "capture/unwind/spans.h"

static int compare_starts(gconstpointer left, gconstpointer right)
{
    const WeftSpan *a = left;
    const WeftSpan *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

void weft_spans_sort(GArray *spans)
{
    g_array_sort(spans, compare_starts);
}

static WeftSpan *span_at(const GArray *spans, size_t element_size, guint index)
{
    return (WeftSpan *)(spans->data + element_size * index);
}

guint weft_spans_count_up_to(GArray *spans, uint64_t address)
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

void *weft_spans_find_before(GArray *spans, uint64_t address)
{
    guint count = weft_spans_count_up_to(spans, address);
    return count ? span_at(spans, g_array_get_element_size(spans), count - 1) : NULL;
}

void *weft_spans_find(GArray *spans, uint64_t address)
{
    WeftSpan *span = weft_spans_find_before(spans, address);
    return span && address < span->end ? span : NULL;
}

guint weft_hash_uint64(gconstpointer key)
{
    return (guint)(*(const uint64_t *)key * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}
