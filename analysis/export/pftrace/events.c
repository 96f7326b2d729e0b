/* Writes single track events. */
#include "analysis/export/pftrace/writer.h"

uint64_t weft_pftrace_add_track(Writer *writer, uint64_t parent, const char *name, const char *unit)
{
    const uint64_t uuid = ++writer->track_count;
    GByteArray *packet = writer->packet;
    const guint start = weft_pftrace_begin(writer, -1, PACKET_TRACK_DESCRIPTOR);
    weft_proto_put_number(packet, TRACK_UUID, uuid);
    weft_proto_put_string(packet, TRACK_NAME, name);
    if (parent)
        weft_proto_put_number(packet, TRACK_PARENT, parent);
    if (unit) {
        const guint counter = weft_proto_open(packet, TRACK_COUNTER);
        weft_proto_put_string(packet, COUNTER_UNIT_NAME, unit);
        weft_proto_close(packet, counter);
    }
    weft_pftrace_end(writer, start);
    return uuid;
}

guint weft_pftrace_begin_event(Writer *writer, TrackRef track, int64_t time, uint32_t type,
                               const char *name)
{
    const WeftRange range = writer->scope->range;
    GByteArray *packet = writer->packet;
    const guint start =
        weft_pftrace_begin(writer, CLAMP(time, range.from, range.to), PACKET_TRACK_EVENT);
    weft_proto_put_number(packet, EVENT_TYPE, type);
    weft_proto_put_number(packet, EVENT_TRACK, track.uuid);
    if (track.is_derived)
        weft_proto_put_number(packet, EVENT_CATEGORY_ID,
                              weft_pftrace_string(writer, INTERNED_CATEGORY, WEFT_CATEGORY));
    if (name)
        weft_proto_put_number(packet, EVENT_NAME_ID,
                              weft_pftrace_string(writer, INTERNED_EVENT_NAME, name));
    return start;
}

void weft_pftrace_put_event(Writer *writer, TrackRef track, int64_t time, uint32_t type,
                            const char *name)
{
    weft_pftrace_end(writer, weft_pftrace_begin_event(writer, track, time, type, name));
}

void weft_pftrace_put_value(Writer *writer, TrackRef track, int64_t time, int64_t value)
{
    const guint start = weft_pftrace_begin_event(writer, track, time, TYPE_COUNTER, NULL);
    weft_proto_put_number(writer->packet, EVENT_VALUE, (uint64_t)value);
    weft_pftrace_end(writer, start);
}

void weft_pftrace_annotate(Writer *writer, const char *name, const char *text, int64_t number)
{
    GByteArray *packet = writer->packet;
    const guint start = weft_proto_open(packet, EVENT_ANNOTATION);
    weft_proto_put_number(packet, ANNOTATION_NAME_ID,
                          weft_pftrace_string(writer, INTERNED_ANNOTATION_NAME, name));
    if (text)
        weft_proto_put_number(packet, ANNOTATION_STRING_ID,
                              weft_pftrace_string(writer, INTERNED_ANNOTATION_STRING, text));
    else
        weft_proto_put_number(packet, ANNOTATION_SIGNED, (uint64_t)number);
    weft_proto_close(packet, start);
}

void weft_pftrace_annotate_text(Writer *writer, const char *name, const char *text)
{
    if (text && *text)
        weft_pftrace_annotate(writer, name, text, 0);
}

void weft_pftrace_annotate_stack(Writer *writer, const char *name, uint32_t stack)
{
    const WeftStacks *stacks = &writer->trace->stacks;
    g_autoptr(GString) text = g_string_new(NULL);
    for (; weft_stack_has_frame(stack); stack = stacks->stacks[stack].caller)
        g_string_append(g_string_append(text, text->len ? "\n" : ""),
                        weft_stack_function(stacks, stack)->name);
    weft_pftrace_annotate_text(writer, name, text->str);
}
