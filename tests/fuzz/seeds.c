#include "tests/fuzz/seeds.h"

#include "format/reader.h"
#include "format/record_codec.h"
#include "tests/support/jitdump.h"
#include "tests/support/pftrace.h"
#include "tests/unit/import/check.h"
#include "tests/unit/import/perfetto_examples.h"
#include "tests/unit/import/story.h"
#include "tests/unit/perf/forms.h"

#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

enum {
    STORY_LENGTH = 40
};

static const StoryKernel kernels[] = {
    {8, FUZZ_PAGE_SIZE, 8, 0x100, .has_dynamic_names = true},
    {4, FUZZ_PAGE_SIZE, 12, 0x400, .has_raw_calls = true},
};

void fuzz_add_weft_seeds(GPtrArray *seeds)
{
    g_autoptr(Story) story = story_create(1, 2, STORY_LENGTH);
    for (size_t i = 0; i < G_N_ELEMENTS(kernels); i++)
        g_ptr_array_add(seeds, story_as_weft(story, &kernels[i], 400000, true));
}

typedef struct {
    GByteArray *bytes;
    int64_t clock;
} Encoder;

static void encode(const WeftRecord *record, void *data)
{
    Encoder *encoder = data;
    weft_record_encode(record, &encoder->clock, encoder->bytes);
}

static void encode_other_records(Encoder *encoder, int64_t time)
{
    const WeftRecord records[] = {
        {WEFT_RECORD_INFO, .info = {"weft", "1"}},
        {WEFT_RECORD_CPU, .cpu = {1, 0, 0, 1024, 3000000}},
        {WEFT_RECORD_THREAD, .thread = {time, 104, 100, 1, "found", 2, WEFT_FOUND_SLEEPING, 0}},
        {WEFT_RECORD_TARGET, .target = {time, 100}},
        {WEFT_RECORD_TASK, .task = {time + 1000, WEFT_TASK_FORK, 0, 300, 100, 100, "new"}},
        {WEFT_RECORD_TASK, .task = {time + 2000, WEFT_TASK_SWITCH_IN, 2, 300, 100, 0, ""}},
        {WEFT_RECORD_TASK, .task = {time + 9000, WEFT_TASK_BLOCK, 2, 300, 100, 0, ""}},
        {WEFT_RECORD_BLOCK, .block = {time + 9000, 300, 4, 1, 0x601040, 128}},
        {WEFT_RECORD_ALIAS, .alias = {time, 100, 1, 1}},
        {WEFT_RECORD_ADDRESS, .address = {time, 100, 0x601040, WEFT_REGION_GLOBAL, 1, "lock"}},
        {WEFT_RECORD_LOSS, .loss = {time + 50000, time + 60000, WEFT_LOSS_EVENTS, 1, 3}},
        {WEFT_RECORD_CPU_USAGE, .cpu_usage = {time, 1, 2000000, 5, 6}},
        {WEFT_RECORD_QUOTA, .quota = {time, "/a", 50000, 100000, 0, 0}},
        {WEFT_RECORD_QUOTA, .quota = {time + 900000, "/a", 50000, 100000, 2, 70000}},
        {WEFT_RECORD_AFFINITY, .affinity = {time, 100, "0-1"}},
        {WEFT_RECORD_WARNING, .warning = {"A warning."}},
        {WEFT_RECORD_SAMPLE,
         .sample = {time + 3000, 2, 300, 100, 4, WEFT_ACCESS_STORE, 8, 0x601040}},
        {WEFT_RECORD_MARK, .mark = {time + 3000, 300, WEFT_MARK_BEGIN, "zone"}},
        {WEFT_RECORD_MARK, .mark = {time + 4000, 300, WEFT_MARK_END}},
        {WEFT_RECORD_MARK, .mark = {time + 4000, 300, WEFT_MARK_FRAME, "frame"}},
        {WEFT_RECORD_MARK, .mark = {time + 8000, 300, WEFT_MARK_FRAME, "frame"}},
        {WEFT_RECORD_MARK, .mark = {time + 8000, 300, WEFT_MARK_COUNTER, "jobs", 3}},
        {WEFT_RECORD_PARK, .park = {time + 8500, WEFT_PARK_WAIT, 300, 4, 0x601048, 9, 2}},
        {WEFT_RECORD_THREAD_NAME, .thread_name = {time + 1000, 300, "named"}},
        {WEFT_RECORD_PROCESS, .process = {time, 100, "app\t-j\t2", 1}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(records); i++)
        encode(&records[i], encoder);
}

void fuzz_add_weft_contents_seeds(GPtrArray *seeds)
{
    g_autoptr(Story) story = story_create(1, 2, STORY_LENGTH);
    g_autoptr(GBytes) file = story_as_weft(story, kernels, 400000, true);
    g_autoptr(WeftReader) reader =
        weft_reader_create(g_bytes_get_data(file, NULL), g_bytes_get_size(file), "seed", NULL);
    Encoder encoder = {g_byte_array_set_size(g_byte_array_new(), 4), 0};
    for (guint i = 0; i < reader->chunks->len; i++) {
        const WeftChunk *chunk = &g_array_index(reader->chunks, WeftChunk, i);
        if (chunk->header.kind == WEFT_CHUNK_RECORDS)
            weft_chunk_read_records(chunk, encode, &encoder);
    }
    encode_other_records(&encoder, g_array_index(story->events, StoryEvent, 0).time);
    weft_store(encoder.bytes->data, encoder.bytes->len - 4, 4);
    for (uint32_t cpu = 0; cpu < story->cpu_count; cpu++) {
        g_autoptr(GByteArray) pages = story_pages(story, kernels, cpu, 0, INT64_MAX, UINT32_MAX);
        g_byte_array_append(encoder.bytes, pages->data, pages->len);
    }
    g_ptr_array_add(seeds, g_byte_array_free_to_bytes(encoder.bytes));
}

void fuzz_add_perfetto_seeds(GPtrArray *seeds)
{
    g_autoptr(Story) story = story_create(2, 2, STORY_LENGTH);
    g_autoptr(GBytes) dat = story_as_dat(story, kernels, &(StoryDat){.version = 6});
    g_autoptr(WeftTrace) trace = check_load(dat);
    g_ptr_array_add(seeds, pftrace_from_events(trace, PFTRACE_PLAIN, STORY_LENGTH / 4));
    g_autoptr(GBytes) compact = pftrace_from_events(trace, PFTRACE_COMPACT, STORY_LENGTH / 4);
    g_ptr_array_add(seeds, g_bytes_ref(compact));
    g_ptr_array_add(seeds, pftrace_compress(compact, false, FUZZ_PAGE_SIZE));
    g_ptr_array_add(seeds, pftrace_from_text(perfetto_android_example));
    g_ptr_array_add(seeds, pftrace_from_text(perfetto_samples_example));
    g_ptr_array_add(seeds, pftrace_from_text(perfetto_tracks_example));
    g_ptr_array_add(seeds, pftrace_from_text(perfetto_wprof_example));
}

void fuzz_add_dat_seeds(GPtrArray *seeds)
{
    static const StoryDat forms[] = {
        {6, .buffer_kinds = {1, UINT32_MAX}, .clock = "mono"},
        {7, .option_id = 14, .option = "\3\0\0\0\2\0\0\0\0\0\0\0\0\0\0", .option_size = 16},
        {7, .codec = WEFT_CODEC_ZSTD},
        {7, .codec = WEFT_CODEC_ZLIB},
    };
    g_autoptr(Story) story = story_create(2, 2, STORY_LENGTH);
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
        g_ptr_array_add(seeds, story_as_dat(story, &kernels[i % 2], &forms[i]));
}

void fuzz_add_ftrace_seeds(GPtrArray *seeds)
{
    static const char other_events[] =
        "# entries-in-buffer/entries-written: 9/99 #P:2\n"
        "a-7 (7) [0] .... 1.0: task_newtask: pid=8 comm=a clone_flags=3d0f00 oom_score_adj=0\n"
        "a-7 [0] .... 1.1: sched_wakeup_new: a:8 [120] CPU:001\n"
        "##### CPU 1 buffer started ####\n"
        "a-8 [1] .... 1.2: task_rename: pid=8 oldcomm=a newcomm=b oom_score_adj=0\n"
        "a-7 [0] .... 1.3: sched_process_exec: filename=/a pid=7 old_pid=8\n"
        "a-7 [0] .... 1.31: tracing_mark_write: B|7|draw\n"
        "a-7 [0] .... 1.32: tracing_mark_write: G|7|track|load|1\n"
        "a-7 [0] .... 1.33: tracing_mark_write: H|7|track|1\n"
        "CPU:1 [LOST 3 EVENTS]\n"
        "a-7 [0] d.h. 1.4: irq_handler_entry: irq=28 name=disk\n"
        "a-7 [0] d.s. 1.5: softirq_entry: vec=4\n"
        "a-7 [0] d.s. 1.6: sched_migrate_task: comm=b pid=9 prio=1 orig_cpu=0 dest_cpu=1\n"
        "a-7 [0] d.s. 1.7: softirq_exit: vec=4\n"
        "a-7 0.... 1800000us+: sched_process_exit: comm=a pid=7 prio=120\n";
    g_ptr_array_add(seeds, g_bytes_new_static(other_events, strlen(other_events)));
    for (StoryText form = 0; form < STORY_TEXT_COUNT; form++) {
        g_autoptr(Story) story = story_create(form, 2, STORY_LENGTH);
        g_ptr_array_add(seeds, story_as_text(story, &kernels[form == STORY_TEXT_ATRACE], form));
    }
}

void fuzz_add_perf_data_seeds(GPtrArray *seeds)
{
    static const PerfForm forms[] = {
        {.has_loss = true},
        {.counts_cycles = true},
        {.is_pipe = true, .has_switch_records = true},
        {.is_pipe = true, .is_compressed = true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
        g_ptr_array_add(seeds, form_perf_data(forms[i]));
}

void fuzz_add_perf_script_seeds(GPtrArray *seeds)
{
    static const char other_lines[] = "a 1 [0] 1.0: PERF_RECORD_SWITCH IN\n"
                                      "a 1 [0] 1.1: 5 cycles:u: 10 _Z1fv+0x1 (a)\n"
                                      "  a.c:3\n"
                                      "a 1 [0] 1.2: PERF_RECORD_LOST lost 3\n"
                                      "a 1 [0] 1.3: PERF_RECORD_SWITCH OUT preempt\n"
                                      "b 2 cycles:\n\t10 g (inlined)\n\t10 f (/tmp/perf-2.map)\n";
    g_ptr_array_add(seeds, g_bytes_new_static(form_script, strlen(form_script)));
    g_ptr_array_add(seeds, g_bytes_new_static(other_lines, strlen(other_lines)));
}

void fuzz_add_gperftools_seeds(GPtrArray *seeds)
{
    g_ptr_array_add(seeds, form_profile(4, FORM_PROGRAM));
    g_ptr_array_add(seeds, form_profile(8, FORM_PROGRAM));
}

void fuzz_add_pprof_seeds(GPtrArray *seeds)
{
    g_ptr_array_add(seeds, form_pprof(form_pprof_go));
    g_ptr_array_add(
        seeds, form_pprof((PprofForm){{{"cycles", "count"}}, {{7}, {9}}, .lacks_names = true}));
}

void fuzz_add_folded_seeds(GPtrArray *seeds)
{
    static const char counts[] =
        "# a\nmain;libc`read;sys_read_[k] 3\n[cut stack];_Z1fv;g (a.py:1)_[i] 2\n";
    static const char weights[] = "main;a::b<int> 2.5\nmain 90000000000\n";
    g_ptr_array_add(seeds, g_bytes_new_static(counts, strlen(counts)));
    g_ptr_array_add(seeds, g_bytes_new_static(weights, strlen(weights)));
}

void fuzz_add_compressed_seeds(GPtrArray *seeds)
{
    g_autoptr(Story) story = story_create(3, 2, STORY_LENGTH);
    g_autoptr(GBytes) text = story_as_text(story, kernels, STORY_TEXT_KERNEL);
    size_t size;
    const uint8_t *data = g_bytes_get_data(text, &size);
    g_autofree uint8_t *packed = g_malloc(size);
    g_ptr_array_add(seeds, g_bytes_new(packed, ZSTD_compress(packed, size, data, size, 1)));

    size_t xz_size = 0;
    g_assert_cmpint(
        lzma_easy_buffer_encode(0, LZMA_CHECK_CRC32, NULL, data, size, packed, &xz_size, size), ==,
        LZMA_OK);
    g_ptr_array_add(seeds, g_bytes_new(packed, xz_size));

    uint8_t *stream = mempcpy(packed, "TRACE:\n", strlen("TRACE:\n"));
    uLongf zlib_size = size / 2;
    g_assert_cmpint(compress(stream, &zlib_size, data, size), ==, Z_OK);
    g_ptr_array_add(seeds, g_bytes_new(packed, (size_t)(stream - packed) + zlib_size));
}

void fuzz_add_jit_seeds(GPtrArray *seeds)
{
    static const char map[] = "=0 La/B$$Lambda$1.0x7f;::run\tB.java\n"
                              "1000 20 @0@1000;8,0:5;10,0:6,0:c\n"
                              "1020 10 JS:*get size file:///a.js:7:3\n"
                              "0x1030 0x10 long Bank.post(int)\n";
    g_ptr_array_add(seeds, g_bytes_new_static(map, sizeof map - 1));
    GByteArray *dump = jitdump_create();
    jitdump_add_lines(dump, 0x1020, (JitdumpLine[]){{0x1024, 8, "a.c"}, {0x1028, 9, "\xff"}, {0}});
    jitdump_add_code(dump, 0x1020, 0x10, "blur");
    jitdump_add_move(dump, 0x1020, FUZZ_CODE_ADDRESS);
    jitdump_add_code(dump, 0x1010, 0x10, "JS:crop-1-liftoff");
    g_ptr_array_add(seeds, g_byte_array_free_to_bytes(dump));
}
