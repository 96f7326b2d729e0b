#include "tests/fuzz/targets.h"

#include "analysis/import/dat/dat.h"
#include "analysis/import/perf/readers.h"
#include "analysis/import/perfetto/perfetto.h"
#include "analysis/import/profiles/readers.h"
#include "analysis/import/text/ftrace.h"
#include "analysis/import/weft_file.h"
#include "format/chunk.h"
#include "symbols/jit/map.h"
#include "tests/fuzz/binaries.h"
#include "tests/fuzz/queries.h"
#include "tests/fuzz/seeds.h"
#include "tests/fuzz/uses.h"

#include <event-parse.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

bool fuzz_tries_all;

static void check_name(WeftName name)
{
    g_free(g_strndup(name.text, name.size));
}

static bool check_event(const WeftEvent *event, void *data)
{
    uint64_t *count = data;
    g_assert_cmpuint(event->number, ==, (*count)++);
    g_assert_true(event->name && event->system);
    check_name(event->sched.name);
    check_name(event->sched.other_name);
    check_name(event->text);
    for (const struct tep_format_field *field = event->format ? event->format->format.fields : NULL;
         field; field = field->next)
        g_assert_cmpint(field->offset, <=, event->size);
    return true;
}

static void check_trace(const WeftTrace *trace)
{
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        const WeftThread *thread = &trace->threads[i];
        for (uint32_t k = 0; k < thread->track.count; k++)
            g_assert_cmpint(weft_track_time(&thread->track, k), <=,
                            weft_track_time(&thread->track, k + 1));
        WeftShares shares;
        weft_track_shares(&thread->track, weft_thread_life(thread), &shares);
        g_assert_cmpint(weft_shares_total(&shares), ==,
                        weft_range_length(weft_thread_life(thread)));
        g_assert_true(g_utf8_validate(thread->name, -1, NULL));
    }
    if (trace->events) {
        uint64_t count = 0;
        trace->events->read(trace->events, 0, check_event, &count);
        g_assert_cmpuint(count, ==, trace->events->count);
    }
}

/* A few bytes can stand for millions of samples. */
#define MAX_PROGRESS_REPORTS 3

typedef struct {
    GCancellable *cancellable;
    unsigned reports;
} Budget;

static void spend(double fraction, void *data)
{
    Budget *budget = data;
    if (budget->cancellable && fraction > 0 && ++budget->reports == MAX_PROGRESS_REPORTS)
        g_cancellable_cancel(budget->cancellable);
}

static bool load(const uint8_t *data, size_t size)
{
    g_autoptr(GBytes) bytes = g_bytes_new(data, size);
    g_autoptr(GError) error = NULL;
    const WeftInput input = {.data = size ? data : (const uint8_t *)"", .size = size};
    const bool is_counted = weft_gperftools_recognise(&input) || weft_folded_recognise(&input) ||
                            weft_pprof_recognise(&input);
    g_autoptr(GCancellable) cancellable = is_counted ? g_cancellable_new() : NULL;
    const WeftLoadOptions options = {.cancellable = cancellable, spend, &(Budget){cancellable, 0}};
    g_autoptr(WeftTrace) trace = weft_trace_load_bytes(bytes, "input", &options, &error);
    g_assert_true(!trace != !error);
    if (trace) {
        check_trace(trace);
        fuzz_use_trace(trace, bytes, fuzz_tries_all);
    }
    return trace;
}

/* A fuzzer that may wander into the other formats spends little time on its own. */
static bool load_if(bool (*recognise)(const WeftInput *), const uint8_t *data, size_t size)
{
    return size > 0 && recognise(&(WeftInput){.data = data, .size = size}) && load(data, size);
}

static bool run_weft(const uint8_t *data, size_t size)
{
    return load_if(weft_file_recognise, data, size);
}

static void append_chunk(GByteArray *file, WeftChunkHeader header, WeftCursor contents)
{
    size_t room = ZSTD_compressBound(contents.size);
    g_autofree uint8_t *packed = g_malloc(room);
    header.size = (uint32_t)contents.size;
    header.packed_size = (uint32_t)ZSTD_compress(packed, room, contents.data, contents.size, -9);
    header.checksum = weft_checksum(packed, header.packed_size);
    uint8_t bytes[WEFT_CHUNK_HEADER_SIZE];
    weft_chunk_header_encode(&header, bytes);
    g_byte_array_append(g_byte_array_append(file, bytes, sizeof bytes), packed, header.packed_size);
}

/* No fuzzer gets past the checksums, so this target puts sound chunks around its input. */
static bool run_weft_contents(const uint8_t *data, size_t size)
{
    g_autoptr(GByteArray) file = g_byte_array_set_size(g_byte_array_new(), WEFT_FILE_HEADER_SIZE);
    weft_file_header_encode(WEFT_FILE_VERSION, file->data);
    WeftCursor input = weft_cursor(data, size);
    uint32_t records_size = weft_cursor_u32(&input);
    append_chunk(file, (WeftChunkHeader){.kind = WEFT_CHUNK_RECORDS},
                 weft_cursor_part(&input, MIN(records_size, weft_cursor_left(&input))));
    size_t half = weft_cursor_left(&input) / 2 / FUZZ_PAGE_SIZE * FUZZ_PAGE_SIZE;
    append_chunk(file, (WeftChunkHeader){WEFT_CHUNK_PAGES, .cpu = 0, .number = 1},
                 weft_cursor_part(&input, half));
    append_chunk(file, (WeftChunkHeader){WEFT_CHUNK_PAGES, .cpu = 1, .number = 2},
                 weft_cursor_part(&input, weft_cursor_left(&input)));
    return load(file->data, file->len);
}

static bool run_dat(const uint8_t *data, size_t size)
{
    return load_if(weft_dat_recognise, data, size);
}

static bool run_ftrace(const uint8_t *data, size_t size)
{
    return load_if(weft_ftrace_recognise, data, size);
}

static bool run_perf_data(const uint8_t *data, size_t size)
{
    return load_if(weft_perf_data_recognise, data, size);
}

static bool run_perf_script(const uint8_t *data, size_t size)
{
    return load_if(weft_perf_script_recognise, data, size);
}

static bool run_perfetto(const uint8_t *data, size_t size)
{
    return load_if(weft_perfetto_recognise, data, size);
}

static bool run_gperftools(const uint8_t *data, size_t size)
{
    return load_if(weft_gperftools_recognise, data, size);
}

static bool run_pprof(const uint8_t *data, size_t size)
{
    return load_if(weft_pprof_recognise, data, size);
}

static bool run_folded(const uint8_t *data, size_t size)
{
    return load_if(weft_folded_recognise, data, size);
}

static bool run_jit(const uint8_t *data, size_t size)
{
    const int fd = memfd_create("map", MFD_CLOEXEC);
    g_assert_cmpint(write(fd, data, size), ==, (ssize_t)size);
    g_autoptr(WeftJitMap) map = weft_jit_map_create(NULL, 0);
    weft_jit_map_add_file(map, fd);
    for (uint64_t address = FUZZ_CODE_ADDRESS; address < FUZZ_CODE_ADDRESS + 64; address += 4) {
        const WeftJitCode *code = weft_jit_map_find(map, address);
        g_autoptr(GArray) frames = code ? weft_jit_map_frames(map, code, address) : NULL;
        g_assert_true(!code || (code->span.start <= address && address < code->span.end));
        for (guint i = 0; frames && i < frames->len; i++) {
            const WeftJitFunction *frame = &g_array_index(frames, WeftJitFunction, i);
            g_free(g_strconcat(frame->name, frame->module, frame->file, NULL));
        }
    }
    return weft_jit_map_find(map, FUZZ_CODE_ADDRESS) != NULL;
}

const FuzzTarget fuzz_targets[] = {
    {"weft", run_weft, fuzz_add_weft_seeds},
    {"weft-contents", run_weft_contents, fuzz_add_weft_contents_seeds},
    {"dat", run_dat, fuzz_add_dat_seeds},
    {"ftrace", run_ftrace, fuzz_add_ftrace_seeds},
    {"perf-data", run_perf_data, fuzz_add_perf_data_seeds},
    {"perf-script", run_perf_script, fuzz_add_perf_script_seeds},
    {"perfetto", run_perfetto, fuzz_add_perfetto_seeds},
    {"gperftools", run_gperftools, fuzz_add_gperftools_seeds},
    {"pprof", run_pprof, fuzz_add_pprof_seeds},
    {"folded", run_folded, fuzz_add_folded_seeds},
    {"elf", fuzz_run_elf, fuzz_add_elf_seeds},
    {"jit", run_jit, fuzz_add_jit_seeds},
    {"sql", fuzz_run_sql, fuzz_add_sql_seeds},
    {"compressed", load, fuzz_add_compressed_seeds},
    {0},
};
