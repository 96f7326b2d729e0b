#include "analysis/import/pages/page_index.h"

#include "analysis/import/pages/merge.h"

/* Events between marks. A mark has a place for every stream, so they thin out as streams grow in
 * number, and always take less than a fiftieth of a byte per event. */
#define MIN_SPACING 4096
#define SPACING_PER_STREAM 1024

typedef struct {
    WeftSparseIndex index;
    WeftPageSet *set;
} PageIndex;

static void replay(const WeftSparseIndex *index, const void *place, uint64_t number, uint64_t first,
                   WeftEventVisitor visit, void *data)
{
    const WeftPageSet *set = ((const PageIndex *)index)->set;
    g_autoptr(WeftMerge) merge = weft_merge_create(set, place, NULL);
    for (const WeftRawEvent *raw; number < index->events.count && (raw = weft_merge_next(merge));
         number++) {
        if (number < first)
            continue;

        WeftEvent event = {.number = number, .text = {"", 0}};
        weft_tracepoints_decode(set->tracepoints, raw->data, raw->size, &event.sched);
        weft_tracepoints_describe(set->tracepoints, raw->data, raw->size, &event);
        event.sched.time = raw->time;
        event.sched.cpu = raw->cpu;
        if (!visit(&event, data))
            return;
    }
}

static const char *format_text(const WeftEvents *events, const struct tep_event *format)
{
    return weft_tracepoints_format_text(((const PageIndex *)events)->set->tracepoints, format);
}

static void destroy(WeftEvents *events)
{
    PageIndex *pages = (PageIndex *)events;
    weft_page_set_destroy(pages->set);
    weft_sparse_index_destroy(events);
}

WeftSparseIndex *weft_page_index_create(WeftPageSet *set, GBytes *input)
{
    uint64_t spacing = MIN_SPACING;
    while (spacing < (uint64_t)set->streams->len * SPACING_PER_STREAM)
        spacing *= 2;

    PageIndex *pages = g_new(PageIndex, 1);
    weft_sparse_index_init(&pages->index, input, replay, spacing,
                           set->streams->len * sizeof(WeftStreamPlace));
    pages->index.events.long_size = set->long_size;
    pages->index.events.format_text = format_text;
    pages->index.events.destroy = destroy;
    pages->set = set;
    return &pages->index;
}
