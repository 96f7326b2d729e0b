#include "tests/unit/capture/mock_machine.h"

#include "format/page_builder.h"

#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define PAGE_BYTES 4096
#define MACHINE_MEMORY ((uint64_t)256 << 30)

enum {
    SWITCH_ID = 1,
    WAKING_ID,
    FUTEX_ID,
    FUTEX_EXIT_ID
};

struct MockCpu {
    struct perf_event_mmap_page *ring;
    size_t ring_size;
    int page_fd;
    off_t page_end;
    WeftPageBuilder *pages;
};

/* The machine whose rings are being created. */
static MockMachine *current;

static size_t system_page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

/* The linker sends the calls of weft_perf_event_open() here. */
int mock_open_ring(const struct perf_event_attr *attributes, int32_t tid,
                   int cpu) __asm__("__wrap_weft_perf_event_open");
int mock_open_ring(G_GNUC_UNUSED const struct perf_event_attr *attributes,
                   G_GNUC_UNUSED int32_t tid, int cpu)
{
    MockCpu *own = &current->cpus[cpu];
    own->ring_size = current->capture.sizing.sample_ring;
    const size_t size = system_page_size() + own->ring_size;
    const int fd = memfd_create("ring", MFD_CLOEXEC);
    g_assert_no_errno(ftruncate(fd, (off_t)size));
    own->ring = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    g_assert_true(own->ring != MAP_FAILED);
    own->ring->data_offset = system_page_size();
    return fd;
}

static void store_page(G_GNUC_UNUSED uint32_t cpu, const void *page, size_t size, void *data)
{
    MockCpu *own = data;
    g_assert_cmpint(pwrite(own->page_fd, page, size, own->page_end), ==, (ssize_t)size);
    own->page_end += (off_t)size;
}

static void create_pages(MockMachine *machine)
{
    const GArray *cpus = machine->capture.cpus;
    GArray *fds = g_array_new(FALSE, FALSE, sizeof(int));
    for (uint32_t cpu = 0; cpu < cpus->len; cpu++) {
        MockCpu *own = &machine->cpus[cpu];
        own->page_fd = memfd_create("pages", MFD_CLOEXEC);
        own->pages = weft_page_builder_create(cpu, PAGE_BYTES, sizeof(long), store_page, own);
        g_array_append_val(fds, own->page_fd);
    }
    machine->pages = (WeftPageSource){
        cpus,
        fds,
        PAGE_BYTES,
        machine->capture.sizing.event_buffer,
        {SWITCH_ID, WAKING_ID, FUTEX_ID, .previous_tid = {24, 4}, .previous_state = {32, 8},
         .next_tid = {56, 4}, .futex_tid = {4, 4}},
        .watchers = g_array_new(FALSE, TRUE, sizeof(WeftEventWatcher)),
    };
    for (uint32_t i = 0; i < WEFT_FUTEX_ARGUMENTS; i++)
        machine->pages.layout.futex_arguments[i] = (WeftEventField){16 + 8 * i, 8};
    machine->capture.pages = &machine->pages;
    machine->capture.session.page_size = PAGE_BYTES;
}

static void create_rings(MockMachine *machine)
{
    WeftCapture *capture = &machine->capture;
    machine->attributes = weft_perf_attributes(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
    weft_perf_ask_for_stacks(&machine->attributes, capture->stack_size);
    machine->dispatcher = (WeftDispatcher){
        capture, .opened_files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    current = machine;
    WeftPerfRings *rings = weft_perf_rings_create(
        capture->cpus, (WeftRingSizes){.usual = capture->sizing.sample_ring}, &machine->attributes,
        weft_dispatcher_handle, &machine->dispatcher, NULL);
    current = NULL;
    g_assert_nonnull(rings);
    g_ptr_array_add(capture->rings, rings);
}

MockMachine *mock_machine_create(const MockOptions *options)
{
    MockMachine *machine = g_new0(MockMachine, 1);
    WeftCapture *capture = &machine->capture;
    const unsigned count = options->cpu_count;
    machine->options.stack_kib = WEFT_DEFAULT_STACK_KIB;
    machine->cpus = g_new0(MockCpu, count);
    capture->options = &machine->options;
    capture->helper = weft_helper_start("weft-test-without-instance", &(WeftTargets){0}, NULL);
    capture->cpus = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t cpu = 0; cpu < count; cpu++)
        g_array_append_val(capture->cpus, cpu);
    weft_capture_init(capture);
    WeftSizing *sizing = &capture->sizing;
    *sizing = weft_sizing_choose(
        &(WeftSizingInput){count, count, count, MACHINE_MEMORY, 0, capture->stack_size, false});
    if (options->thread_count > 0)
        sizing->drain_threads = sizing->unwind_threads = options->thread_count;
    capture->session.sample_period = WEFT_CLOCK_SECOND / sizing->frequency;
    create_pages(machine);
    create_rings(machine);

    capture->output = weft_output_create(&machine->options.listener);
    g_assert_true(weft_output_open(capture->output, options->path, false, NULL));
    g_assert_true(weft_output_begin(capture->output, &capture->session, NULL));
    capture->drain_threads = weft_drain_threads_create(sizing->drain_threads, options->patience);
    capture->unwind_pool = weft_unwind_pool_create(&(WeftUnwindPoolOptions){
        capture->helper, capture->output, NULL, options->agent_folder, sizing->unwind_threads, 0});
    WeftTaskGroup *process = weft_tasks_add_process(&capture->tasks, getpid(), true);
    weft_tasks_add_thread(&capture->tasks, process, getpid(), 0);
    return machine;
}

int64_t mock_cpu_time(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * WEFT_CLOCK_SECOND + time.tv_nsec;
}

static void do_round(WeftCapture *capture, int64_t elapsed, bool is_flushed)
{
    weft_capture_end_round(capture, elapsed);
    weft_capture_drain(capture, is_flushed);
    weft_unwind_pool_submit(capture->unwind_pool, &(WeftBacklogRound){elapsed, true});
    if (!is_flushed)
        return;
    weft_output_stop_holding_pages(capture->output);
    weft_output_add(capture->output, &(WeftRecord){WEFT_RECORD_PROGRESS, .progress = {elapsed}});
    g_assert_true(weft_output_flush(capture->output, NULL));
}

void mock_machine_drain(MockMachine *machine, int64_t elapsed, bool is_flushed)
{
    const MockCpu *end = machine->cpus + machine->capture.cpus->len;
    for (MockCpu *own = machine->cpus; own < end; own++)
        weft_page_builder_flush(own->pages);
    const int64_t start = mock_cpu_time(CLOCK_THREAD_CPUTIME_ID);
    do_round(&machine->capture, elapsed, is_flushed);
    machine->round_time += mock_cpu_time(CLOCK_THREAD_CPUTIME_ID) - start;
    for (MockCpu *own = machine->cpus; own < end; own++) {
        g_assert_cmpint(lseek(own->page_fd, 0, SEEK_CUR), ==, own->page_end);
        g_assert_no_errno(ftruncate(own->page_fd, 0));
        own->page_end = lseek(own->page_fd, 0, SEEK_SET);
    }
}

void mock_machine_destroy(MockMachine *machine)
{
    WeftCapture *capture = &machine->capture;
    weft_unwind_pool_destroy(capture->unwind_pool);
    weft_output_add(capture->output, &(WeftRecord){WEFT_RECORD_END, .end = {weft_clock_now()}});
    g_assert_true(weft_output_flush(capture->output, NULL));
    weft_output_destroy(capture->output);
    weft_drain_threads_destroy(capture->drain_threads);
    weft_perf_rings_destroy(capture->rings->pdata[0]);
    for (MockCpu *own = machine->cpus; own < machine->cpus + capture->cpus->len; own++) {
        munmap(own->ring, system_page_size() + own->ring_size);
        close(own->page_fd);
        weft_page_builder_destroy(own->pages);
    }
    g_array_unref((GArray *)machine->pages.fds);
    g_array_unref(machine->pages.watchers);
    g_hash_table_unref(machine->dispatcher.opened_files);
    weft_helper_destroy(capture->helper);
    weft_capture_deinit(capture);
    g_array_unref(capture->cpus);
    g_free(machine->cpus);
    g_free(machine);
}

static void put(MockCpu *own, const void *bytes, size_t size)
{
    uint8_t *data = (uint8_t *)own->ring + own->ring->data_offset;
    const size_t offset = own->ring->data_head % own->ring_size;
    const size_t first = MIN(size, own->ring_size - offset);
    memcpy(data + offset, bytes, first);
    memcpy(data, (const uint8_t *)bytes + first, size - first);
    own->ring->data_head += size;
}

static MockCpu *put_header(MockMachine *machine, MockPlace place, struct perf_event_header header)
{
    MockCpu *own = &machine->cpus[place.cpu];
    g_assert_cmpuint(own->ring->data_head + header.size - own->ring->data_tail, <=, own->ring_size);
    put(own, &header, sizeof header);
    return own;
}

static uint64_t pair(int32_t low, int32_t high)
{
    return (uint64_t)high << 32 | (uint32_t)low;
}

/* As the kernel does, it leaves room for a whole copy of the stack, and then says how much it
 * filled. */
void mock_sample(MockMachine *machine, MockPlace place, GBytes *stack)
{
    const uint64_t start[] = {0, pair(place.pid, place.tid), (uint64_t)place.time};
    gsize size;
    const uint8_t *body = g_bytes_get_data(stack, &size);
    const uint8_t *filled = body + size - sizeof(uint64_t);
    const size_t unused = machine->capture.stack_size - weft_load_u64(filled);
    const size_t total = WEFT_PERF_HEADER_SIZE + sizeof start + size + unused;
    MockCpu *own = put_header(machine, place,
                              (struct perf_event_header){PERF_RECORD_SAMPLE, 0, (uint16_t)total});
    put(own, start, sizeof start);
    put(own, body, (size_t)(filled - body));
    own->ring->data_head += unused;
    put(own, filled, sizeof(uint64_t));
}

static void announce(MockMachine *machine, MockPlace place, struct perf_event_header header,
                     const void *body)
{
    const uint64_t end[] = {pair(place.pid, place.tid), (uint64_t)place.time, 0};
    const size_t size = header.size;
    header.size = (uint16_t)(sizeof header + size + sizeof end);
    MockCpu *own = put_header(machine, place, header);
    put(own, body, size);
    put(own, end, sizeof end);
}

void mock_map(MockMachine *machine, MockPlace place, const WeftMapping *mapping)
{
    struct {
        uint64_t words[8];
        char path[512];
    } body = {.words = {pair(place.pid, place.tid), mapping->start, mapping->end - mapping->start,
                        mapping->file_offset, 0, mapping->inode}};
    g_strlcpy(body.path, mapping->path, sizeof body.path);
    announce(machine, place, (struct perf_event_header){PERF_RECORD_MMAP2, 0, sizeof body}, &body);
}

void mock_fork(MockMachine *machine, MockPlace place, int32_t child)
{
    const uint64_t body[] = {pair(child, place.pid), pair(child, place.tid), (uint64_t)place.time};
    announce(machine, place, (struct perf_event_header){PERF_RECORD_FORK, 0, sizeof body}, body);
}

void mock_exec(MockMachine *machine, MockPlace place)
{
    const uint64_t body[] = {pair(place.pid, place.tid), 'x'};
    announce(machine, place,
             (struct perf_event_header){PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, sizeof body},
             body);
}

void mock_exit(MockMachine *machine, MockPlace place)
{
    const uint64_t body[] = {(uint64_t)place.pid, (uint64_t)place.tid, (uint64_t)place.time};
    announce(machine, place, (struct perf_event_header){PERF_RECORD_EXIT, 0, sizeof body}, body);
}

/* Events have the sizes of the kernel's, and uneven times between them. */
static void add_event(MockMachine *machine, MockPlace *place, const uint64_t *words, size_t size)
{
    weft_page_builder_add(machine->cpus[place->cpu].pages, place->time, words, size);
    place->time += 200 + place->time % 509;
}

void mock_hand_over(MockMachine *machine, MockPlace place, int32_t next_tid, uint64_t futex)
{
    const uint64_t name = 0x72656b726f77, tid = (uint32_t)place.tid, next = (uint32_t)next_tid;
    const uint64_t wake[8] = {pair(FUTEX_ID, place.tid), 202, futex, FUTEX_WAKE_PRIVATE, 1};
    const uint64_t waking[5] = {pair(WAKING_ID, place.tid), name, 0, pair(next_tid, 120),
                                place.cpu};
    const uint64_t woke[3] = {pair(FUTEX_EXIT_ID, place.tid), 202, 1};
    const uint64_t wait[8] = {pair(FUTEX_ID, place.tid), 202, futex, FUTEX_WAIT_PRIVATE, 2};
    const uint64_t change[8] = {pair(SWITCH_ID, place.tid), name, 0, tid, 1, name, 0, next};
    const uint64_t waited[3] = {pair(FUTEX_EXIT_ID, next_tid), 202};
    add_event(machine, &place, wake, sizeof wake);
    add_event(machine, &place, waking, sizeof waking);
    add_event(machine, &place, woke, sizeof woke);
    add_event(machine, &place, wait, sizeof wait);
    add_event(machine, &place, change, sizeof change);
    add_event(machine, &place, waited, sizeof waited);
}

void mock_other_event(MockMachine *machine, MockPlace place)
{
    const uint64_t words[] = {pair(MOCK_OTHER_EVENT, place.tid), place.cpu};
    add_event(machine, &place, words, sizeof words);
}
