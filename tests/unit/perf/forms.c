#include "tests/unit/perf/forms.h"

#include "analysis/import/perf/data_file.h"
#include "format/protobuf/wire.h"

#include <sys/utsname.h>
#include <zstd.h>

enum {
    SWITCH_ID = 1,
    CLOCK_ID = 2,
    FORMAT_ID = 300,
    SETTINGS_SIZE = 200,
    STACK = 0x9000
};

#define COMMON_FIELDS                                                                              \
    (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU)
#define MILLISECOND 1000000

typedef struct {
    uint64_t milliseconds;
    uint32_t cpu;
    uint32_t tid;
} Moment;

static const char switch_format[] =
    "name: sched_switch\nID: 300\nformat:\n"
    "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
    "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
    "\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
    "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
    "\tfield:char prev_comm[16];\toffset:8;\tsize:16;\tsigned:0;\n"
    "\tfield:pid_t prev_pid;\toffset:24;\tsize:4;\tsigned:1;\n"
    "\tfield:int prev_state;\toffset:28;\tsize:4;\tsigned:1;\n"
    "\tfield:char next_comm[16];\toffset:32;\tsize:16;\tsigned:0;\n"
    "\tfield:pid_t next_pid;\toffset:48;\tsize:4;\tsigned:1;\n\n"
    "print fmt: \"%s\", __print_flags(REC->prev_state, \"|\", { 0x01, \"S\" }, { 0x02, \"D\" })\n";

const char form_script[] =
    "swapper 0/0 [000] 0.001000: sched:sched_switch: prev_comm=swapper/0 prev_pid=0 prev_prio=120 "
    "prev_state=R ==> next_comm=app next_pid=100 next_prio=120\n"
    "swapper 0/0 [001] 0.002000: sched:sched_switch: prev_comm=swapper/1 prev_pid=0 prev_prio=120 "
    "prev_state=R ==> next_comm=io thread next_pid=101 next_prio=120\n"
    "app 100/100 [000] 0.003000: 250000 cpu-clock:ppp: \n"
    "\t 1304 leaf+0x4 (/bin/app)\n\t 12f0 outer+0xc (/bin/app)\n\n"
    "io thread 100/101 [001] 0.003000: 250000 cpu-clock:ppp: \n"
    "\t 1304 leaf+0x4 (/bin/app)\n\t 12f0 outer+0xc (/bin/app)\n\n"
    "app 100/100 [000] 0.004000: sched:sched_switch: prev_comm=app prev_pid=100 prev_prio=120 "
    "prev_state=S ==> next_comm=swapper/0 next_pid=0 next_prio=120\n"
    "\tffffffff81000010 __schedule+0x10 ([kernel.kallsyms])\n\t 12f0 outer+0xc (/bin/app)\n\n"
    "io thread 100/101 [001] 0.005000: sched:sched_switch: prev_comm=io thread prev_pid=101 "
    "prev_prio=120 prev_state=S ==> next_comm=swapper/1 next_pid=0 next_prio=120\n"
    "swapper 0/0 [000] 0.006000: sched:sched_switch: prev_comm=swapper/0 prev_pid=0 prev_prio=120 "
    "prev_state=R ==> next_comm=app next_pid=100 next_prio=120\n"
    "app 100/100 [000] 0.007000: sched:sched_switch: prev_comm=app prev_pid=100 prev_prio=120 "
    "prev_state=R+ ==> next_comm=swapper/0 next_pid=0 next_prio=120\n";

static void put(GString *out, uint64_t value, size_t size)
{
    g_string_set_size(out, out->len + size);
    weft_store(out->str + out->len - size, value, size);
}

static void put_bytes(GString *out, const void *bytes, size_t size)
{
    g_string_append_len(out, bytes, (gssize)size);
}

/* Pads `text` with zeros to a multiple of `unit` bytes. */
static void put_text(GString *out, const char *text, size_t unit)
{
    g_string_append(out, text);
    for (size_t i = strlen(text) % unit; i < unit; i++)
        g_string_append_c(out, '\0');
}

static size_t begin_record(GString *out, uint32_t type, uint16_t misc)
{
    put(out, type | (uint64_t)misc << 32, 8);
    return out->len - 8;
}

static void end_record(GString *out, size_t start)
{
    weft_store(out->str + start + 6, out->len - start, 2);
}

static void put_moment(GString *out, Moment moment)
{
    put(out, moment.tid ? BENCH_PID : 0, 4);
    put(out, moment.tid, 4);
    put(out, moment.milliseconds * MILLISECOND, 8);
    put(out, moment.cpu, 8);
}

static void end_with_trailer(GString *out, size_t start, Moment moment)
{
    put_moment(out, moment);
    put(out, CLOCK_ID, 8);
    end_record(out, start);
}

static const char *name_of(uint32_t tid)
{
    return tid == 0 ? "swapper" : tid == BENCH_PID ? "app" : "io thread";
}

static void put_switch(GString *out, PerfForm form, Moment moment, bool sleeps, uint32_t next)
{
    if (form.has_switch_records) {
        uint16_t misc = next ? 0 : PERF_RECORD_MISC_SWITCH_OUT;
        misc |= next || sleeps ? 0 : PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
        moment.tid += next;
        end_with_trailer(out, begin_record(out, PERF_RECORD_SWITCH, misc), moment);
        return;
    }
    size_t start = begin_record(out, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL);
    put(out, SWITCH_ID, 8);
    put_moment(out, moment);
    put(out, 52, 4);
    put(out, FORMAT_ID | (uint64_t)moment.tid << 32, 8);
    put_text(out, name_of(moment.tid), 16);
    put(out, moment.tid | (uint64_t)sleeps << 32, 8);
    put_text(out, name_of(next), 16);
    put(out, next, 4);
    end_record(out, start);
}

/* The first thread's sample has a stack copy, and the other's only a chain. */
static void put_sample(GString *out, PerfForm form, Moment moment)
{
    uint64_t pc = fixture_symbol(FORM_PROGRAM, "at_store", NULL);
    uint64_t link = fixture_symbol(FORM_PROGRAM, "at_outer", NULL);
    uint64_t outermost = fixture_symbol(FORM_PROGRAM, "at_start", NULL);
    const uint64_t chain[] = {3, PERF_CONTEXT_USER, pc, link};
    const uint64_t copy[] = {PERF_SAMPLE_REGS_ABI_64, link, STACK, pc, 24, 0, outermost, 0, 16};
    const uint64_t no_copy[] = {PERF_SAMPLE_REGS_ABI_NONE, 0};
    size_t start = begin_record(out, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
    put(out, CLOCK_ID, 8);
    put_moment(out, moment);
    if (form.counts_cycles)
        put(out, moment.tid == BENCH_PID ? 30000 : 970000, 8);
    put_bytes(out, chain, sizeof chain);
    if (moment.tid == BENCH_PID)
        put_bytes(out, copy, sizeof copy);
    else
        put_bytes(out, no_copy, sizeof no_copy);
    end_record(out, start);
}

static void put_process(GString *out, const WeftMapping *mapping)
{
    for (uint32_t tid = BENCH_PID; tid <= BENCH_PID + 1; tid++) {
        size_t start = begin_record(out, PERF_RECORD_COMM, 0);
        put(out, BENCH_PID | (uint64_t)tid << 32, 8);
        put_text(out, name_of(tid), 8);
        end_with_trailer(out, start, (Moment){0});
    }
    size_t start = begin_record(out, PERF_RECORD_MMAP, PERF_RECORD_MISC_USER);
    const uint64_t fields[] = {BENCH_PID, mapping->start, mapping->end - mapping->start,
                               mapping->file_offset};
    put_bytes(out, fields, sizeof fields);
    put_text(out, mapping->path, 8);
    end_with_trailer(out, start, (Moment){0});
}

/* As in a real file, each CPU's records come together. Compression cuts through them. */
static void put_records(GString *out, PerfForm form, const WeftMapping *mapping)
{
    g_autoptr(GString) plain = g_string_new(NULL);
    put_process(out, mapping);
    put_switch(plain, form, (Moment){1, 0, 0}, false, 100);
    put_sample(plain, form, (Moment){3, 0, 100});
    put_switch(plain, form, (Moment){4, 0, 100}, true, 0);
    if (form.has_loss) {
        size_t start = begin_record(plain, PERF_RECORD_LOST, 0);
        put_bytes(plain, (uint64_t[]){SWITCH_ID, 9}, 16);
        end_with_trailer(plain, start, (Moment){6, 0, 0});
    }
    put_switch(plain, form, (Moment){6, 0, 0}, false, 100);
    put_switch(plain, form, (Moment){7, 0, 100}, false, 0);
    for (uint32_t time = 9; time < 9 + 3 * form.more_runs; time += 3) {
        put_switch(plain, form, (Moment){time, 0, 0}, false, 100);
        put_sample(plain, form, (Moment){time + 1, 0, 100});
        put_switch(plain, form, (Moment){time + 2, 0, 100}, false, 0);
    }
    put_switch(plain, form, (Moment){2, 1, 0}, false, 101);
    put_sample(plain, form, (Moment){3, 1, 101});
    put_switch(plain, form, (Moment){5, 1, 101}, true, 0);
    if (!form.is_compressed) {
        put_bytes(out, plain->str, plain->len);
        return;
    }
    char packed[2048];
    size_t size = ZSTD_compress(packed, sizeof packed, plain->str, plain->len, 1);
    size_t start = begin_record(out, WEFT_PERF_COMPRESSED, 0);
    put_bytes(out, packed, size / 2);
    end_record(out, start);
    start = begin_record(out, WEFT_PERF_COMPRESSED_ALIGNED, 0);
    put(out, size - size / 2, 8);
    put_bytes(out, packed + size / 2, size - size / 2);
    put(out, 0, 3);
    end_record(out, start);
}

/* These are larger than any kernel's, as those of a newer perf would be. */
static void put_settings(GString *out, PerfForm form, uint64_t id)
{
    union {
        struct perf_event_attr settings;
        uint8_t bytes[SETTINGS_SIZE];
    } padded = {.bytes = {0}};
    padded.settings.type = id == SWITCH_ID ? PERF_TYPE_TRACEPOINT : PERF_TYPE_SOFTWARE;
    padded.settings.size = SETTINGS_SIZE;
    padded.settings.sample_period = id == SWITCH_ID ? 1 : FORM_PERIOD;
    padded.settings.sample_type =
        COMMON_FIELDS |
        (id == SWITCH_ID ? PERF_SAMPLE_RAW
                         : PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
    if (id == CLOCK_ID && form.counts_cycles) {
        padded.settings.type = PERF_TYPE_HARDWARE;
        padded.settings.freq = 1;
        padded.settings.sample_freq = 4000;
        padded.settings.sample_type |= PERF_SAMPLE_PERIOD;
    }
    padded.settings.sample_id_all = 1;
    padded.settings.sample_regs_user = UINT64_C(7) << WEFT_ARM64_LR;
    put_bytes(out, &padded, sizeof padded);
}

static void put_tracing_data(GString *out)
{
    put_bytes(out, "\x17\x08\x44tracing0.6\0\0\x08\0\x10\0\0", 20);
    for (const char *const *part = ARGS("header_page", "header_event"); *part; part++) {
        put_text(out, *part, 1);
        put(out, 0, 8);
    }
    put(out, UINT64_C(1) << 32, 8);
    put_text(out, "sched", 1);
    put(out, 1, 4);
    put(out, strlen(switch_format), 8);
    g_string_append(out, switch_format);
}

static void put_build_id(GString *out, const WeftMapping *mapping)
{
    uint8_t field[24] = {[20] = (uint8_t)mapping->build_id_size};
    memcpy(field, mapping->build_id, mapping->build_id_size);
    size_t start = begin_record(out, WEFT_PERF_BUILD_ID, 1 << 15);
    put(out, UINT32_MAX, 4);
    put_bytes(out, field, sizeof field);
    put_text(out, mapping->path, 8);
    end_record(out, start);
}

static void put_architecture(GString *out)
{
    put(out, 8, 4);
    put_text(out, "aarch64", 8);
}

static void put_pipe(GString *out, PerfForm form, const WeftMapping *mapping)
{
    put(out, 16, 8);
    for (uint64_t id = SWITCH_ID; id <= CLOCK_ID; id++) {
        size_t start = begin_record(out, WEFT_PERF_ATTRIBUTE, 0);
        put_settings(out, form, id);
        put(out, id, 8);
        end_record(out, start);
    }
    size_t start = begin_record(out, WEFT_PERF_FEATURE, 0);
    put(out, 6, 8);
    put_architecture(out);
    end_record(out, start);
    start = begin_record(out, WEFT_PERF_TRACING_DATA, 0);
    put(out, 0, 8);
    end_record(out, start);
    put_tracing_data(out);
    weft_store(out->str + start + 8, out->len - start - 16, 4);
    put_build_id(out, mapping);
    put_records(out, form, mapping);
}

/* Fills in the offset and size at `entry`, for what has been put since `start`. */
static size_t end_section(GString *out, size_t entry, size_t start)
{
    weft_store(out->str + entry, start, 8);
    weft_store(out->str + entry + 8, out->len - start, 8);
    return out->len;
}

static void put_file(GString *out, PerfForm form, const WeftMapping *mapping)
{
    enum {
        HEADER_SIZE = 104,
        SETTINGS_ENTRY = 24,
        RECORDS_ENTRY = 40
    };
    const uint64_t features = 1 << 1 | 1 << 2 | 1 << 6;
    const uint64_t header[] = {HEADER_SIZE, SETTINGS_SIZE + 16, [8] = features, [12] = SWITCH_ID,
                               CLOCK_ID};
    put_bytes(out, header, sizeof header);
    size_t start = out->len;
    for (uint64_t id = SWITCH_ID; id <= CLOCK_ID; id++) {
        put_settings(out, form, id);
        put_bytes(out, (uint64_t[]){HEADER_SIZE + 8 * (id - SWITCH_ID), 8}, 16);
    }
    start = end_section(out, SETTINGS_ENTRY, start);
    put_records(out, form, mapping);
    size_t table = end_section(out, RECORDS_ENTRY, start);
    start = g_string_set_size(out, table + 48)->len;
    put_tracing_data(out);
    start = end_section(out, table, start);
    put_build_id(out, mapping);
    start = end_section(out, table + 16, start);
    put_architecture(out);
    end_section(out, table + 32, start);
}

GBytes *form_perf_data(PerfForm form)
{
    uint8_t id[20];
    WeftMapping mapping = fixture_mapping(FORM_PROGRAM, id);
    mapping.path = form.path ? form.path : FORM_PROGRAM;
    GString *out = g_string_new("PERFILE2");
    (form.is_pipe ? put_pipe : put_file)(out, form, &mapping);
    return g_string_free_to_bytes(out);
}

GBytes *form_two_kinds_of_core(void)
{
    GString *out = g_string_new(WEFT_PERF_MAGIC);
    put(out, 16, 8);
    g_autoptr(GString) names = g_string_new(NULL);
    for (uint32_t id = 1; id <= 2; id++) {
        const struct perf_event_attr settings = {PERF_TYPE_MAX + id, sizeof settings, 0x11,
                                                 .sample_type = COMMON_FIELDS};
        size_t start = begin_record(out, WEFT_PERF_ATTRIBUTE, 0);
        put_bytes(out, &settings, sizeof settings);
        put(out, id, 8);
        end_record(out, start);
        start = begin_record(out, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
        put(out, id, 8);
        put_moment(out, (Moment){id, id, BENCH_PID});
        end_record(out, start);
        put(names, UINT64_C(32) << 32, 8); /* no ids, and the size of the name */
        put_text(names, id == 1 ? "armv8_cortex_a53/cycles/P" : "armv8_cortex_a72/cycles/P", 32);
    }
    const size_t start = begin_record(out, WEFT_PERF_FEATURE, 0);
    put(out, 12, 8); /* the names of events */
    put(out, 2, 8);  /* two, with settings of no size */
    put_bytes(out, names->str, names->len);
    end_record(out, start);
    return g_string_free_to_bytes(out);
}

GBytes *form_kernel_sample(const char *anchor, uint64_t base, uint64_t address)
{
    GString *out = g_string_new("PERFILE2");
    put(out, 16, 8);
    size_t start = begin_record(out, WEFT_PERF_ATTRIBUTE, 0);
    put_settings(out, (PerfForm){0}, CLOCK_ID);
    put(out, CLOCK_ID, 8);
    end_record(out, start);
    struct utsname here;
    uname(&here);
    for (uint64_t feature = 3; feature <= 4; feature++) {
        start = begin_record(out, WEFT_PERF_FEATURE, 0);
        put(out, feature, 8);
        put(out, 128, 4);
        put_text(out, feature == 3 ? here.nodename : here.release, 128);
        end_record(out, start);
    }
    start = begin_record(out, PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL);
    put_bytes(out, (uint64_t[]){UINT32_MAX, base, 1 << 26, base}, 32);
    g_autofree char *name = g_strconcat("[kernel.kallsyms]", anchor, NULL);
    put_text(out, name, 8);
    end_with_trailer(out, start, (Moment){0});
    start = begin_record(out, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL);
    put(out, CLOCK_ID, 8);
    put_moment(out, (Moment){1, 0, BENCH_PID});
    put_bytes(out, (uint64_t[]){2, PERF_CONTEXT_KERNEL, address, PERF_SAMPLE_REGS_ABI_NONE, 0}, 40);
    end_record(out, start);
    return g_string_free_to_bytes(out);
}

GBytes *form_profile(size_t word_size, const char *path)
{
    uint8_t id[20];
    WeftMapping mapping = fixture_mapping(FORM_PROGRAM, id);
    uint64_t leaf = fixture_symbol(FORM_PROGRAM, "at_store", NULL) - BENCH_BIAS;
    uint64_t outer = fixture_symbol(FORM_PROGRAM, "at_outer", NULL) - BENCH_BIAS;
    const uint64_t words[] = {0, 3, 0, 10000, 0, 3, 3, leaf, leaf, outer, 2, 1, outer, 0, 1, 0};
    GString *out = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        put(out, words[i], word_size);
    g_string_append_printf(out, "build=%s\n%lx-%lx r-xp %lx 00:00 0    $build\n", path,
                           mapping.start - BENCH_BIAS, mapping.end - BENCH_BIAS,
                           mapping.file_offset);
    return g_string_free_to_bytes(out);
}

const PprofForm form_pprof_go = {
    {{"samples", "count"}, {"cpu", "nanoseconds"}}, {{3, 30000000}, {2, 20000000}}, "cpu", false};

/* A message whose fields, from 1 on, are these numbers. */
#define PUT_NUMBERS(out, field, ...)                                                               \
    put_numbers(out, field, (uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}) / 8)

static void put_numbers(GByteArray *out, uint32_t field, const uint64_t *numbers, size_t count)
{
    const guint start = weft_proto_open(out, field);
    for (uint32_t i = 0; i < count; i++)
        weft_proto_put_number(out, i + 1, numbers[i]);
    weft_proto_close(out, start);
}

static uint64_t add_string(GPtrArray *strings, const char *text)
{
    g_ptr_array_add(strings, (char *)text);
    return strings->len - 1;
}

static void put_location(GByteArray *out, PprofForm form, uint64_t id, const char *symbol)
{
    const guint start = weft_proto_open(out, 4);
    weft_proto_put_number(out, 1, id);
    weft_proto_put_number(out, 2, 7);
    weft_proto_put_number(out, 3, fixture_symbol(FORM_PROGRAM, symbol, NULL));
    for (uint64_t function = id; function <= 2 && !form.lacks_names; function++)
        PUT_NUMBERS(out, 4, function, 10 * function);
    weft_proto_close(out, start);
}

GBytes *form_pprof(PprofForm form)
{
    GByteArray *out = g_byte_array_new();
    g_autoptr(GPtrArray) strings = g_ptr_array_new();
    add_string(strings, "");
    for (int i = 0; i < 2 && form.columns[i][0]; i++) {
        const uint64_t name = add_string(strings, form.columns[i][0]);
        PUT_NUMBERS(out, 1, name, add_string(strings, form.columns[i][1]));
    }
    for (uint64_t i = 0; i < 2; i++) {
        const guint start = weft_proto_open(out, 2);
        weft_proto_put_bytes(out, 1, i ? "\2" : "\1\2", i == 0 && form.lacks_names ? 2 : 1);
        for (int k = 0; k < 2 && form.columns[k][0]; k++)
            weft_proto_put_number(out, 2, (uint64_t)form.values[i][k]);
        weft_proto_close(out, start);
        put_location(out, form, i + 1, i ? "at_outer" : "at_store");
        PUT_NUMBERS(out, 5, i + 1, add_string(strings, i ? "outer" : "_Z4leafv"));
    }
    uint8_t id[20];
    const WeftMapping mapping = fixture_mapping(FORM_PROGRAM, id);
    PUT_NUMBERS(out, 3, 7, mapping.start, mapping.end, mapping.file_offset,
                add_string(strings, "/elsewhere/arm64.so"));
    if (form.period_name) {
        const uint64_t name = add_string(strings, form.period_name);
        PUT_NUMBERS(out, 11, name, add_string(strings, "milliseconds"));
        weft_proto_put_number(out, 12, 10);
    }
    for (guint i = 0; i < strings->len; i++)
        weft_proto_put_string(out, 6, strings->pdata[i]);
    return g_byte_array_free_to_bytes(out);
}
