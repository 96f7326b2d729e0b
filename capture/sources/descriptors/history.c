#include "capture/sources/descriptors/history.h"

#include "capture/kernel/descriptor.h"
#include "capture/kernel/id_table.h"
#include "symbols/address_ranges.h"

#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>

/* Nanoseconds. Going to sleep and being woken takes longer, so a shorter call did not block. */
#define MIN_BLOCKING_CALL 5000
/* Some programs close every number up to their limit, which may be millions. */
#define MAX_EMPTY_SLOTS 4096

/* What one descriptor meant until it was closed. It is counted by references. */
typedef struct Meaning Meaning;
struct Meaning {
    int64_t end;
    char *name;         /* or NULL */
    char *path;         /* that it was opened by; or NULL */
    Meaning *directory; /* that the path is relative to, which has none of its own; or NULL */
    int32_t fd;
    int64_t round; /* in which it was last read */
};

typedef struct {
    int64_t closed;   /* when it last was */
    Meaning *meaning; /* or NULL */
} Slot;

/* A call that a thread is in, or a wait whose name is not yet written. */
typedef struct {
    WeftDescriptorEvent event;
    int64_t duration;
    Meaning *meaning;
} Use;

typedef struct {
    GHashTable *slots; /* by descriptor */
    GHashTable *calls; /* Use, by thread */
    int64_t closed;    /* when a range of descriptors last was */
} Process;

typedef struct {
    Meaning *meaning;
    char *name;
    int64_t done;
} Reading;

struct WeftDescriptorHistory {
    WeftDescriptorHost host;
    GHashTable *processes;
    GArray *events;      /* WeftDescriptorEvent, not yet applied */
    GArray *readings;    /* Reading, not yet known to count */
    GPtrArray *new_uses; /* Use, of this round */
    GPtrArray *old_uses; /* those that wait for a reading */
    int64_t gap_end;
    int64_t round;
};

static void release(Meaning *meaning);

static void clear_meaning(void *data)
{
    Meaning *meaning = data;
    g_free(meaning->name);
    g_free(meaning->path);
    release(meaning->directory);
}

static void release(Meaning *meaning)
{
    if (meaning)
        g_rc_box_release_full(meaning, clear_meaning);
}

static void destroy_slot(void *slot)
{
    release(((Slot *)slot)->meaning);
    g_free(slot);
}

static void destroy_use(void *data)
{
    Use *use = data;
    release(use->meaning);
    g_free(use->event.text);
    g_free(use);
}

static void destroy_process(void *data)
{
    Process *process = data;
    g_hash_table_unref(process->slots);
    g_hash_table_unref(process->calls);
    g_free(process);
}

static void clear_reading(void *data)
{
    release(((Reading *)data)->meaning);
    g_free(((Reading *)data)->name);
}

static void clear_event(void *event)
{
    g_free(((WeftDescriptorEvent *)event)->text);
}

WeftDescriptorHistory *weft_descriptor_history_create(WeftDescriptorHost host)
{
    WeftDescriptorHistory *history = g_new(WeftDescriptorHistory, 1);
    *history = (WeftDescriptorHistory){
        .host = host,
        .processes = weft_id_table_create(destroy_process),
        .events = g_array_new(FALSE, FALSE, sizeof(WeftDescriptorEvent)),
        .readings = g_array_new(FALSE, FALSE, sizeof(Reading)),
        .new_uses = g_ptr_array_new_with_free_func(destroy_use),
        .old_uses = g_ptr_array_new_with_free_func(destroy_use),
    };
    g_array_set_clear_func(history->events, clear_event);
    g_array_set_clear_func(history->readings, clear_reading);
    return history;
}

void weft_descriptor_history_destroy(WeftDescriptorHistory *history)
{
    g_hash_table_unref(history->processes);
    g_array_unref(history->events);
    g_array_unref(history->readings);
    g_ptr_array_unref(history->new_uses);
    g_ptr_array_unref(history->old_uses);
    g_free(history);
}

void weft_descriptor_history_add(WeftDescriptorHistory *history, const WeftDescriptorEvent *event)
{
    g_array_append_vals(history->events, event, 1);
}

void weft_descriptor_history_sweep(WeftDescriptorHistory *history, GHRFunc is_gone, void *data)
{
    g_hash_table_foreach_remove(history->processes, is_gone, data);
}

static Process *get_process(WeftDescriptorHistory *history, int32_t pid)
{
    Process *process = weft_id_table_find(history->processes, pid);
    if (!process) {
        process = g_new(Process, 1);
        *process =
            (Process){weft_id_table_create(destroy_slot), weft_id_table_create(destroy_use), 0};
        weft_id_table_put(history->processes, pid, process);
    }
    return process;
}

static Slot *get_slot(Process *process, int32_t fd)
{
    Slot *slot = weft_id_table_find(process->slots, fd);
    if (!slot)
        weft_id_table_put(process->slots, fd, slot = g_new0(Slot, 1));
    return slot;
}

/* The caller gets no reference. */
static Meaning *get_meaning(Process *process, int32_t fd)
{
    Slot *slot = get_slot(process, fd);
    if (!slot->meaning) {
        slot->meaning = g_rc_box_new(Meaning);
        *slot->meaning = (Meaning){.end = INT64_MAX, .fd = fd};
    }
    return slot->meaning;
}

static void close_slot(Slot *slot, int64_t time)
{
    slot->closed = time;
    if (slot->meaning)
        slot->meaning->end = time;
    g_clear_pointer(&slot->meaning, release);
}

static void close_slots(Process *process, int64_t first, int64_t last, int64_t time)
{
    if (first == last && (weft_id_table_find(process->slots, (int32_t)first) ||
                          g_hash_table_size(process->slots) < MAX_EMPTY_SLOTS)) {
        close_slot(get_slot(process, (int32_t)first), time);
        return;
    }
    process->closed = time;
    if (first == last)
        return;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, process->slots);
    for (void *fd, *slot; g_hash_table_iter_next(&iterator, &fd, &slot);) {
        if (GPOINTER_TO_INT(fd) >= first && GPOINTER_TO_INT(fd) <= last)
            close_slot(slot, time);
    }
}

static void begin_gap(WeftDescriptorHistory *history, const WeftDescriptorEvent *gap)
{
    history->gap_end = MAX(history->gap_end, gap->value);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, history->processes);
    for (void *process; g_hash_table_iter_next(&iterator, NULL, &process);) {
        close_slots(process, AT_FDCWD, INT32_MAX, gap->time);
        g_hash_table_remove_all(((Process *)process)->calls);
    }
}

/* Takes the event's text. */
static Use *create_use(Process *process, WeftDescriptorEvent *event)
{
    Use *use = g_new(Use, 1);
    const bool is_absolute = event->text && *event->text == '/';
    *use = (Use){*event, 0, is_absolute ? NULL : g_rc_box_acquire(get_meaning(process, event->fd))};
    event->text = NULL;
    return use;
}

static void set_path(Meaning *meaning, Meaning *directory, const char *path)
{
    const char *start = directory && directory->path ? directory->path : "";
    if (strlen(start) >= PATH_MAX)
        return;
    meaning->path = g_build_filename(start, path, NULL);
    if (*start)
        directory = directory->directory;
    meaning->directory = directory ? g_rc_box_acquire(directory) : NULL;
}

static void end_call(WeftDescriptorHistory *history, Process *process,
                     const WeftDescriptorEvent *end)
{
    Use *call = weft_id_table_find(process->calls, end->tid);
    const bool is_open = call && call->event.change == WEFT_DESCRIPTOR_OPEN;
    if (end->change == WEFT_DESCRIPTOR_OPENED && end->value >= 0) {
        close_slots(process, end->value, end->value, end->time);
        if (is_open && call->event.text)
            set_path(get_meaning(process, (int32_t)end->value), call->meaning, call->event.text);
    } else if (end->change == WEFT_DESCRIPTOR_RETURN && call && !is_open &&
               end->time - call->event.time >= MIN_BLOCKING_CALL) {
        call->duration = end->time - call->event.time;
        g_hash_table_steal(process->calls, GINT_TO_POINTER(end->tid));
        g_ptr_array_add(history->new_uses, call);
    }
    weft_id_table_remove(process->calls, end->tid);
}

static void inherit_directory(WeftDescriptorHistory *history, Process *parent,
                              const WeftDescriptorEvent *fork)
{
    Meaning *directory = get_meaning(parent, AT_FDCWD);
    char *name = g_strdup(directory->name);
    weft_id_table_remove(history->processes, (int32_t)fork->value);
    get_meaning(get_process(history, (int32_t)fork->value), AT_FDCWD)->name = name;
}

static void apply(WeftDescriptorHistory *history, WeftDescriptorEvent *event)
{
    if (event->change == WEFT_DESCRIPTOR_GAP)
        begin_gap(history, event);
    if (event->time <= history->gap_end)
        return;
    Process *process = get_process(history, event->pid);
    const Use *call = weft_id_table_find(process->calls, event->tid);
    switch (event->change) {
    case WEFT_DESCRIPTOR_WAIT:
        if (event->value >
            MAX(get_slot(process, event->fd)->closed, MAX(process->closed, history->gap_end)))
            g_ptr_array_add(history->new_uses, create_use(process, event));
        break;
    case WEFT_DESCRIPTOR_CLOSE:
        close_slots(process, event->fd, event->value, event->time);
        break;
    case WEFT_DESCRIPTOR_CONNECT:
        close_slots(process, event->fd, event->fd, event->time);
        G_GNUC_FALLTHROUGH;
    case WEFT_DESCRIPTOR_OPEN:
    case WEFT_DESCRIPTOR_SYNC:
        weft_id_table_put(process->calls, event->tid, create_use(process, event));
        break;
    case WEFT_DESCRIPTOR_PEER:
        if (call && call->event.change == WEFT_DESCRIPTOR_CONNECT && !call->meaning->name)
            call->meaning->name = g_steal_pointer(&event->text);
        break;
    case WEFT_DESCRIPTOR_FORK:
        inherit_directory(history, process, event);
        break;
    default:
        end_call(history, process, event);
    }
}

static void confirm_readings(WeftDescriptorHistory *history, int64_t time)
{
    guint count = 0;
    for (; count < history->readings->len; count++) {
        Reading *reading = &g_array_index(history->readings, Reading, count);
        if (reading->done > time)
            break;
        if (reading->done < reading->meaning->end) {
            g_free(reading->meaning->name);
            reading->meaning->name = g_steal_pointer(&reading->name);
        }
    }
    g_array_remove_range(history->readings, 0, count);
}

/* A file may be renamed while it is open, so it is read in each round in which it is used. */
static void take_reading(WeftDescriptorHistory *history, WeftDescriptorEvent wanted,
                         Meaning *meaning)
{
    if (!meaning || meaning->end != INT64_MAX || meaning->round == history->round)
        return;
    meaning->round = history->round;
    wanted.fd = meaning->fd;
    Reading reading = {0};
    reading.name = history->host.describe(history->host.data, &wanted, &reading.done);
    if (reading.name) {
        reading.meaning = g_rc_box_acquire(meaning);
        g_array_append_val(history->readings, reading);
    }
}

/* A path stays relative if its directory has no name. */
static char *find_name(const Meaning *meaning)
{
    if (meaning->name || !meaning->path)
        return g_strdup(meaning->name);
    const Meaning *directory = meaning->directory;
    g_autofree char *path =
        g_build_filename(directory && directory->name ? directory->name : "", meaning->path, NULL);
    /* After a symbolic link, ".." does not lead back. */
    return *path == '/' && !strstr(path, "/../") ? g_canonicalize_filename(path, NULL)
                                                 : g_steal_pointer(&path);
}

static void write_use(const WeftDescriptorHistory *history, const Use *use)
{
    g_autofree char *name = find_name(use->meaning);
    if (!name)
        return;
    const WeftObjectKind kind = use->meaning->name ? weft_descriptor_kind(name) : WEFT_OBJECT_FILE;
    history->host.write(
        history->host.data,
        &(WeftObjectRecord){use->event.time, use->event.kernel_tid, name, kind, use->duration});
}

void weft_descriptor_history_advance(WeftDescriptorHistory *history, int64_t time)
{
    history->round++;
    GArray *events = history->events;
    weft_address_ranges_sort(events);
    guint count = 0;
    for (; count < events->len && g_array_index(events, WeftDescriptorEvent, count).time <= time;
         count++)
        apply(history, &g_array_index(events, WeftDescriptorEvent, count));
    g_array_remove_range(events, 0, count);
    confirm_readings(history, time);

    for (guint i = 0; i < history->old_uses->len; i++)
        write_use(history, history->old_uses->pdata[i]);
    g_ptr_array_set_size(history->old_uses, 0);
    for (guint i = 0; i < history->new_uses->len; i++) {
        const Use *use = history->new_uses->pdata[i];
        if (time == INT64_MAX) {
            write_use(history, use);
            continue;
        }
        take_reading(history, use->event, use->meaning);
        if (!use->meaning->name)
            take_reading(history, use->event, use->meaning->directory);
    }
    GPtrArray *emptied = history->old_uses;
    history->old_uses = history->new_uses;
    history->new_uses = emptied;
}
