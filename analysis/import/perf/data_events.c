#include "analysis/import/perf/data_events.h"

#include "analysis/import/perf/common.h"

WeftDecoded weft_perf_event_decode(const WeftPerfFile *file, const WeftPerfRecord *record,
                                   WeftSchedEvent *event)
{
    WeftDecoded decoded = WEFT_DECODED_EVENT;
    if (record->type == PERF_RECORD_SAMPLE && file->tracepoints) {
        decoded = weft_tracepoints_decode(file->tracepoints, record->sample.raw.data,
                                          (uint32_t)record->sample.raw.size, event);
    } else {
        *event = (WeftSchedEvent){.tid = record->tid, .target_cpu = WEFT_NO_CPU};
        if (record->type == PERF_RECORD_SAMPLE)
            decoded = WEFT_DECODED_NO_FORMAT;
        else
            weft_perf_set_switch(event, record->misc & PERF_RECORD_MISC_SWITCH_OUT,
                                 record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
    }
    event->time = record->time;
    event->cpu = record->cpu;
    /* In a PID namespace, a record has other ids than the tracepoint within it. */
    event->pid = event->tid == record->tid ? MAX(record->pid, 0) : 0;
    return decoded;
}

static void describe(const WeftPerfFile *file, const WeftPerfEntry *entry, WeftEvent *event)
{
    WeftPerfRecord record;
    weft_perf_file_parse(file, entry->bytes, &record);
    if (record.type == PERF_RECORD_SAMPLE) {
        weft_perf_record_parse_body(&record);
        weft_tracepoints_describe(file->tracepoints, record.sample.raw.data,
                                  (uint32_t)record.sample.raw.size, event);
    } else {
        bool is_preempted = record.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
        const char *text = is_preempted ? "preempted" : "";
        event->system = "perf";
        event->name = record.misc & PERF_RECORD_MISC_SWITCH_OUT ? "switch_out" : "switch_in";
        event->text = (WeftName){text, (uint32_t)strlen(text)};
    }
    record.time = entry->time;
    weft_perf_event_decode(file, &record, &event->sched);
}

static void read_events(const WeftEvents *events, uint64_t first, WeftEventVisitor visit,
                        void *data)
{
    const WeftPerfFile *file = (const WeftPerfFile *)events;
    for (uint64_t number = first; number < events->count; number++) {
        WeftEvent event = {.number = number};
        describe(file, &g_array_index(file->entries, WeftPerfEntry, number), &event);
        if (!visit(&event, data))
            return;
    }
}

static uint64_t find_event(const WeftEvents *events, int64_t time)
{
    const GArray *entries = ((const WeftPerfFile *)events)->entries;
    uint64_t first = 0;
    for (uint64_t step = UINT64_C(1) << g_bit_storage(entries->len); step > 0; step /= 2)
        if (first + step <= entries->len &&
            g_array_index(entries, WeftPerfEntry, first + step - 1).time < time)
            first += step;
    return first;
}

static const char *format_text(const WeftEvents *events, const struct tep_event *format)
{
    return weft_tracepoints_format_text(((const WeftPerfFile *)events)->tracepoints, format);
}

static void destroy_events(WeftEvents *events)
{
    weft_perf_file_destroy((WeftPerfFile *)events);
}

WeftEvents *weft_perf_data_events_create(WeftPerfFile *file, guint count)
{
    g_array_set_size(file->entries, count);
    file->events.count = count;
    file->events.read = read_events;
    file->events.find = find_event;
    file->events.format_text = file->tracepoints ? format_text : NULL;
    file->events.destroy = destroy_events;
    return &file->events;
}
