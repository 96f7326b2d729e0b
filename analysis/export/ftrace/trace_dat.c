/* Version 6 of trace-cmd's format, which every release of KernelShark reads. */
#include "analysis/export/formats.h"

#include "analysis/export/ftrace/event_copy.h"
#include "format/cursor.h"
#include "format/error.h"

#include <string.h>

static void keep_page(uint32_t cpu, const void *page, size_t size, void *data)
{
    GPtrArray *pages = data;
    g_string_append_len(pages->pdata[cpu], page, (gssize)size);
}

static void free_pages(void *pages)
{
    g_string_free(pages, TRUE);
}

static void put_number(GString *head, uint64_t value, size_t size)
{
    uint8_t bytes[sizeof value];
    weft_store(bytes, value, size);
    g_string_append_len(head, (const char *)bytes, (gssize)size);
}

static void put_word(GString *head, const char *word)
{
    g_string_append_c(g_string_append(head, word), '\0');
}

static void put_text(GString *head, const char *text)
{
    put_number(head, strlen(text), 8);
    g_string_append(head, text);
}

static int compare_systems(const void *left, const void *right)
{
    const WeftCopiedFormat *a = left, *b = right;
    return strcmp(a->system, b->system);
}

/* ftrace's own events have a section before those of the other systems. */
static void put_formats(GString *head, GArray *formats)
{
    g_autoptr(GString) own = g_string_new(NULL);
    g_autoptr(GString) others = g_string_new(NULL);
    guint own_count = 0, system_count = 0;
    g_array_sort(formats, compare_systems);
    const WeftCopiedFormat *sorted = (const WeftCopiedFormat *)formats->data;
    for (guint first = 0, end = 0; first < formats->len; first = end) {
        while (end < formats->len && compare_systems(&sorted[first], &sorted[end]) == 0)
            end++;
        const bool is_own = strcmp(sorted[first].system, "ftrace") == 0;
        if (is_own) {
            own_count = end - first;
        } else {
            system_count++;
            put_word(others, sorted[first].system);
            put_number(others, end - first, 4);
        }
        for (guint i = first; i < end; i++)
            put_text(is_own ? own : others, sorted[i].text);
    }
    put_number(head, own_count, 4);
    g_string_append_len(head, own->str, (gssize)own->len);
    put_number(head, system_count, 4);
    g_string_append_len(head, others->str, (gssize)others->len);
}

static void put_task_names(GString *head, const WeftScrub *scrub)
{
    const WeftTrace *trace = scrub->request->scope->trace;
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
    for (uint32_t i = trace->thread_count; i-- > 0;) {
        const WeftThread *thread = &trace->threads[i];
        if (weft_thread_life(thread).from <= scrub->request->scope->range.to &&
            g_hash_table_add(named, GINT_TO_POINTER(thread->kernel_tid)))
            g_string_append_printf(names, "%d %s\n", thread->kernel_tid, scrub->names[i]);
    }
    put_text(head, names->str);
}

/* `trace-cmd convert` needs the options and the clock, although its other commands do not. */
static void put_layout(GString *head, const GPtrArray *pages)
{
    const uint64_t option_done = 0, option_has_clock = 4;
    const char *clock = "[local]"; /* the usual one of those that count nanoseconds */
    put_number(head, pages->len, 4);
    put_word(head, "options  ");
    put_number(head, option_has_clock, 2);
    put_number(head, 0, 4);
    put_number(head, option_done, 2);
    put_word(head, "flyrecord");
    const size_t used = head->len + (2 * pages->len + 1) * sizeof(uint64_t) + strlen(clock);
    const size_t start =
        (used + WEFT_COPY_PAGE_SIZE - 1) / WEFT_COPY_PAGE_SIZE * WEFT_COPY_PAGE_SIZE;
    size_t offset = start;
    for (guint cpu = 0; cpu < pages->len; cpu++) {
        const GString *data = pages->pdata[cpu];
        put_number(head, offset, 8);
        put_number(head, data->len, 8);
        offset += data->len;
    }
    put_text(head, clock);
    while (head->len < start)
        g_string_append_c(head, '\0');
}

bool weft_export_trace_dat(const WeftExport *request, FILE *out, GError **error)
{
    const WeftTrace *trace = request->scope->trace;
    g_autoptr(GPtrArray) pages = g_ptr_array_new_with_free_func(free_pages);
    while (pages->len < trace->cpu_count)
        g_ptr_array_add(pages, g_string_new(NULL));
    g_auto(WeftScrub) scrub;
    weft_scrub_init(&scrub, request);
    g_auto(WeftEventCopy) copy;
    weft_event_copy_run(&copy, &scrub, request->is_narrowed,
                        (WeftEventSink){keep_page, .data = pages});
    if (copy.event_count == 0) {
        g_set_error_literal(error, WEFT_ERROR, WEFT_ERROR_NO_MATCH,
                            "There are no kernel trace events here, which is all that a trace.dat "
                            "holds. Choose a wider range, or use --format pftrace.");
        return false;
    }

    const uint32_t long_size = weft_event_copy_long_size(trace);
    g_autofree char *page_header = weft_page_header_text(WEFT_COPY_PAGE_SIZE, long_size);
    g_autoptr(GString) head = g_string_new("\x17\x08\x44tracing");
    put_word(head, "6");
    put_number(head, 0, 1); /* little-endian */
    put_number(head, long_size, 1);
    put_number(head, WEFT_COPY_PAGE_SIZE, 4);
    put_word(head, "header_page");
    put_text(head, page_header);
    put_word(head, "header_event");
    put_text(head, weft_page_entry_text());
    put_formats(head, copy.formats);
    put_number(head, 0, 4); /* kernel symbols */
    put_number(head, 0, 4); /* printk formats */
    put_task_names(head, &scrub);
    put_layout(head, pages);

    fwrite(head->str, 1, head->len, out);
    for (guint cpu = 0; cpu < pages->len; cpu++) {
        const GString *data = pages->pdata[cpu];
        fwrite(data->str, 1, data->len, out);
    }
    return true;
}
