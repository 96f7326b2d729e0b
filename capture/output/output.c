#include "capture/output/output.h"

#include "capture/output/output_file.h"
#include "capture/output/page_packer.h"
#include "capture/output/window.h"
#include "format/writer.h"

struct WeftOutput {
    const WeftRecordListener *listener;
    GPtrArray *early_warnings; /* NULL once the recording has begun */
    WeftOutputFile *file;
    int64_t start;
    WeftPagePacker *packer; /* for the file, once the recording has begun */

    GMutex lock; /* of the rest */
    WeftWriter *writer;
    WeftWindow *window; /* in place of the file and its writer */
    uint64_t saved_size;
    uint64_t periods;  /* of the first sampling rate, that the samples stand for */
    uint32_t halvings; /* of that rate */
    uint64_t lost;
};

WeftOutput *weft_output_create(const WeftRecordListener *listener)
{
    WeftOutput *output = g_new0(WeftOutput, 1);
    output->listener = listener;
    output->early_warnings = g_ptr_array_new_with_free_func(g_free);
    g_mutex_init(&output->lock);
    return output;
}

void weft_output_destroy(WeftOutput *output)
{
    g_clear_pointer(&output->packer, weft_page_packer_destroy);
    g_clear_pointer(&output->writer, weft_writer_destroy);
    g_clear_pointer(&output->window, weft_window_destroy);
    g_clear_pointer(&output->file, weft_output_file_destroy);
    g_clear_pointer(&output->early_warnings, g_ptr_array_unref);
    g_mutex_clear(&output->lock);
    g_free(output);
}

bool weft_output_open(WeftOutput *output, const char *path, bool is_windowed, GError **error)
{
    output->file = weft_output_file_create(path, error);
    if (!output->file)
        return false;
    if (is_windowed) {
        g_clear_pointer(&output->file, weft_output_file_destroy);
        output->window = weft_window_create();
    } else {
        output->writer = weft_writer_create(output->file->fd, path);
    }
    return true;
}

static void add_warning(WeftOutput *output, const char *sentence)
{
    weft_output_add(output, &(WeftRecord){WEFT_RECORD_WARNING, .warning = {sentence}});
    if (output->listener->show_warning)
        output->listener->show_warning(sentence, output->listener->data);
}

static void write_packed(void *data, uint32_t cpu, const GByteArray *packed, uint32_t size)
{
    WeftOutput *output = data;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&output->lock);
    weft_writer_add_packed_pages(output->writer, cpu, packed, size);
}

bool weft_output_begin(WeftOutput *output, const WeftSessionRecord *session, GError **error)
{
    output->start = session->start;
    if (!output->window)
        output->packer = weft_page_packer_create(session, write_packed, output);
    weft_output_add(output, &(WeftRecord){WEFT_RECORD_SESSION, .session = *session});
    g_autoptr(GPtrArray) warnings = g_steal_pointer(&output->early_warnings);
    for (guint i = 0; i < warnings->len; i++)
        add_warning(output, warnings->pdata[i]);
    return output->window ||
           (weft_output_flush(output, error) && weft_output_file_commit(output->file, error));
}

void weft_output_add(WeftOutput *output, const WeftRecord *record)
{
    if (output->packer && (record->type == WEFT_RECORD_PROGRESS || record->type == WEFT_RECORD_END))
        weft_page_packer_pack_all(output->packer);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&output->lock);
    if (output->window)
        weft_window_add(output->window, record);
    else
        weft_writer_add_record(output->writer, record);
    if (record->type == WEFT_RECORD_SAMPLE) {
        output->periods += 1U << record->sample.halvings;
        output->halvings = MAX(output->halvings, record->sample.halvings);
    } else if (record->type == WEFT_RECORD_LOSS && record->loss.kind != WEFT_LOSS_WAIT_STACKS) {
        output->lost += MAX(record->loss.count, 1);
    }
}

void weft_output_add_page(WeftOutput *output, uint32_t cpu, const void *page, size_t size)
{
    if (output->packer) {
        weft_page_packer_add(output->packer, cpu, page);
        return;
    }
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&output->lock);
    weft_window_add_page(output->window, cpu, page, size);
}

void weft_output_pack_pages(WeftOutput *output, uint32_t cpu)
{
    if (output->packer)
        weft_page_packer_pack(output->packer, cpu);
}

void weft_output_stop_holding_pages(WeftOutput *output)
{
    if (output->packer)
        weft_page_packer_stop_holding(output->packer);
}

void weft_output_count_lost(WeftOutput *output, uint64_t count)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&output->lock);
    output->lost += count;
}

void weft_output_warn(WeftOutput *output, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sentence = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (output->early_warnings)
        g_ptr_array_add(output->early_warnings, g_steal_pointer(&sentence));
    else
        add_warning(output, sentence);
}

bool weft_output_is_segment_full(WeftOutput *output)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&output->lock);
    return weft_window_is_segment_full(output->window);
}

bool weft_output_advance_window(WeftOutput *output, int64_t now, int64_t oldest)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&output->lock);
    return weft_window_advance(output->window, now, oldest);
}

bool weft_output_save_window(WeftOutput *output, const char *path, const WeftEndRecord *end,
                             GError **error)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&output->lock);
    return weft_window_save(output->window, path, end, &output->saved_size, error);
}

bool weft_output_flush(WeftOutput *output, GError **error)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&output->lock);
    return output->window || weft_writer_flush(output->writer, error);
}

WeftRecordStatus weft_output_status(WeftOutput *output, int64_t now)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&output->lock);
    return (WeftRecordStatus){
        .elapsed = now - output->start,
        .size = output->window ? output->saved_size : weft_writer_size(output->writer),
        .samples = output->periods >> output->halvings,
        .lost = output->lost,
    };
}
