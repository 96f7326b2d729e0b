/* Sorts stack samples into those of the CPU profile, those of waits, and the rest. */
#include "analysis/import/perf/common.h"
#include "analysis/import/perfetto/reader.h"
#include "analysis/model/index/search.h"

typedef struct {
    WeftSampleRecord record;
    WeftProto timebase;
    uint64_t callstack;
    uint32_t scope;
    bool is_cut;
} Sample;

struct Samples {
    GArray *all; /* Sample */
    uint64_t unreadable_count;
    uint64_t counts[WEFT_MAX_CPUS]; /* the last of each CPU, where they are sums of weights */
};

Samples *weft_samples_create(void)
{
    Samples *samples = g_new0(Samples, 1);
    samples->all = g_array_new(FALSE, FALSE, sizeof(Sample));
    return samples;
}

void weft_samples_destroy(Samples *samples)
{
    g_array_unref(samples->all);
    g_free(samples);
}

static void keep(Reader *reader, const Sample *sample)
{
    g_array_append_vals(reader->samples->all, sample, 1);
    weft_span_extend(&reader->span, sample->record.time);
}

static void lose(const Reader *reader, int64_t time, uint32_t cpu, uint64_t count)
{
    weft_machine_add(
        reader->input->machine,
        &(WeftRecord){WEFT_RECORD_LOSS, .loss = {time, time, WEFT_LOSS_SAMPLES, cpu, count}});
}

/* 0 unless Weft wrote the count. That of traced_perf also grows while no task is sampled. */
static uint32_t take_weight(Samples *samples, WeftProto timebase, uint32_t cpu, uint64_t count)
{
    WEFT_PROTO_FIELDS(fields, timebase, TIMEBASE_NAME);
    if (!weft_proto_is(fields[TIMEBASE_NAME].bytes, WEFT_WEIGHT_TIMEBASE))
        return 0;
    uint64_t *last = &samples->counts[cpu == WEFT_NO_CPU ? 0 : cpu];
    const uint64_t weight = count - *last;
    *last = count;
    return weight <= UINT32_MAX ? (uint32_t)weight : 0;
}

void weft_samples_add(Reader *reader, const Sequence *sequence, WeftProto message, int64_t time)
{
    WEFT_PROTO_FIELDS(fields, message, SAMPLE_PRODUCER_EVENT);
    const uint32_t cpu = fields[SAMPLE_CPU].number && fields[SAMPLE_CPU].value < WEFT_MAX_CPUS
                             ? (uint32_t)fields[SAMPLE_CPU].value
                             : WEFT_NO_CPU;
    if (fields[SAMPLE_RECORDS_LOST].value)
        lose(reader, time, cpu, fields[SAMPLE_RECORDS_LOST].value);
    else if (fields[SAMPLE_PRODUCER_EVENT].number)
        weft_machine_warn(reader->input->machine,
                          "Perfetto's profiler stopped early, as it does when it uses too much "
                          "memory, so the samples cover only the start of the trace.");
    else if (time < 0)
        reader->samples->unreadable_count++;
    else
        keep(reader, &(Sample){{time, cpu, (int32_t)fields[SAMPLE_TID].value,
                                .pid = (int32_t)fields[SAMPLE_PID].value,
                                .weight = take_weight(reader->samples, sequence->timebase, cpu,
                                                      fields[SAMPLE_TIMEBASE_COUNT].value)},
                               sequence->timebase,
                               fields[SAMPLE_CALLSTACK].value,
                               sequence->scope,
                               fields[SAMPLE_UNWIND_ERROR].number &&
                                   fields[SAMPLE_UNWIND_ERROR].value != NO_UNWIND_ERROR});
}

void weft_samples_add_tick(Reader *reader, const WeftSampleRecord *tick, uint32_t scope,
                           uint64_t callstack)
{
    keep(reader, &(Sample){*tick, .callstack = callstack, .scope = scope});
}

/* The event that is counted, in perf's words. With none stated, it is the clock. */
static char *event_name(WeftProto timebase)
{
    static const char *const counters[] = {
        "cpu-clock",        "cpu-clock",    "page-faults",  "task-clock",    "context-switches",
        "cpu-migrations",   "minor-faults", "major-faults", [10] = "cycles", "instructions",
        "cache-references", "cache-misses", "branches",     "branch-misses", [19] = "ref-cycles",
    };
    WEFT_PROTO_FIELDS(fields, timebase, TIMEBASE_NAME);
    WEFT_PROTO_FIELDS(tracepoint, fields[TIMEBASE_TRACEPOINT].bytes, TRACEPOINT_NAME);
    const uint64_t counter = fields[TIMEBASE_COUNTER].value;
    if (fields[TIMEBASE_TRACEPOINT].number)
        return weft_proto_string(tracepoint[TRACEPOINT_NAME].bytes);
    if (!fields[TIMEBASE_RAW_EVENT].number && counter < G_N_ELEMENTS(counters) && counters[counter])
        return g_strdup(counters[counter]);
    return fields[TIMEBASE_NAME].number ? weft_proto_string(fields[TIMEBASE_NAME].bytes)
                                        : g_strdup("a hardware counter");
}

typedef enum {
    USE_SWITCH, /* where a thread blocked */
    USE_EVENT,  /* a profile only if there is none by the clock */
    USE_TIME,
} Use;

typedef struct {
    const uint8_t *key;
    char *event;
    Use use;
    int64_t period; /* 0 if not known */
} Timebase;

static void read_timebase(Timebase *timebase, WeftProto message)
{
    if (timebase->event && timebase->key == message.next)
        return;
    g_free(timebase->event);
    *timebase = (Timebase){message.next, event_name(message), USE_EVENT, 0};
    if (g_str_has_suffix(timebase->event, "sched_switch") ||
        g_strcmp0(timebase->event, "context-switches") == 0)
        timebase->use = USE_SWITCH;
    else if (weft_perf_event_measures_time(timebase->event))
        timebase->use = USE_TIME;
    WEFT_PROTO_FIELDS(fields, message, TIMEBASE_FREQUENCY);
    const uint64_t second = 1000000000;
    if (fields[TIMEBASE_FREQUENCY].value)
        timebase->period = (int64_t)(second / fields[TIMEBASE_FREQUENCY].value);
    else if (g_str_has_suffix(timebase->event, "-clock"))
        timebase->period = (int64_t)MIN(fields[TIMEBASE_PERIOD].value, second);
}

/* The event of the profile: the first that measures time, or else the first but for switches. */
static char *choose_event(const GArray *samples)
{
    Timebase timebase = {0};
    char *chosen = NULL;
    Use best = USE_SWITCH;
    for (guint i = 0; i < samples->len && best != USE_TIME; i++) {
        read_timebase(&timebase, g_array_index(samples, Sample, i).timebase);
        if (timebase.use > best) {
            best = timebase.use;
            g_free(chosen);
            chosen = g_strdup(timebase.event);
        }
    }
    g_free(timebase.event);
    return chosen;
}

typedef struct {
    Timebase timebase;
    const char *event; /* of the profile */
    WeftPeriodEstimate estimate;
    int64_t period;
    uint64_t profiled_count;
} Feeder;

static void feed_sample(Reader *reader, Feeder *feeder, const Sample *sample)
{
    WeftMachine *machine = reader->input->machine;
    WeftSampleRecord record = sample->record;
    record.stack = weft_callstacks_find(reader, sample->scope, sample->callstack, sample->is_cut);
    read_timebase(&feeder->timebase, sample->timebase);
    const uint32_t at_switch = weft_callstacks_at_switch(reader, record.stack);
    if (at_switch || feeder->timebase.use == USE_SWITCH) {
        const WeftBlockRecord block = {record.time, record.tid,
                                       at_switch ? at_switch : record.stack, .sampled = 1};
        weft_machine_add(machine, &(WeftRecord){WEFT_RECORD_BLOCK, .block = block});
    } else if (g_str_equal(feeder->timebase.event, feeder->event)) {
        record.weight = record.weight ? record.weight : (uint32_t)feeder->timebase.period;
        weft_machine_add(machine, &(WeftRecord){WEFT_RECORD_SAMPLE, .sample = record});
        weft_period_estimate_add(&feeder->estimate, record.tid, record.time, 0);
        feeder->period = feeder->period ? feeder->period : feeder->timebase.period;
        feeder->profiled_count++;
    }
}

int64_t weft_samples_feed(Reader *reader)
{
    WeftMachine *machine = reader->input->machine;
    const Samples *samples = reader->samples;
    g_array_sort(samples->all, weft_compare_times);
    g_autofree char *event = choose_event(samples->all);
    Feeder feeder = {.event = event};
    weft_period_estimate_init(&feeder.estimate);
    for (guint i = 0; i < samples->all->len; i++)
        feed_sample(reader, &feeder, &g_array_index(samples->all, Sample, i));
    g_free(feeder.timebase.event);
    const int64_t estimate = weft_period_estimate_finish(&feeder.estimate).period;

    weft_machine_count_other_samples(machine, samples->all->len - feeder.profiled_count +
                                                  samples->unreadable_count);
    if (samples->unreadable_count > 0)
        lose(reader, 0, WEFT_NO_CPU, samples->unreadable_count);
    if (feeder.profiled_count == 0)
        return 0;
    if (!weft_perf_event_measures_time(event))
        weft_perf_warn_of_event(machine, event);
    return feeder.period ? feeder.period : estimate;
}
