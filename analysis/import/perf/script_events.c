#include "analysis/import/perf/script_events.h"

#include "analysis/import/perf/script_line.h"

/* Events. Each may have dozens of lines of frames to step over. */
#define MARK_SPACING 256
/* Bytes, beyond which the name of an event or its system is cut. */
#define MAX_NAME 255

typedef struct {
    WeftSparseIndex index;
    const char *end;
    bool has_shifted_states;
} ScriptEvents;

static void copy_name(char *copy, WeftName name)
{
    *(char *)mempcpy(copy, name.text, MIN(name.size, MAX_NAME)) = '\0';
}

static void replay(const WeftSparseIndex *index, const void *place, uint64_t number, uint64_t first,
                   WeftEventVisitor visit, void *data)
{
    const ScriptEvents *script = (const ScriptEvents *)index;
    WeftScan text = {*(const char *const *)place, script->end};
    char system[MAX_NAME + 1];
    char name[MAX_NAME + 1];
    for (WeftScan line; number < index->events.count && weft_scan_line(&text, &line);) {
        WeftScriptHead head;
        WeftEvent event = {.number = number, .system = system, .name = name};
        if (!weft_script_parse_head(line, &head) || !weft_script_is_event(&head) || head.time < 0 ||
            !weft_script_parse_event(&head, script->has_shifted_states, &event.sched) ||
            number++ < first)
            continue;
        copy_name(system, head.system);
        copy_name(name, head.event);
        event.text = weft_scan_rest(&head.rest);
        if (!visit(&event, data))
            return;
    }
}

WeftSparseIndex *weft_script_events_create(const WeftInput *input, bool has_shifted_states)
{
    ScriptEvents *script = g_new0(ScriptEvents, 1);
    weft_sparse_index_init(&script->index, input->bytes, replay, MARK_SPACING, sizeof(char *));
    script->end = (const char *)input->data + input->size;
    script->has_shifted_states = has_shifted_states;
    return &script->index;
}
