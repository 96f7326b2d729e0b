/* Walks the packets, follows the state of each writer, and hands each packet to its part. */
#include "analysis/import/perfetto/perfetto.h"

#include "analysis/import/decompress.h"
#include "analysis/import/pages/page_load.h"
#include "analysis/import/perfetto/reader.h"
#include "analysis/model/index/search.h"

#include <inttypes.h>

/* Bytes. Progress is reported and memory given back in steps of this size. */
#define STEP (4 << 20)

typedef struct {
    Reader reader;
    WeftRowSet sequences;
    uint32_t scope_count;
    size_t unpacked_size;
    bool is_too_large;

    bool has_ftrace_offset;
    int64_t ftrace_offset; /* takes ftrace's times to the boot clock */
    MissingEnds missing;
    uint32_t cpu_count;
    int kernel_version[2];
    WeftRange packet_span;

    uint64_t malformed_count;
    uint64_t skipped_count; /* of the packets that depend on lost ones */
    uint64_t remote_count;
    bool has_other_samples;
} Walker;

/* There is no magic number: the file is one field, the packet, over and over. So is the start of a
 * pprof profile, but with numbers where a packet has messages. Text can pass for packets too, since
 * the field's tag is a newline, but it has no control characters. */
bool weft_perfetto_recognise(const WeftInput *input)
{
    const int packets_to_check = 8;
    WeftProto rest = weft_proto(input->data, input->size);
    WeftProtoField packet;
    for (int i = 0; i < packets_to_check && weft_proto_next(&rest, &packet); i++) {
        WeftProtoField fields[PACKET_PROCESS_TREE + 1];
        if (packet.number != TRACE_PACKET || packet.type != WEFT_WIRE_BYTES ||
            !weft_proto_gather(packet.bytes, fields, G_N_ELEMENTS(fields)) ||
            fields[PACKET_FTRACE_EVENTS].value || fields[PACKET_PROCESS_TREE].value) {
            /* Damage that comes after a few packets does not make it another kind of file. */
            if (i < packets_to_check / 2)
                return false;
            break;
        }
    }
    for (const uint8_t *byte = input->data; byte < rest.next; byte++)
        if (*byte < '\t')
            return true;
    return false;
}

static void follow_state(Walker *walker, Sequence *sequence, const WeftProtoField *fields)
{
    const bool is_cleared = fields[PACKET_STATE_CLEARED].value ||
                            (fields[PACKET_SEQUENCE_FLAGS].value & SEQUENCE_STATE_CLEARED);
    const bool is_broken = fields[PACKET_PREVIOUS_DROPPED].value;
    Bundles *bundles = walker->reader.bundles;
    bundles->is_from_traced |= fields[PACKET_TRUSTED_UID].number != 0;
    bundles->drops += is_broken && sequence->has_bundles;
    if (is_cleared || is_broken || sequence->scope == 0)
        *sequence = (Sequence){sequence->id, ++walker->scope_count, is_cleared,
                               sequence->has_bundles, .timebase = weft_proto(NULL, 0)};
    weft_interned_add(&bundles->interned, sequence->scope, fields[PACKET_INTERNED_DATA].bytes);

    if (fields[PACKET_DEFAULTS].number) {
        WEFT_PROTO_FIELDS(defaults, fields[PACKET_DEFAULTS].bytes, PACKET_CLOCK);
        WEFT_PROTO_FIELDS(event, defaults[DEFAULTS_TRACK_EVENT].bytes, EVENT_TRACK);
        WEFT_PROTO_FIELDS(sample, defaults[DEFAULTS_PERF_SAMPLE].bytes, SAMPLE_DEFAULTS_TIMEBASE);
        sequence->clock = (uint32_t)defaults[PACKET_CLOCK].value;
        sequence->track = event[EVENT_TRACK].value;
        sequence->timebase = sample[SAMPLE_DEFAULTS_TIMEBASE].bytes;
    }
}

/* One offset serves the whole trace, so that the order of the CPUs' events never changes. */
static void read_bundle(Walker *walker, Sequence *sequence, WeftProto bundle)
{
    WeftProtoField head[BUNDLE_DESCRIPTOR];
    Reader *reader = &walker->reader;
    weft_bundles_add(reader->bundles, bundle, sequence->scope, head);
    sequence->has_bundles = true;
    if (walker->has_ftrace_offset || !head[BUNDLE_CLOCK].value || reader->bundles->span.to == 0)
        return;
    uint64_t own = head[BUNDLE_FTRACE_TIME].value;
    int64_t boot = (int64_t)head[BUNDLE_BOOT_TIME].value;
    if (head[BUNDLE_CLOCK].value == FTRACE_CLOCK_MONO_RAW) {
        own = (uint64_t)reader->bundles->span.to;
        weft_clocks_convert(&reader->clocks, 0, BUILTIN_MONOTONIC_RAW, own, &boot);
    }
    walker->has_ftrace_offset = own != 0 && boot > 0;
    if (walker->has_ftrace_offset)
        walker->ftrace_offset = weft_event_time((uint64_t)boot) - weft_event_time(own);
}

static void add_info(const Walker *walker, const char *key, const char *value)
{
    if (*value)
        weft_machine_add(walker->reader.input->machine,
                         &(WeftRecord){WEFT_RECORD_INFO, .info = {key, value}});
}

static void read_system_info(Walker *walker, WeftProto info)
{
    WEFT_PROTO_FIELDS(fields, info, SYSTEM_CPU_COUNT);
    WEFT_PROTO_FIELDS(names, fields[SYSTEM_UTSNAME].bytes, UTSNAME_MACHINE);
    g_autofree char *release = weft_proto_string(names[UTSNAME_RELEASE].bytes);
    g_autofree char *architecture = weft_proto_string(names[UTSNAME_MACHINE].bytes);
    walker->cpu_count = (uint32_t)MIN(fields[SYSTEM_CPU_COUNT].value, WEFT_MAX_CPUS);
    if (walker->kernel_version[0] > 0)
        return;
    add_info(walker, "kernel", release);
    add_info(walker, "architecture", architecture);
    char *rest = release;
    for (size_t i = 0; i < G_N_ELEMENTS(walker->kernel_version); i++)
        walker->kernel_version[i] = (uint16_t)g_ascii_strtoull(rest + (*rest == '.'), &rest, 10);
}

/* A ring buffer that is full loses its oldest packets, and any other buffer its newest. */
static void read_stats(Walker *walker, WeftProto stats)
{
    for (WeftProtoField field; weft_proto_next(&stats, &field);) {
        if (field.number != STATS_BUFFER)
            continue;
        WEFT_PROTO_FIELDS(fields, field.bytes, BUFFER_DISCARDED);
        walker->missing.at_start |= fields[BUFFER_OVERWRITTEN].value > 0;
        walker->missing.at_end |= fields[BUFFER_DISCARDED].value > 0;
    }
}

static void read_early_thread(Walker *walker, Sequence *sequence, WeftProto thread)
{
    WEFT_PROTO_FIELDS(fields, thread, THREAD_REFERENCE_US);
    sequence->tid = weft_identities_add_thread(walker->reader.identities, thread);
    sequence->microseconds = fields[THREAD_REFERENCE_US].value;
}

/* `time` is negative if the packet has none that can be understood. */
static void read_content(Walker *walker, Sequence *sequence, const WeftProtoField *content,
                         int64_t time, bool is_readable)
{
    Reader *reader = &walker->reader;
    switch (content->number) {
    case PACKET_FTRACE_EVENTS:
        read_bundle(walker, sequence, content->bytes);
        break;
    case PACKET_PROCESS_TREE:
        weft_identities_add_tree(reader, content->bytes, time);
        break;
    case PACKET_TRACK_EVENT:
        if (is_readable)
            weft_tracks_add(reader, sequence, content->bytes, time);
        walker->skipped_count += !is_readable;
        break;
    case PACKET_TRACE_STATS:
        read_stats(walker, content->bytes);
        break;
    case PACKET_PROCESS_DESCRIPTOR:
        weft_identities_add_process(reader->identities, content->bytes);
        break;
    case PACKET_THREAD_DESCRIPTOR:
        read_early_thread(walker, sequence, content->bytes);
        break;
    case PACKET_SYSTEM_INFO:
        read_system_info(walker, content->bytes);
        break;
    case PACKET_TRACK_DESCRIPTOR:
        weft_tracks_describe(reader, content->bytes);
        break;
    case PACKET_MODULE_SYMBOLS:
        weft_callstacks_add_symbols(reader, content->bytes);
        break;
    case PACKET_PERF_SAMPLE:
        weft_samples_add(reader, sequence, content->bytes, time);
        break;
    case PACKET_STREAMING_PROFILE:
    case PACKET_STACK_SAMPLE:
        walker->has_other_samples = true;
        break;
    default:
        break;
    }
}

static void read_packet(Walker *walker, WeftProto packet)
{
    WeftProtoField fields[PACKET_MACHINE + 1];
    if (!weft_proto_gather(packet, fields, G_N_ELEMENTS(fields))) {
        walker->malformed_count++;
        walker->reader.bundles->drops++;
        return;
    }
    if (fields[PACKET_MACHINE].value) {
        walker->remote_count++;
        return;
    }
    if (fields[PACKET_SEQUENCE].value == WEFT_REPEAT_SEQUENCE)
        return;
    Clocks *clocks = &walker->reader.clocks;
    Sequence *sequence = weft_row_set_get(
        &walker->sequences, &(Sequence){.id = (uint32_t)fields[PACKET_SEQUENCE].value});
    follow_state(walker, sequence, fields);
    if (fields[PACKET_CLOCK_SNAPSHOT].number) {
        weft_clocks_add_snapshot(clocks, sequence->id, fields[PACKET_CLOCK_SNAPSHOT].bytes);
        return;
    }

    const bool is_readable =
        sequence->has_state || !(fields[PACKET_SEQUENCE_FLAGS].value & SEQUENCE_NEEDS_STATE);
    const uint32_t clock =
        fields[PACKET_CLOCK].number ? (uint32_t)fields[PACKET_CLOCK].value : sequence->clock;
    int64_t time = -1;
    if (is_readable && fields[PACKET_TIMESTAMP].number &&
        weft_clocks_convert(clocks, sequence->id, clock, fields[PACKET_TIMESTAMP].value, &time))
        time = weft_event_time((uint64_t)time);
    else
        time = -1;
    if (time > 0)
        weft_span_extend(&walker->packet_span, time);
    for (WeftProtoField field; weft_proto_next(&packet, &field);)
        if (field.type == WEFT_WIRE_BYTES)
            read_content(walker, sequence, &field, time, is_readable);
}

/* Returns false for a packet that is not compressed. */
static bool find_compressed(WeftProto packet, WeftProtoField *field)
{
    while (weft_proto_next(&packet, field))
        if (field->number == PACKET_DEFLATED || field->number == PACKET_ZSTD)
            return true;
    return false;
}

/* Compressed packets hold no compressed packets in turn. */
static void read_compressed(Walker *walker, const WeftProtoField *field)
{
    const size_t limit = weft_unpacked_size_limit(walker->reader.input->size);
    WeftUnpacked outcome;
    GBytes *bytes =
        weft_decompress_part(field->bytes.next, weft_proto_left(field->bytes),
                             field->number == PACKET_ZSTD, limit - walker->unpacked_size, &outcome);
    g_ptr_array_add(walker->reader.bundles->buffers, bytes);
    walker->unpacked_size += g_bytes_get_size(bytes);
    walker->is_too_large = outcome == WEFT_UNPACKED_TOO_LARGE;

    /* Only the end of a stream shows whether any of it is right. */
    WeftProto rest = weft_proto(g_bytes_get_data(bytes, NULL),
                                outcome == WEFT_UNPACKED_WHOLE ? g_bytes_get_size(bytes) : 0);
    bool is_sound = outcome == WEFT_UNPACKED_WHOLE;
    for (WeftProtoField packet, inner; weft_proto_next(&rest, &packet);) {
        if (find_compressed(packet.bytes, &inner))
            is_sound = false;
        else
            read_packet(walker, packet.bytes);
    }
    if (!is_sound || weft_proto_left(rest) > 0) {
        walker->malformed_count++;
        walker->reader.bundles->drops++;
    }
}

static bool read_packets(Walker *walker, GError **error)
{
    const WeftInput *input = walker->reader.input;
    WeftProto rest = weft_proto(input->data, input->size);
    size_t done = 0, reported = 0;
    for (WeftProtoField packet, inner; weft_proto_next(&rest, &packet) &&
                                       packet.number == TRACE_PACKET && !walker->is_too_large;) {
        if (find_compressed(packet.bytes, &inner))
            read_compressed(walker, &inner);
        else
            read_packet(walker, packet.bytes);
        done = (size_t)(rest.next - input->data);
        if (done - reported < STEP)
            continue;
        weft_input_release(input, input->data + reported, done - reported);
        reported = done;
        if (!weft_input_advance(input, 0, error))
            return false;
    }
    if (walker->is_too_large)
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_TOO_LARGE,
                    "%s unpacks to more than %zu MiB, which is the limit for it. Unpack it first "
                    "with `traceconv decompress_packets`, and open that.",
                    input->name, weft_unpacked_size_limit(input->size) >> 20);
    else if (walker->reader.bundles->has_too_many_cpus)
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_TOO_LARGE,
                    "%s has more than 8,192 CPUs, which is more than Weft can hold. If the file is "
                    "damaged, copy it again.",
                    input->name);
    else if (done < input->size)
        weft_machine_warn_cut(
            input->machine,
            "The file is cut short or damaged at byte %zu, and is shown as far as "
            "that. Copy it again if you can.",
            done);
    walker->missing.at_end |= done < input->size;
    return !walker->is_too_large && !walker->reader.bundles->has_too_many_cpus;
}

static void warn_of_flaws(const Walker *walker)
{
    WeftMachine *machine = walker->reader.input->machine;
    const uint64_t malformed = walker->malformed_count + walker->reader.bundles->malformed_count;
    if (malformed > 0)
        weft_machine_warn_damaged(machine,
                                  "The file is damaged in %" PRIu64
                                  " of its packets; what was there "
                                  "counts as lost. Copy it again if you can.",
                                  malformed);
    if (walker->skipped_count > 0)
        weft_machine_warn(machine,
                          "%" PRIu64 " track events were left out, because Perfetto had dropped "
                          "packets that they refer to. Record with a larger buffer, or set "
                          "incremental_state_config.clear_period_ms.",
                          walker->skipped_count);
    if (walker->reader.bundles->lacks_wakers)
        weft_machine_warn(machine, "This trace lists every wakeup under one CPU, as systing does, "
                                   "so it does not tell who woke a thread. `weft record` does.");
    if (walker->has_other_samples)
        weft_machine_warn(machine,
                          "The trace has stack samples that did not come from perf events, "
                          "such as Chrome's. They need not be of CPU time, and were left "
                          "out. Record with the data source linux.perf.");
    if (walker->remote_count > 0)
        weft_machine_warn(machine,
                          "The trace covers several machines, and only the one that recorded it "
                          "is shown. Record on another machine itself to see that one.");
}

/* The schedule sets the trace's range. Without one, whatever else has a time does. */
static void start_session(const Walker *walker, bool has_schedule, int64_t sample_period)
{
    const Reader *reader = &walker->reader;
    WeftRange span = reader->span;
    if (reader->bundles->span.to > 0) {
        weft_span_extend(&span, reader->bundles->span.from + walker->ftrace_offset);
        weft_span_extend(&span, reader->bundles->span.to + walker->ftrace_offset);
    }
    if (span.from > span.to)
        span = walker->packet_span;
    const bool is_stated = !has_schedule && span.from <= span.to;
    const WeftSessionRecord session = {is_stated ? span.from : 0, walker->cpu_count, sample_period,
                                       .page_header = ""};
    weft_machine_add(reader->input->machine,
                     &(WeftRecord){WEFT_RECORD_SESSION, .session = session});
    if (is_stated)
        weft_machine_add(reader->input->machine,
                         &(WeftRecord){WEFT_RECORD_PROGRESS, .progress = {span.to + 1}});
}

/* `version` is 0 where the trace does not tell it. */
static void settle_states(Bundles *bundles, const int version[2])
{
    if (version[0] == 0)
        return;
    bundles->state_traits &= STATES_HAVE_MASKS;
    if (version[0] < 4 || (version[0] == 4 && version[1] < 14))
        bundles->state_traits |= STATES_ARE_EARLY;
    else if (version[0] == 4)
        bundles->state_traits |= STATES_MAY_BE_SHIFTED;
}

/* The trace takes the bundles, with or without success. */
static bool feed(Walker *walker, GError **error)
{
    Reader *reader = &walker->reader;
    Bundles *bundles = reader->bundles;
    g_autoptr(GArray) schedule = g_array_new(FALSE, FALSE, sizeof(WeftSchedEvent));
    weft_wprof_take(reader, weft_tracks_settle(reader), bundles->span.to > 0 ? NULL : schedule);
    bundles->lacks_wakers = weft_bundles_lack_wakers(bundles);
    start_session(walker, bundles->switch_count + schedule->len > 0, weft_samples_feed(reader));
    weft_callstacks_feed_blocked_reasons(reader, walker->ftrace_offset);
    weft_identities_feed(reader);
    warn_of_flaws(walker);
    g_array_sort(schedule, weft_compare_times);
    for (guint i = 0; i < schedule->len; i++)
        weft_machine_feed(reader->input->machine, &g_array_index(schedule, WeftSchedEvent, i));

    settle_states(bundles, walker->kernel_version);
    walker->missing.at_start &= !bundles->tells_of_start;
    WeftPageSet *set = weft_bundles_into_pages(bundles, walker->missing);
    set->clock.offset = (uint64_t)walker->ftrace_offset;
    if (!weft_page_set_load(set, reader->input, NULL, NULL, error))
        return false;
    /* After the events, since the machine ignores atrace's marks once it has had others. */
    weft_tracks_feed(reader);
    return true;
}

bool weft_perfetto_read(const WeftInput *input, GError **error)
{
    Walker walker = {
        .reader = {input, weft_bundles_create(), .identities = weft_identities_create(),
                   .stacks = weft_callstacks_create(input), .samples = weft_samples_create(),
                   .tracks = weft_tracks_create(), .span = {INT64_MAX, 0}},
        .packet_span = {INT64_MAX, 0},
    };
    Reader *reader = &walker.reader;
    reader->interned = &reader->bundles->interned;
    weft_clocks_init(&reader->clocks);
    weft_row_set_init(&walker.sequences, sizeof(Sequence), sizeof(uint32_t));

    bool is_read = read_packets(&walker, error);
    if (is_read)
        is_read = feed(&walker, error);
    else
        weft_bundles_destroy(reader->bundles);

    weft_row_set_deinit(&walker.sequences);
    weft_clocks_deinit(&reader->clocks);
    weft_identities_destroy(reader->identities);
    weft_callstacks_destroy(reader->stacks);
    weft_samples_destroy(reader->samples);
    weft_tracks_destroy(reader->tracks);
    return is_read;
}
