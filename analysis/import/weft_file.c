#include "analysis/import/weft_file.h"

#include "analysis/import/pages/page_load.h"
#include "analysis/import/perf/stack_sink.h"
#include "analysis/import/weft_ids.h"
#include "format/page.h"
#include "format/reader.h"
#include "format/record_codec.h"

#include <inttypes.h>

/* A file that claims more is damaged, since it would leave no sample in a second. */
#define MAX_HALVINGS 16

typedef struct {
    const WeftInput *input;
    const WeftReader *reader;
    WeftFileIds *ids;
    WeftPageSet *pages; /* NULL with none */

    bool has_session;
    WeftSessionRecord session; /* without its string */
    bool is_whole;             /* it has its end record */
    int64_t until;             /* a cut file's last progress; otherwise INT64_MAX */
    int64_t progress;          /* the last that has been read */
    uint64_t flaw_offset;      /* of the first chunk that is sound but malformed */

    /* Of the sampling rate, by the end. Earlier samples are thinned to that rate, so that every
     * sample of a trace stands for the same time. */
    uint32_t halvings;
    bool has_samples;
    uint32_t unsampled_periods[WEFT_MAX_CPUS]; /* of the session's, since the last one kept */
} File;

static const WeftChunk *chunk_at(const File *file, guint index)
{
    return &g_array_index(file->reader->chunks, WeftChunk, index);
}

bool weft_file_recognise(const WeftInput *input)
{
    return weft_reader_recognise(input->data, input->size);
}

static void note_ending(const WeftRecord *record, void *data)
{
    File *file = data;
    file->is_whole |= record->type == WEFT_RECORD_END;
    if (record->type == WEFT_RECORD_PROGRESS)
        file->until = record->progress.time;
}

static void find_ending(File *file)
{
    for (guint i = file->reader->chunks->len; i-- > 0;) {
        if (chunk_at(file, i)->header.kind == WEFT_CHUNK_RECORDS)
            weft_chunk_read_records(chunk_at(file, i), note_ending, file);
        if (file->is_whole || file->until < INT64_MAX)
            break;
    }
    if (file->is_whole)
        file->until = INT64_MAX;
}

static void note_halvings(const WeftRecord *record, void *data)
{
    File *file = data;
    if (record->type != WEFT_RECORD_SAMPLE)
        return;
    file->has_samples = true;
    file->halvings = CLAMP(record->sample.halvings, file->halvings, MAX_HALVINGS);
}

/* Returns the index of the last chunk that has samples, or 0. */
static guint find_last_rate(File *file)
{
    guint i = file->reader->chunks->len;
    while (i > 0 && !file->has_samples) {
        if (chunk_at(file, --i)->header.kind == WEFT_CHUNK_RECORDS)
            weft_chunk_read_records(chunk_at(file, i), note_halvings, file);
    }
    return i;
}

static void look_ahead(const WeftRecord *record, void *ids)
{
    weft_file_ids_look_ahead(ids, record);
}

static void find_late_frames(const File *file, guint first_chunk)
{
    for (guint i = first_chunk; i < file->reader->chunks->len; i++) {
        if (chunk_at(file, i)->header.kind == WEFT_CHUNK_RECORDS)
            weft_chunk_read_records(chunk_at(file, i), look_ahead, file->ids);
    }
}

/* Whether its CPU's timer would have fired then at the last rate too. */
static bool is_kept(File *file, const WeftSampleRecord *sample)
{
    uint32_t *periods = &file->unsampled_periods[sample->cpu % WEFT_MAX_CPUS];
    *periods += 1U << MIN(sample->halvings, file->halvings);
    const bool is_due = *periods >> file->halvings;
    *periods %= 1U << file->halvings;
    return is_due;
}

static void start_session(File *file, const WeftSessionRecord *session)
{
    file->has_session = true;
    file->session = *session;
    file->session.page_header = NULL;
    file->progress = session->start;
    if ((session->long_size == 4 || session->long_size == 8) &&
        session->page_size >= WEFT_MIN_PAGE_SIZE && session->page_size <= WEFT_MAX_PAGE_SIZE)
        file->pages = weft_page_set_create(session->long_size);
}

/* Makes what an export states end where a cut file does. Returns false if it is to be left out:
 * with no progress record, some threads and tracks may have theirs while others do not. */
static bool fit_to_cut(const File *file, WeftRecord *record)
{
    WeftIntervalRecord *interval = record->type == WEFT_RECORD_INTERVAL ? &record->interval : NULL;
    WeftSpanRecord *span = record->type == WEFT_RECORD_SPAN ? &record->span : NULL;
    if (file->until == INT64_MAX)
        return !interval && !span;
    if (interval && interval->time >= 0 && interval->duration > file->until - interval->time) {
        interval->waker = NULL;
        interval->waker_stack = WEFT_STACK_NONE;
    }
    if (span && span->time >= 0 && span->duration > file->until - span->time) {
        span->duration = file->until - span->time;
        span->flags |= WEFT_SPAN_CUT;
        span->waiter_tid = 0;
    }
    return true;
}

static void add_record(const WeftRecord *original, void *data)
{
    File *file = data;
    WeftRecord record = *original;
    int64_t time;
    if (file->has_session == (record.type == WEFT_RECORD_SESSION) ||
        weft_file_ids_define(file->ids, &record) ||
        (weft_record_time(&record, &time) && time > file->until) ||
        (!file->is_whole && !fit_to_cut(file, &record)))
        return;

    if (record.type == WEFT_RECORD_EVENT_FORMAT) {
        const WeftEventFormatRecord *format = &record.event_format;
        if (file->pages)
            weft_tracepoints_add(file->pages->tracepoints, format->system, format->text,
                                 strlen(format->text));
        return;
    }
    if (record.type == WEFT_RECORD_SAMPLE && !is_kept(file, &record.sample))
        return;
    if (record.type == WEFT_RECORD_SESSION) {
        record.session.sample_period = CLAMP(record.session.sample_period, 0, INT32_MAX)
                                       << file->halvings;
        start_session(file, &record.session);
    }
    if (record.type == WEFT_RECORD_PROGRESS)
        file->progress = record.progress.time;
    weft_file_ids_translate(file->ids, &record);
    weft_machine_add(file->input->machine, &record);
}

/* Missing records lie after the last progress, and no later than the next chunk's horizon. Without
 * pages, they held the switches too. */
static void lose_records(File *file, int64_t horizon)
{
    WeftRecord record = {
        WEFT_RECORD_LOSS,
        .loss = {file->progress, MAX(file->progress, MIN(horizon, file->until)),
                 .cpu = WEFT_NO_CPU},
    };
    record.loss.kind = WEFT_LOSS_SAMPLES;
    weft_machine_add(file->input->machine, &record);
    record.loss.kind = file->pages ? WEFT_LOSS_WAIT_STACKS : WEFT_LOSS_EVENTS;
    weft_machine_add(file->input->machine, &record);
}

static bool read_records(File *file, GError **error)
{
    bool follows_flaw = false;
    for (guint i = 0; i < file->reader->chunks->len; i++) {
        const WeftChunk *chunk = chunk_at(file, i);
        if (chunk->header.kind != WEFT_CHUNK_RECORDS)
            continue;
        if (file->has_session && (chunk->follows_gap || follows_flaw))
            lose_records(file, chunk->header.horizon);
        follows_flaw = !weft_chunk_read_records(chunk, add_record, file);
        if (follows_flaw && file->flaw_offset == 0)
            file->flaw_offset = (uint64_t)(chunk->packed - file->input->data);
        if (!weft_input_advance(file->input, 0, error))
            return false;
    }
    if (file->has_session)
        return true;

    if (file->reader->damage_offset > 0 || file->flaw_offset > 0)
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_DAMAGED,
                    "%s is damaged at byte %" PRIu64 ", in the part that describes the recording. "
                    "Copy it again, or record again.",
                    file->input->name, MAX(file->reader->damage_offset, file->flaw_offset));
    else
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_DAMAGED,
                    "%s is cut short at byte %zu, before any data. Copy it again, or record again.",
                    file->input->name, file->input->size);
    return false;
}

static WeftPageStream *stream_of(File *file, uint32_t cpu)
{
    GPtrArray *streams = file->pages->streams;
    while (streams->len <= cpu) {
        WeftPageStream stream = {
            .cpu = streams->len,
            .page_size = file->session.page_size,
            .codec = WEFT_CODEC_ZSTD,
            .ends_in_gap = file->reader->doubtful_before > 0,
        };
        weft_page_set_add_stream(file->pages, &stream);
    }
    return streams->pdata[cpu];
}

static void collect_pages(File *file)
{
    if (file->session.cpu_count > 0 && file->session.cpu_count <= WEFT_MAX_CPUS)
        stream_of(file, file->session.cpu_count - 1);
    for (guint i = 0; i < file->reader->chunks->len; i++) {
        const WeftChunk *chunk = chunk_at(file, i);
        const WeftChunkHeader *header = &chunk->header;
        const bool is_split = header->kind == WEFT_CHUNK_SPLIT_PAGES;
        if ((!is_split && header->kind != WEFT_CHUNK_PAGES) || header->cpu >= WEFT_MAX_CPUS)
            continue;
        WeftPageStream *stream = stream_of(file, header->cpu);
        stream->codec = is_split ? WEFT_CODEC_SPLIT : WEFT_CODEC_ZSTD;
        WeftBlock block = {chunk->packed, header->packed_size, header->size, chunk->follows_gap};
        g_array_append_val(stream->blocks, block);
        stream->ends_in_gap = header->number < file->reader->doubtful_before;
    }

    /* A cut file with no progress record says nothing of how far each CPU's pages reach. */
    if (!file->is_whole && file->until == INT64_MAX)
        for (guint cpu = 0; cpu < file->pages->streams->len; cpu++)
            stream_of(file, cpu)->ends_in_gap = true;
    file->pages->until = file->until;
}

static void warn_of_flaws(const File *file)
{
    const WeftReader *reader = file->reader;
    WeftMachine *machine = file->input->machine;
    if (reader->missing_count > 0 || file->flaw_offset > 0)
        weft_machine_warn_damaged(
            machine,
            "The file is damaged at byte %" PRIu64 "; what it held there counts as "
            "lost. Copy the file again if you can.",
            reader->missing_count > 0 ? reader->damage_offset : file->flaw_offset);
    else if (reader->skipped_size > 0)
        weft_machine_warn_damaged(
            machine,
            "From byte %" PRIu64 " on, the file has %" PRIu64 " bytes that are "
            "damaged, repeated or no part of the recording; they were skipped.",
            reader->damage_offset, reader->skipped_size);
    if (!file->is_whole)
        weft_machine_warn_cut(machine,
                              "The file is cut short: the recorder was killed or ran out of "
                              "space, or the copy is incomplete. It is shown as far as it "
                              "goes.");
}

bool weft_file_read(const WeftInput *input, GError **error)
{
    g_autoptr(WeftReader) reader = weft_reader_create(input->data, input->size, input->name, error);
    if (!reader)
        return false;
    g_autoptr(WeftFileIds) ids =
        weft_file_ids_create(weft_machine_stacks(input->machine), weft_input_file_sources(input),
                             weft_input_wants_renaming(input));
    File file = {.input = input, .reader = reader, .ids = ids, .until = INT64_MAX};
    find_ending(&file);
    find_late_frames(&file, find_last_rate(&file));
    if (!read_records(&file, error)) {
        weft_page_set_destroy(file.pages);
        return false;
    }
    warn_of_flaws(&file);
    if (!file.pages)
        return true;
    collect_pages(&file);
    return weft_page_set_load(file.pages, input, NULL, NULL, error);
}
