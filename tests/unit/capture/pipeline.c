/* Several threads must drain and unwind to the same result as one. */
#include "tests/unit/capture/mock_machine.h"

#include "format/reader.h"
#include "tests/support/run.h"

#include <stdio.h>
#include <unistd.h>

#define CPUS 64
#define THREADS 4
#define PROCESSES 5
#define DEPTH 5
#define ROUND (50 * WEFT_CLOCK_MILLISECOND)

/* What a file says. */
typedef struct {
    GPtrArray *frames, *stacks; /* their text, by id */
    GPtrArray *samples;         /* in the order of the file */
    GHashTable *late_frames;
    unsigned jit_modules;
    uint64_t losses[WEFT_LOSS_WAIT_STACKS + 1];
    WeftLossRecord last_loss;
    GChecksum *pages[CPUS];
    unsigned event_count;
} Contents;

static void read_record(const WeftRecord *record, void *data)
{
    Contents *contents = data;
    if (record->type == WEFT_RECORD_MODULE) {
        contents->jit_modules += record->module.pid != 0;
    } else if (record->type == WEFT_RECORD_FRAME) {
        g_assert_cmpuint(record->frame.id, ==, contents->frames->len);
        g_ptr_array_add(contents->frames,
                        g_strdup_printf("%s+%" G_GINT64_MODIFIER "x", record->frame.function,
                                        record->frame.offset));
    } else if (record->type == WEFT_RECORD_STACK) {
        g_assert_cmpuint(record->stack.id, ==, contents->stacks->len);
        g_assert_cmpuint(record->stack.caller, <, contents->stacks->len);
        g_assert_cmpuint(record->stack.frame, <, contents->frames->len);
        g_ptr_array_add(contents->stacks,
                        g_strjoin(" ", contents->frames->pdata[record->stack.frame],
                                  contents->stacks->pdata[record->stack.caller], NULL));
    } else if (record->type == WEFT_RECORD_SAMPLE) {
        g_assert_cmpuint(g_hash_table_size(contents->late_frames), ==, 0);
        g_assert_cmpuint(record->sample.stack, <, contents->stacks->len);
        g_ptr_array_add(contents->samples,
                        g_strdup_printf("%" G_GINT64_FORMAT " %d %s", record->sample.time,
                                        record->sample.tid,
                                        (char *)contents->stacks->pdata[record->sample.stack]));
    } else if (record->type == WEFT_RECORD_LOSS) {
        contents->losses[record->loss.kind] += MAX(record->loss.count, 1);
        contents->last_loss = record->loss;
    } else if (record->type == WEFT_RECORD_LATE_FRAME) {
        g_assert_true(
            g_hash_table_add(contents->late_frames, GUINT_TO_POINTER(record->late_frame.frame)));
    }
}

static void read_pages(Contents *contents, const WeftChunk *chunk)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    g_assert_true(weft_chunk_unpack(chunk, bytes));
    g_checksum_update(contents->pages[chunk->header.cpu], bytes->data, chunk->header.size);
    for (size_t offset = 0; offset < chunk->header.size; offset += 4096) {
        WeftPage page;
        weft_page_open(&page, bytes->data + offset, 4096, sizeof(long));
        for (WeftPageEvent event; weft_page_next(&page, &event); contents->event_count++)
            g_assert_cmpuint(weft_event_id(event.data), !=, MOCK_OTHER_EVENT);
    }
}

static Contents *read_contents(const char *path)
{
    Contents *contents = g_new0(Contents, 1);
    contents->frames = g_ptr_array_new_with_free_func(g_free);
    contents->stacks = g_ptr_array_new_with_free_func(g_free);
    contents->samples = g_ptr_array_new_with_free_func(g_free);
    contents->late_frames = g_hash_table_new(NULL, NULL);
    g_ptr_array_add(contents->frames, NULL);
    g_ptr_array_add(contents->stacks, g_strdup("whole"));
    g_ptr_array_add(contents->stacks, g_strdup("cut"));
    for (size_t cpu = 0; cpu < CPUS; cpu++)
        contents->pages[cpu] = g_checksum_new(G_CHECKSUM_MD5);
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    g_autoptr(WeftReader) reader = weft_reader_create(g_mapped_file_get_contents(file),
                                                      g_mapped_file_get_length(file), path, NULL);
    for (guint i = 0; i < reader->chunks->len; i++) {
        const WeftChunk *chunk = &g_array_index(reader->chunks, WeftChunk, i);
        g_assert_false(chunk->follows_gap);
        if (chunk->header.kind == WEFT_CHUNK_RECORDS)
            g_assert_true(weft_chunk_read_records(chunk, read_record, contents));
        else
            read_pages(contents, chunk);
    }
    return contents;
}

static void destroy_contents(Contents *contents)
{
    g_ptr_array_unref(contents->frames);
    g_ptr_array_unref(contents->stacks);
    g_ptr_array_unref(contents->samples);
    g_hash_table_unref(contents->late_frames);
    for (size_t cpu = 0; cpu < CPUS; cpu++)
        g_checksum_free(contents->pages[cpu]);
    g_free(contents);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Contents, destroy_contents)

/* A family of processes that keep changing what they have mapped. */
typedef struct {
    MockMachine *machine;
    GRand *random;
    GPtrArray *stacks;
    GArray *code;
    bool has_code[PROCESSES]; /* that of this program, which the first always has */
    GByteArray *expected;     /* that, for each sample */
} Family;

static int32_t pid_of(unsigned process)
{
    return process == 0 ? getpid() : MOCK_FIRST_PID + (int32_t)process;
}

static void map_code(const Family *family, MockPlace place)
{
    for (guint i = 0; i < family->code->len; i++)
        mock_map(family->machine, place, &g_array_index(family->code, WeftMapping, i));
}

static void change_process(Family *family, unsigned process, MockPlace place)
{
    const int change = g_rand_int_range(family->random, 0, 4);
    family->has_code[process] = change == 0;
    if (change == 0) {
        map_code(family, place);
    } else if (change == 1) {
        mock_exec(family->machine, place);
    } else if (change == 2) {
        WeftMapping other = g_array_index(family->code, WeftMapping, 0);
        other.path = "/no/such/library.so";
        mock_map(family->machine, place, &other);
    } else {
        /* Its id goes to a child of the process before it. */
        mock_exit(family->machine, place);
        place.pid = place.tid = pid_of(process - 1);
        mock_fork(family->machine, place, pid_of(process));
        family->has_code[process] = family->has_code[process - 1];
    }
}

static void act(Family *family, int64_t time)
{
    const unsigned process = (unsigned)g_rand_int_range(family->random, 0, PROCESSES);
    const MockPlace place = {(uint32_t)g_rand_int_range(family->random, 0, CPUS), time,
                             pid_of(process), pid_of(process)};
    if (process > 0 && g_rand_int_range(family->random, 0, 30) == 0) {
        change_process(family, process, place);
        return;
    }
    const int stack = g_rand_int_range(family->random, 0, (int)family->stacks->len);
    mock_sample(family->machine, place, family->stacks->pdata[stack]);
    g_byte_array_append(family->expected, &(uint8_t){family->has_code[process]}, 1);
}

static Contents *record_family(unsigned thread_count, GPtrArray *stacks)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *path = test_folder_path(folder, "family.weft");
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    g_autoptr(GArray) code = mock_list_code();
    g_autoptr(GByteArray) expected = g_byte_array_new();
    Family family = {mock_machine_create(&(MockOptions){CPUS, thread_count, .path = path}), random,
                     stacks, code, .expected = expected};
    const MockPlace first = {0, 1, getpid(), getpid()};
    map_code(&family, first);
    for (unsigned process = 0; process < PROCESSES; process++) {
        if (process > 0)
            mock_fork(family.machine, first, pid_of(process));
        family.has_code[process] = true;
    }
    /* The rate rises, so that one thread after another joins in. */
    for (int64_t round = 0, time = 2; round < 8; round++) {
        for (int i = 0; i < 1200; i++)
            act(&family, time++);
        mock_machine_drain(family.machine, 3 * ROUND + round * ROUND / 8, round % 3 == 0);
    }
    mock_machine_destroy(family.machine);

    Contents *contents = read_contents(path);
    g_assert_cmpuint(contents->samples->len, ==, expected->len);
    for (guint i = 0; i < expected->len; i++) {
        const char *sample = contents->samples->pdata[i];
        g_assert_cmpint(strstr(sample, "mock_step_") != NULL, ==, expected->data[i]);
        g_assert_cmpint(strstr(sample, " main+") != NULL, ==, expected->data[i]);
    }
    return contents;
}

static void test_same_stacks(void)
{
    g_autoptr(GPtrArray) stacks = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (uint32_t seed = 0; seed < 40; seed++)
        g_ptr_array_add(stacks, mock_take_stack(seed, DEPTH));
    g_autoptr(Contents) one = record_family(1, stacks);
    g_autoptr(Contents) several = record_family(THREADS, stacks);
    for (guint i = 0; i < one->samples->len; i++)
        g_assert_cmpstr(several->samples->pdata[i], ==, one->samples->pdata[i]);
    g_assert_cmpuint(several->frames->len, <=, one->frames->len);
    g_assert_cmpuint(several->stacks->len, <=, one->stacks->len);
}

/* Each thread that gets stacks of generated code writes a module for it, which counts them. */
static void check_generated_code(int sample_count, unsigned busy_threads)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *path = test_folder_path(folder, "generated.weft");
    MockMachine *machine =
        mock_machine_create(&(MockOptions){CPUS, THREADS, 0, path, folder->path});
    g_autoptr(GBytes) stack = mock_take_stack(0, 1);
    g_autoptr(GArray) code = mock_list_code();
    WeftMapping generated = g_array_index(code, WeftMapping, 0);
    generated.path = "//anon";
    MockPlace place = {0, 1, getpid(), getpid()};
    mock_map(machine, place, &generated);
    for (int i = 1; i <= sample_count; i++) {
        mock_sample(machine, (MockPlace){(uint32_t)i % CPUS, 1 + i, place.pid, place.tid}, stack);
        if (i % 1000 == 0)
            mock_machine_drain(machine, i < sample_count ? 1 : 3 * ROUND, false);
    }
    while (!weft_unwind_pool_has_caught_up(machine->capture.unwind_pool))
        g_usleep(1000);
    g_autofree char *name = g_strdup_printf("perf-%d.map", getpid());
    g_autofree char *map = g_strdup_printf("%" G_GINT64_MODIFIER "x %" G_GINT64_MODIFIER "x hot\n",
                                           generated.start, generated.end - generated.start);
    g_assert_true(g_file_set_contents(test_folder_path(folder, name), map, -1, NULL));
    mock_machine_destroy(machine);

    g_autoptr(Contents) contents = read_contents(path);
    g_assert_cmpuint(contents->jit_modules, ==, busy_threads);
    g_assert_cmpuint(g_hash_table_size(contents->late_frames), ==, contents->frames->len - 1);
}

static void test_threads_follow_the_rate(void)
{
    check_generated_code(1000, 1);
    check_generated_code(3000, 2);
}

static void test_dropped_stacks_are_counted(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *path = test_folder_path(folder, "full.weft");
    MockMachine *machine = mock_machine_create(&(MockOptions){2, .path = path});
    WeftUnwindJob *huge = weft_unwind_job_forget(1, MOCK_FIRST_PID);
    huge->size = (size_t)1 << 30;
    weft_unwind_pool_add(machine->capture.unwind_pool, huge);
    g_autoptr(GBytes) stack = mock_take_stack(0, 1);
    mock_sample(machine, (MockPlace){0, 2, getpid(), getpid()}, stack);
    weft_capture_add_stack(&machine->capture, &(WeftPerfRecord){.time = 3}, (WeftPerfSample){0},
                           &(WeftRecord){.type = WEFT_RECORD_BLOCK});
    mock_machine_drain(machine, ROUND, false);
    mock_machine_destroy(machine);
    g_autoptr(Contents) contents = read_contents(path);
    g_assert_cmpuint(contents->samples->len, ==, 0);
    g_assert_cmpuint(contents->losses[WEFT_LOSS_SAMPLES], ==, 1);
    g_assert_cmpuint(contents->losses[WEFT_LOSS_WAIT_STACKS], ==, 1);
}

/* Three rings are nearly full, full, and full but written to again, when the recording ends. */
static void test_last_overflow_is_reported(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *path = test_folder_path(folder, "overflow.weft");
    MockMachine *machine = mock_machine_create(&(MockOptions){CPUS, 1, .path = path});
    WeftPerfRings **rings = (WeftPerfRings **)machine->capture.rings->pdata;
    g_autoptr(GBytes) stack = mock_take_stack(0, 1);
    /* A sample is a little larger than its copy of the stack. */
    const int64_t room =
        (int64_t)(machine->capture.sizing.sample_ring / machine->capture.stack_size) - 1;
    for (uint32_t cpu = 0; cpu < 3; cpu++) {
        for (int64_t time = 1; time <= room - (cpu == 0); time++)
            mock_sample(machine, (MockPlace){cpu, time, MOCK_FIRST_PID, MOCK_FIRST_PID}, stack);
    }
    g_assert_true(weft_perf_rings_are_filling(rings, 1));
    mock_machine_drain(machine, ROUND, false);
    mock_sample(machine, (MockPlace){2, room + 1, MOCK_FIRST_PID, MOCK_FIRST_PID}, stack);
    g_assert_false(weft_perf_rings_are_filling(rings, 1));
    mock_machine_drain(machine, 2 * ROUND, false);
    weft_perf_rings_report_overflows(rings, 1, 2 * ROUND);
    mock_machine_destroy(machine);

    g_autoptr(Contents) contents = read_contents(path);
    g_assert_cmpuint(contents->losses[WEFT_LOSS_EVENTS], ==, 1);
    g_assert_cmpuint(contents->last_loss.cpu, ==, 1);
    g_assert_cmpint(contents->last_loss.time, ==, room);
    g_assert_cmpint(contents->last_loss.end, ==, 2 * ROUND);
}

typedef struct {
    const MockMachine *machine;
    GThread *recorder;
    bool has_helpers;
    int64_t last_times[CPUS];
    unsigned count;
} Watch;

/* It keeps the recording thread at the second CPU until helpers have read the last one. */
static void watch_event(const WeftPageEvent *event, void *data)
{
    Watch *watch = data;
    const uint64_t cpu = weft_load_u64(event->data + 8);
    g_assert_true(g_thread_self() == watch->recorder);
    g_assert_cmpint(event->time, >, watch->last_times[cpu]);
    watch->last_times[cpu] = event->time;
    watch->count++;
    const int last = g_array_index(watch->machine->pages.fds, int, CPUS - 1);
    while (watch->has_helpers && cpu > 0 && lseek(last, 0, SEEK_CUR) == 0)
        g_usleep(1000);
}

static void describe_activity(const WeftSchedActivity *activity, GString *text)
{
    g_string_append_printf(text, "%d %d %u %u\n", (int)activity->blocks, (int)activity->wakes,
                           g_hash_table_size(activity->futex_waits), activity->unsampled_runs->len);
    for (int32_t tid = 1; tid <= 50; tid++) {
        const WeftThreadActivity seen = weft_sched_activity_of(activity, tid);
        g_string_append_printf(text, "%d %d %u\n", (int)seen.last_run, (int)seen.last_block,
                               seen.blocks);
    }
}

static Contents *record_switches(unsigned thread_count, GString *activity)
{
    enum {
        ROUNDS = 4,
        HAND_OVERS = 100
    };
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *path = test_folder_path(folder, "switches.weft");
    MockMachine *machine = mock_machine_create(&(MockOptions){CPUS, thread_count, .path = path});
    Watch watch = {machine, g_thread_self(), .has_helpers = thread_count > 1};
    g_array_set_size(machine->pages.watchers, MOCK_OTHER_EVENT + 1);
    g_array_index(machine->pages.watchers, WeftEventWatcher, MOCK_OTHER_EVENT) =
        (WeftEventWatcher){watch_event, &watch, true};
    machine->capture.is_sampled[CPUS - 1] = false;
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int round = 0; round < ROUNDS; round++) {
        for (uint32_t i = 0; i < CPUS * HAND_OVERS; i++) {
            MockPlace place = {i % CPUS, 1 + round * ROUND + i * INT64_C(1000), 1,
                               g_rand_int_range(random, 1, 50)};
            mock_other_event(machine, place);
            place.time++;
            mock_hand_over(machine, place, g_rand_int_range(random, 1, 50), 8 * (i % 7));
        }
        mock_machine_drain(machine, (round + 1) * ROUND, round == 1);
        g_assert_cmpuint(machine->capture.activity.blocks, ==, CPUS * HAND_OVERS);
        g_assert_cmpuint(machine->capture.activity.unsampled_runs->len, ==, HAND_OVERS);
        describe_activity(&machine->capture.activity, activity);
    }
    mock_machine_destroy(machine);
    g_assert_cmpuint(watch.count, ==, ROUNDS * CPUS * HAND_OVERS);
    Contents *contents = read_contents(path);
    g_assert_cmpuint(contents->event_count, ==, watch.count * MOCK_HAND_OVER_EVENTS);
    return contents;
}

static void test_same_events(void)
{
    g_autoptr(GString) one_activity = g_string_new(NULL);
    g_autoptr(GString) several_activity = g_string_new(NULL);
    g_autoptr(Contents) one = record_switches(1, one_activity);
    g_autoptr(Contents) several = record_switches(THREADS, several_activity);
    g_assert_cmpstr(several_activity->str, ==, one_activity->str);
    for (size_t cpu = 0; cpu < CPUS; cpu++)
        g_assert_cmpstr(g_checksum_get_string(several->pages[cpu]), ==,
                        g_checksum_get_string(one->pages[cpu]));
}

static void note_thread(void *threads, guint item, unsigned thread)
{
    ((unsigned *)threads)[item] += 1 + thread;
}

static void test_quick_task_has_no_helpers(void)
{
    unsigned marks[1000] = {0};
    WeftDrainThreads *threads = weft_drain_threads_create(THREADS, 1000 * WEFT_CLOCK_SECOND);
    weft_drain_threads_run(threads, &(WeftDrainTask){note_thread, marks, G_N_ELEMENTS(marks)});
    weft_drain_threads_destroy(threads);
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        g_assert_cmpuint(marks[i], ==, 1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/pipeline/same-stacks", test_same_stacks);
    g_test_add_func("/pipeline/threads-follow-the-rate", test_threads_follow_the_rate);
    g_test_add_func("/pipeline/dropped-stacks-are-counted", test_dropped_stacks_are_counted);
    g_test_add_func("/pipeline/last-overflow-is-reported", test_last_overflow_is_reported);
    g_test_add_func("/pipeline/same-events", test_same_events);
    g_test_add_func("/pipeline/quick-task-has-no-helpers", test_quick_task_has_no_helpers);
    const int status = g_test_run();
    /* This keeps main() in the stacks, which a tail call would not. */
    return fflush(stdout) == 0 ? status : 1;
}
