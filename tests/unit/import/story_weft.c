/* A story as the recorder would write it. */
#include "tests/unit/import/story.h"

#include "format/writer.h"

#include <sys/mman.h>
#include <unistd.h>

static void write_preamble(WeftWriter *writer, const Story *story, const StoryKernel *kernel)
{
    WeftRecord session = {
        WEFT_RECORD_SESSION,
        .session = {g_array_index(story->events, StoryEvent, 0).time, story->cpu_count,
                    .page_size = kernel->page_size, .long_size = kernel->long_size},
    };
    weft_writer_add_record(writer, &session);
    g_autoptr(GPtrArray) formats = story_formats(kernel);
    for (guint i = 0; i < formats->len; i++)
        weft_writer_add_record(writer, &(WeftRecord){WEFT_RECORD_EVENT_FORMAT,
                                                     .event_format = {"sched", formats->pdata[i]}});
    weft_writer_add_record(
        writer, &(WeftRecord){WEFT_RECORD_MODULE, .module = {1, WEFT_MODULE_KERNEL, "[kernel]"}});
    for (uint32_t id = 1; id <= G_N_ELEMENTS(story_functions); id++) {
        const char *function = story_functions[G_N_ELEMENTS(story_functions) - id];
        weft_writer_add_record(
            writer, &(WeftRecord){WEFT_RECORD_FRAME, .frame = {id, 1, .function = function}});
        weft_writer_add_record(
            writer, &(WeftRecord){WEFT_RECORD_STACK, .stack = {id + 1, id == 1 ? 0 : id, id}});
    }
}

/* Each sample has a function of its own, named after its time and defined just before it. */
static void write_sample(WeftWriter *writer, const StoryEvent *event, uint32_t id)
{
    g_autofree char *name = g_strdup_printf("at_%" G_GINT64_FORMAT, event->time);
    weft_writer_add_record(writer,
                           &(WeftRecord){WEFT_RECORD_FRAME, .frame = {id, 1, .function = name}});
    weft_writer_add_record(writer, &(WeftRecord){WEFT_RECORD_STACK, .stack = {id + 1, 0, id}});
    weft_writer_add_record(
        writer, &(WeftRecord){WEFT_RECORD_SAMPLE,
                              .sample = {event->time, event->cpu, event->other_tid, 0, id + 1}});
}

static void write_stack(WeftWriter *writer, const StoryEvent *event)
{
    const uint32_t stack = G_N_ELEMENTS(story_functions) + 1;
    WeftRecord block = {WEFT_RECORD_BLOCK, .block = {event->time, event->tid, stack}};
    WeftRecord wake = {WEFT_RECORD_WAKE,
                       .wake = {event->time, event->tid, event->other_tid, stack}};
    weft_writer_add_record(writer, event->kind == STORY_SWITCH ? &block : &wake);
}

GBytes *story_as_weft(const Story *story, const StoryKernel *kernel, int64_t interval,
                      bool has_samples)
{
    int fd = memfd_create("story", 0);
    g_autoptr(WeftWriter) writer = weft_writer_create(fd, "story");
    write_preamble(writer, story, kernel);

    const StoryEvent *event = (const StoryEvent *)story->events->data;
    const StoryEvent *last = event + story->events->len - 1;
    uint32_t frame_id = G_N_ELEMENTS(story_functions);
    for (int64_t from = event->time; from <= last->time; from += interval) {
        for (uint32_t cpu = 0; cpu < story->cpu_count; cpu++) {
            g_autoptr(GByteArray) pages = story_pages(story, kernel, cpu, from, from + interval,
                                                      ~(UINT32_C(1) << STORY_STACK));
            weft_writer_add_pages(writer, cpu, pages->data, pages->len);
        }
        for (; event <= last && event->time < from + interval; event++) {
            if (event->kind == STORY_STACK)
                write_stack(writer, event - 1);
            else if (has_samples && event->kind == STORY_SWITCH && event->other_tid > 0)
                write_sample(writer, event, ++frame_id);
        }
        WeftRecord progress = {WEFT_RECORD_PROGRESS, .progress = {from + interval - 1}};
        WeftRecord end = {WEFT_RECORD_END, .end = {last->time}};
        weft_writer_add_record(writer, event <= last ? &progress : &end);
        g_assert_true(weft_writer_flush(writer, NULL));
    }

    size_t size = weft_writer_size(writer);
    void *bytes = g_malloc(size);
    g_assert_cmpint(pread(fd, bytes, size, 0), ==, (ssize_t)size);
    close(fd);
    return g_bytes_new_take(bytes, size);
}
