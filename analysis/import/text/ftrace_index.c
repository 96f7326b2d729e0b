#include "analysis/import/text/ftrace_index.h"

#include "analysis/import/text/ftrace_line.h"

/* Events between marks: a fraction of a millisecond of parsing. */
#define SPACING 2048

typedef struct {
    WeftSparseIndex index;
    const char *end;
    bool has_shifted_states;
} TextIndex;

static void replay(const WeftSparseIndex *index, const void *place, uint64_t number, uint64_t first,
                   WeftEventVisitor visit, void *data)
{
    const TextIndex *self = (const TextIndex *)index;
    WeftScan text = {*(const char *const *)place, self->end};
    WeftFtraceLine parsed;
    for (WeftScan line; number < index->events.count && weft_ftrace_next_line(&text, &line);) {
        if (!weft_ftrace_line_parse(line, &parsed) || number++ < first)
            continue;
        char name[128];
        *(char *)mempcpy(name, parsed.event.text, MIN(parsed.event.size, sizeof name - 1)) = '\0';
        WeftEvent event = {.number = number - 1, .system = "", .name = name, .text = parsed.fields};
        weft_ftrace_line_decode(&parsed, self->has_shifted_states, &event.sched);
        if (!visit(&event, data))
            return;
    }
}

WeftSparseIndex *weft_ftrace_index_create(GBytes *input, const char *end, bool has_shifted_states)
{
    TextIndex *self = g_new(TextIndex, 1);
    weft_sparse_index_init(&self->index, input, replay, SPACING, sizeof(const char *));
    self->end = end;
    self->has_shifted_states = has_shifted_states;
    return &self->index;
}
