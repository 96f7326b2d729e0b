#include "capture/kernel/perf_rings.h"

#include <errno.h>
#include <gio/gio.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

/* A smaller ring could not hold a few milliseconds of even the smallest stack copies. */
#define MIN_RING_SIZE ((size_t)32 << 10)
/* A ring wakes its reader at each of the first parts, and is drained then if one of the second is
 * in use. It is thus less than half full when that happens. */
#define WAKEUP_PARTS 4
#define FILLING_PARTS 8

/* A ring belongs to an idle event of the recorder's own, so it outlives any target thread. */
typedef struct {
    int fd;
    struct perf_event_mmap_page *control;
    size_t size;
    void *wrapped; /* a copy of the record that wraps around, of which a drain has one; or NULL */
    uint64_t drained; /* how far the current drain has looked */
    int64_t last_time;
    size_t largest_record;
    uint64_t full_head; /* where the records ended when it was last found full; or 0 */
} Ring;

struct WeftPerfRings {
    const GArray *cpus;
    Ring *rings;
    size_t ring_count;
    WeftRingSizes sizes;
    struct perf_event_attr model;
    WeftPerfHandler handler;
    void *data;
};

/* Where a record lies. */
typedef struct {
    int64_t time;
    WeftPerfRings *set;
    size_t index;
    uint64_t position;
} Entry;

static size_t mapped_size(size_t size)
{
    return size + (size_t)sysconf(_SC_PAGESIZE);
}

static int cpu_at(const WeftPerfRings *rings, size_t index)
{
    return (int)g_array_index(rings->cpus, uint32_t, index);
}

static void close_keeping_errno(int fd)
{
    const int cause = errno;
    close(fd);
    errno = cause;
}

static void unmap_all(WeftPerfRings *rings)
{
    for (size_t i = 0; i < rings->ring_count; i++) {
        munmap(rings->rings[i].control, mapped_size(rings->rings[i].size));
        g_free(rings->rings[i].wrapped);
        close(rings->rings[i].fd);
    }
    rings->ring_count = 0;
}

static bool map_all(WeftPerfRings *rings)
{
    struct perf_event_attr owner = weft_perf_attributes(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
    owner.exclude_kernel = 1;
    owner.watermark = 1;
    const WeftRingSizes *sizes = &rings->sizes;
    while (rings->ring_count < rings->cpus->len) {
        const bool is_spare = sizes->is_usual && !sizes->is_usual[rings->ring_count];
        const size_t size = is_spare ? MIN(sizes->spare, sizes->usual) : sizes->usual;
        owner.wakeup_watermark = (uint32_t)(size / WAKEUP_PARTS);
        const int fd = weft_perf_event_open(&owner, 0, cpu_at(rings, rings->ring_count));
        if (fd < 0)
            return false;
        void *memory = mmap(NULL, mapped_size(size), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        if (memory == MAP_FAILED) {
            close_keeping_errno(fd);
            return false;
        }
        rings->rings[rings->ring_count++] = (Ring){.fd = fd, .control = memory, .size = size};
    }
    return true;
}

WeftPerfRings *weft_perf_rings_create(const GArray *cpus, WeftRingSizes sizes,
                                      const struct perf_event_attr *model, WeftPerfHandler handler,
                                      void *data, GError **error)
{
    WeftPerfRings *rings = g_new0(WeftPerfRings, 1);
    rings->cpus = cpus;
    rings->rings = g_new(Ring, cpus->len);
    rings->model = *model;
    rings->handler = handler;
    rings->data = data;
    int cause = EPERM;
    for (; sizes.usual >= MIN_RING_SIZE && (cause == EPERM || cause == ENOMEM); sizes.usual /= 2) {
        rings->sizes = sizes;
        if (map_all(rings))
            return rings;
        cause = errno;
        unmap_all(rings);
    }
    weft_perf_rings_destroy(rings);
    g_set_error(error, G_IO_ERROR, (int)g_io_error_from_errno(cause),
                "Cannot set up perf's buffers: %s. %s", g_strerror(cause),
                cause == EPERM ? "The limit on locked memory is used up; lift it with `ulimit -l "
                                 "65536` or `sudo sysctl kernel.perf_event_mlock_kb=16384`."
                               : "Run `weft doctor` to see what this machine permits.");
    return NULL;
}

void weft_perf_rings_destroy(WeftPerfRings *rings)
{
    unmap_all(rings);
    g_free(rings->rings);
    g_free(rings);
}

size_t weft_perf_rings_size(const WeftPerfRings *rings)
{
    return rings->sizes.usual;
}

bool weft_perf_rings_take(WeftPerfRings *rings, size_t index, int fd, const char *filter,
                          GArray *events)
{
    if (fd < 0)
        return false;
    if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, rings->rings[index].fd) != 0 ||
        (filter && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter) != 0)) {
        close_keeping_errno(fd);
        return false;
    }
    g_array_append_val(events, fd);
    return true;
}

bool weft_perf_rings_open(WeftPerfRings *rings, const struct perf_event_attr *attributes,
                          int32_t tid, const char *filter, GArray *events)
{
    for (size_t i = 0; i < rings->ring_count; i++) {
        const int fd = weft_perf_event_open(attributes, tid, cpu_at(rings, i));
        if (!weft_perf_rings_take(rings, i, fd, filter, events))
            return false;
    }
    return true;
}

void weft_perf_rings_watch(const WeftPerfRings *rings, GArray *watches)
{
    for (size_t i = 0; i < rings->ring_count; i++) {
        const struct pollfd watch = {.fd = rings->rings[i].fd, .events = POLLIN};
        g_array_append_val(watches, watch);
    }
}

static uint64_t read_head(const Ring *ring)
{
    return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

bool weft_perf_rings_are_filling(WeftPerfRings *const *sets, size_t count)
{
    for (size_t set = 0; set < count; set++) {
        for (size_t i = 0; i < sets[set]->ring_count; i++) {
            const Ring *ring = &sets[set]->rings[i];
            if (read_head(ring) - ring->drained >= ring->size / FILLING_PARTS)
                return true;
        }
    }
    return false;
}

/* Records are aligned to 8 bytes, so a header or a time never wraps around. */
static const void *bytes_at(const WeftPerfRings *rings, size_t index, uint64_t position)
{
    const struct perf_event_mmap_page *control = rings->rings[index].control;
    return (const uint8_t *)control + control->data_offset +
           (position & (rings->rings[index].size - 1));
}

/* With weft_perf_attributes(), a sample begins with its event's id, its thread and its time, and
 * any other record ends with its time and its event's id. */
static size_t time_offset(const struct perf_event_header *header)
{
    const size_t two_words = 2 * sizeof(uint64_t);
    return header->type == PERF_RECORD_SAMPLE ? sizeof *header + two_words
                                              : header->size - two_words;
}

static void find_records(WeftPerfRings *rings, size_t index, int64_t until, GArray *entries)
{
    Ring *ring = &rings->rings[index];
    const uint64_t head = read_head(ring);
    while (ring->drained < head) {
        const struct perf_event_header *header = bytes_at(rings, index, ring->drained);
        const int64_t *time = bytes_at(rings, index, ring->drained + time_offset(header));
        if (*time > until)
            break;
        const Entry entry = {*time, rings, index, ring->drained};
        g_array_append_val(entries, entry);
        ring->drained += header->size;
        ring->largest_record = MAX(ring->largest_record, header->size);
    }
}

static void deliver(const Entry *entry)
{
    WeftPerfRings *rings = entry->set;
    const struct perf_event_header *header = bytes_at(rings, entry->index, entry->position);
    Ring *ring = &rings->rings[entry->index];
    const size_t before_end = ring->size - (entry->position & (ring->size - 1));
    if (header->size > before_end) {
        ring->wrapped = g_realloc(ring->wrapped, header->size);
        memcpy(ring->wrapped, header, before_end);
        memcpy((uint8_t *)ring->wrapped + before_end, bytes_at(rings, entry->index, 0),
               header->size - before_end);
        header = ring->wrapped;
    }
    WeftPerfRecord record;
    if (weft_perf_record_parse_head((const uint8_t *)header, &rings->model, &record) &&
        weft_perf_record_parse_body(&record)) {
        record.cpu = (uint32_t)cpu_at(rings, entry->index);
        if (record.type == PERF_RECORD_LOST)
            record.lost.since = ring->last_time;
        ring->last_time = record.time;
        rings->handler(&record, rings->data);
    }
}

static int compare_entries(const void *left, const void *right)
{
    const Entry *a = left, *b = right;
    return (a->time > b->time) - (a->time < b->time);
}

void weft_perf_rings_drain(WeftPerfRings *const *sets, size_t count, int64_t until)
{
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    for (size_t set = 0; set < count; set++) {
        for (size_t i = 0; i < sets[set]->ring_count; i++)
            find_records(sets[set], i, until, entries);
    }
    g_array_sort(entries, compare_entries);
    for (guint i = 0; i < entries->len; i++)
        deliver(&g_array_index(entries, Entry, i));
}

void weft_perf_rings_release(WeftPerfRings *const *sets, size_t count)
{
    for (size_t set = 0; set < count; set++) {
        for (size_t i = 0; i < sets[set]->ring_count; i++) {
            Ring *ring = &sets[set]->rings[i];
            const uint64_t head = read_head(ring);
            if (head - ring->control->data_tail + ring->largest_record >= ring->size)
                ring->full_head = head;
            __atomic_store_n(&ring->control->data_tail, ring->drained, __ATOMIC_RELEASE);
        }
    }
}

void weft_perf_rings_report_overflows(WeftPerfRings *const *sets, size_t count, int64_t end)
{
    for (size_t set = 0; set < count; set++) {
        const WeftPerfRings *rings = sets[set];
        for (size_t i = 0; i < rings->ring_count; i++) {
            const Ring *ring = &rings->rings[i];
            if (ring->full_head == 0 || ring->full_head != ring->drained)
                continue;
            const WeftPerfRecord loss = {
                .type = PERF_RECORD_LOST,
                .time = MAX(end, ring->last_time),
                .cpu = (uint32_t)cpu_at(rings, i),
                .lost.since = ring->last_time,
            };
            rings->handler(&loss, rings->data);
        }
    }
}
