/* generate_recording FILE locks|waits|stacks|zones COUNT: writes a recording of four threads on two
 * CPUs with that many different contended locks, waits for a few locks, sampled stacks or zones. */
#include "format/writer.h"
#include "tests/unit/import/story.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum {
    THREADS = 4,
    FEW_LOCKS = 3,
    STEP_NS = 2000,
    START_NS = 1000000000,
    /* In the tree of calls, and of zones for each name. */
    FAN_OUT = 10,
};

static void add_event(GArray *events, StoryEvent event)
{
    event.time = START_NS + (int64_t)events->len * STEP_NS;
    g_array_append_val(events, event);
}

/* On each CPU, two threads take turns to wait for the next lock, which the other then releases. */
static bool write_waits(int fd, uint32_t count, uint32_t locks)
{
    g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(StoryEvent));
    for (int32_t tid = STORY_FIRST_TID + 1; tid < STORY_FIRST_TID + THREADS; tid++)
        add_event(events, (StoryEvent){0, 0, STORY_FORK, STORY_FIRST_TID, .other_tid = tid});
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t cpu = i % 2;
        const int32_t waiter = STORY_FIRST_TID + (int32_t)(i % THREADS);
        const int32_t holder = STORY_FIRST_TID + (int32_t)((i + 2) % THREADS);
        const uint64_t address = 0x600000 + 64 * (uint64_t)(i % locks);
        add_event(events, (StoryEvent){0, cpu, STORY_FUTEX_ENTER, waiter, .value = address});
        add_event(events, (StoryEvent){0, cpu, STORY_SWITCH, waiter, holder, .state = 'S'});
        add_event(events, (StoryEvent){0, cpu, STORY_FUTEX_EXIT, .tid = holder});
        add_event(events, (StoryEvent){0, cpu, STORY_WAKING, holder, .other_tid = waiter});
    }
    g_autoptr(Story) story = story_create_from(2, (const StoryEvent *)events->data, events->len);
    StoryKernel kernel = story_kernel;
    kernel.has_mutex_waits = true;
    g_autoptr(GBytes) bytes = story_as_weft(story, &kernel, (int64_t)events->len * STEP_NS, false);
    return write(fd, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)) ==
           (ssize_t)g_bytes_get_size(bytes);
}

#define ADD(writer, type, ...)                                                                     \
    weft_writer_add_record(writer, &(WeftRecord){WEFT_RECORD_##type, __VA_ARGS__})

static void add_stack(WeftWriter *writer, uint32_t index, int64_t time, int32_t tid)
{
    g_autofree char *name = g_strdup_printf("function_%u", index);
    const uint32_t first = WEFT_STACK_CUT + 1;
    ADD(writer, FRAME, .frame = {index + 1, 1, 16 * (uint64_t)index, .function = name});
    ADD(writer, STACK, .stack = {first + index, index ? first + index / FAN_OUT : 0, index + 1});
    ADD(writer, SAMPLE, .sample = {time, index % 2, tid, STORY_FIRST_TID, .stack = first + index});
}

static void add_zone(WeftWriter *writer, uint32_t index, int64_t time, int32_t tid)
{
    g_autofree char *name = g_strdup_printf("zone %u", index / FAN_OUT);
    ADD(writer, MARK, .mark = {time, tid, WEFT_MARK_BEGIN, .name = name});
    ADD(writer, MARK, .mark = {time + 1 + index % (STEP_NS / 2), tid, .kind = WEFT_MARK_END});
}

static bool write_runs(int fd, uint32_t count,
                       void (*add)(WeftWriter *, uint32_t, int64_t, int32_t))
{
    g_autoptr(WeftWriter) writer = weft_writer_create(fd, "the recording");
    ADD(writer, SESSION, .session = {START_NS, 2, .sample_period = STEP_NS});
    ADD(writer, MODULE, .module = {1, .path = "/opt/app"});
    ADD(writer, TARGET, .target = {START_NS, STORY_FIRST_TID});
    int64_t time = START_NS;
    for (uint32_t i = 0; i < count; i++, time += STEP_NS) {
        const int32_t tid = STORY_FIRST_TID + (int32_t)(i % THREADS);
        ADD(writer, TASK, .task = {time, WEFT_TASK_SWITCH_IN, i % 2, tid, .pid = STORY_FIRST_TID});
        add(writer, i, time + 1, tid);
        ADD(writer, TASK,
            .task = {time + STEP_NS - 1, WEFT_TASK_BLOCK, i % 2, tid, .pid = STORY_FIRST_TID});
    }
    ADD(writer, END, .end = {time, 0, -1, -1});
    return weft_writer_flush(writer, NULL);
}

int main(int argc, char **argv)
{
    guint64 count;
    if (argc != 4 ||
        !g_strv_contains((const char *const[]){"locks", "waits", "stacks", "zones", NULL},
                         argv[2]) ||
        !g_ascii_string_to_unsigned(argv[3], 10, 1, INT32_MAX / 4, &count, NULL)) {
        fprintf(stderr, "usage: %s FILE locks|waits|stacks|zones COUNT\n", argv[0]);
        return 2;
    }
    const int fd = open(argv[1], O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    const bool has_few_locks = g_str_equal(argv[2], "waits");
    if (has_few_locks || g_str_equal(argv[2], "locks")
            ? write_waits(fd, (uint32_t)count, has_few_locks ? FEW_LOCKS : (uint32_t)count)
            : write_runs(fd, (uint32_t)count,
                         g_str_equal(argv[2], "stacks") ? add_stack : add_zone))
        return close(fd) != 0;
    perror(argv[1]);
    return 1;
}
