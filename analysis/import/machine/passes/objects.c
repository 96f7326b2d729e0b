/* Gives waits the file, socket or pipe that they were on, with the process at the other end. */
#include "analysis/classify/waits.h"
#include "analysis/import/machine/passes/passes.h"
#include "analysis/model/index/row_set.h"

#include <string.h>

/* How well an object explains a wait. Of a call's two descriptors, the one that fits best counts.
 */
typedef enum {
    FITS_NOT,
    MAY_FIT, /* a path may also be that of a FIFO or a device */
    FITS,
    FITS_BY_CALL, /* the event of the call itself names it */
} Fit;

typedef struct {
    const char *name;
    uint8_t kind; /* WeftObjectKind */
    uint8_t fit;
} Claim;

static Fit fit_of(WeftReason reason, WeftObjectKind kind)
{
    const bool is_socket = kind == WEFT_OBJECT_LOCAL_SOCKET || kind == WEFT_OBJECT_NETWORK_SOCKET;
    if (kind == WEFT_OBJECT_CONCLUDED)
        return FITS;
    switch (reason) {
    case WEFT_REASON_DISK:
    case WEFT_REASON_TERMINAL:
    case WEFT_REASON_GPU:
        return kind == WEFT_OBJECT_FILE ? FITS : FITS_NOT;
    case WEFT_REASON_PIPE:
        return kind == WEFT_OBJECT_PIPE ? FITS : kind == WEFT_OBJECT_FILE ? MAY_FIT : FITS_NOT;
    case WEFT_REASON_SOCKET:
        return is_socket ? FITS : FITS_NOT;
    case WEFT_REASON_EVENTFD:
    case WEFT_REASON_TIMER:
    case WEFT_REASON_SIGNAL:
        return kind == WEFT_OBJECT_OTHER ? FITS : FITS_NOT;
    case WEFT_REASON_UNKNOWN:
    case WEFT_REASON_KERNEL_LOCK:
    case WEFT_REASON_POLL:
    case WEFT_REASON_IDLE:
        return MAY_FIT;
    default:
        return FITS_NOT;
    }
}

static void add_claim(WeftTrace *trace, Claim *claim, const WeftObjectRecord *record, Fit fit)
{
    if (fit > claim->fit) {
        *claim = (Claim){record->name, (uint8_t)record->kind, (uint8_t)fit};
    } else if (fit != FITS_NOT && fit == claim->fit && claim->name != record->name &&
               record->kind != WEFT_OBJECT_CONCLUDED && !strstr(claim->name, record->name)) {
        g_autofree char *either = g_strconcat(claim->name, " or ", record->name, NULL);
        *claim = (Claim){weft_trace_intern(trace, either), WEFT_OBJECT_OTHER, (uint8_t)fit};
    }
}

static void join_record(WeftTrace *trace, WeftThread *thread, const WeftObjectRecord *record,
                        Claim *claims)
{
    WeftSlice waits =
        weft_thread_waits(thread, (WeftRange){record->time, record->time + record->duration});
    if (record->duration == 0) {
        const WeftWait *wait = weft_find_stamped_wait(thread, record->time);
        const uint32_t index = wait ? (uint32_t)(wait - thread->waits) : 0;
        waits = (WeftSlice){index, index + (wait != NULL)};
    }
    for (uint32_t i = waits.first; i < waits.end; i++) {
        const Fit fit = fit_of(thread->track.reason[thread->waits[i].interval], record->kind);
        add_claim(trace, &claims[i], record, fit && record->duration > 0 ? FITS_BY_CALL : fit);
    }
}

/* The waits of one thread that have one stack of their own. */
typedef struct {
    uint32_t stack;
    uint32_t last; /* the latest so far */
    uint32_t changes;
    uint32_t names;
} Site;

typedef struct {
    const char *name;
    uint64_t stack;
} NameAtSite;

static bool has_own_stack(const WeftWait *wait)
{
    return wait->stack != WEFT_STACK_NONE && !(wait->flags & WEFT_WAIT_ESTIMATED);
}

static void count_names(const WeftThread *thread, const Claim *claims, WeftRowSet *sites)
{
    g_auto(WeftRowSet) seen;
    weft_row_set_init(&seen, sizeof(NameAtSite), sizeof(NameAtSite));
    for (uint32_t i = 0; i < thread->wait_count; i++) {
        const WeftWait *wait = &thread->waits[i];
        if (!has_own_stack(wait) || !claims[i].name)
            continue;
        Site *site = weft_row_set_get(sites, &(Site){wait->stack, WEFT_NONE, 0, 0});
        const guint known = seen.rows->len;
        site->names += weft_row_set_add(&seen, &(NameAtSite){claims[i].name, wait->stack}) == known;
        site->changes += site->last == WEFT_NONE || claims[site->last].name != claims[i].name;
        site->last = i;
    }
}

/* In a storm most waits borrow their stack. Such a wait takes a name only from between two sampled
 * waits that both have it, and only at a place that never goes back to an earlier object. */
static void fill_between_samples(const WeftThread *thread, Claim *claims)
{
    g_auto(WeftRowSet) sites;
    weft_row_set_init(&sites, sizeof(Site), offsetof(Site, last));
    count_names(thread, claims, &sites);
    g_autofree const Claim **before = g_new0(const Claim *, thread->wait_count);
    for (int direction = 0; direction < 2; direction++) {
        g_autofree const Claim **nearest = g_new0(const Claim *, sites.rows->len + 1);
        for (uint32_t k = 0; k < thread->wait_count; k++) {
            const uint32_t i = direction ? thread->wait_count - 1 - k : k;
            const uint32_t row = weft_row_set_find(&sites, &(uint32_t){thread->waits[i].stack});
            const Site *site = row == WEFT_NONE ? NULL : &g_array_index(sites.rows, Site, row);
            if (!site || site->changes > site->names)
                continue;
            if (has_own_stack(&thread->waits[i]))
                nearest[row] = &claims[i];
            else if (!direction)
                before[i] = nearest[row];
            else if (!claims[i].name && before[i] && nearest[row] &&
                     before[i]->name == nearest[row]->name)
                claims[i] = *before[i];
        }
    }
}

/* A process that was seen to end a thread's wait by using the other end of an object. */
typedef struct {
    const char *name;
    uint32_t process;
    uint32_t reason;
    const char *label;
} Peer;

static WeftReason reason_of(const WeftThread *thread, const WeftWait *wait)
{
    return thread->track.reason[wait->interval];
}

static Peer peer_of(const WeftTrace *trace, const WeftThread *thread, const WeftWait *wait,
                    const Claim *claim)
{
    const WeftReason reason = reason_of(thread, wait);
    const bool is_local = reason == WEFT_REASON_PIPE || claim->kind == WEFT_OBJECT_PIPE ||
                          claim->kind == WEFT_OBJECT_LOCAL_SOCKET ||
                          (reason == WEFT_REASON_SOCKET && !claim->name);
    const bool has_peer = is_local && wait->waker_kind == WEFT_WAKER_THREAD &&
                          wait->waker != WEFT_NONE && !trace->threads[wait->waker].is_kernel;
    return (Peer){claim->name, has_peer ? trace->threads[wait->waker].process : WEFT_NONE, reason,
                  NULL};
}

/* "pipe with gzip (pid 7)", without the inode number by which the kernel knows the pipe. */
static const char *label_peer(WeftTrace *trace, const Peer *peer)
{
    const WeftProcess *process = &trace->processes[peer->process];
    const char *name = peer->name ? peer->name : weft_reason_label(peer->reason);
    const char *number = *name == '/' ? NULL : strstr(name, ":[");
    g_autofree char *label = g_strdup_printf(
        "%.*s with %s (pid %d)", (int)(number ? (size_t)(number - name) : strlen(name)), name,
        process->program,
        process->pid > 0 ? process->pid : trace->threads[process->threads[0]].tid);
    return weft_trace_intern(trace, label);
}

static void name_peers(WeftTrace *trace, const WeftThread *thread, Claim *claims)
{
    g_auto(WeftRowSet) peers;
    weft_row_set_init(&peers, sizeof(Peer), offsetof(Peer, label));
    for (uint32_t i = 0; i < thread->wait_count; i++) {
        const WeftWait *wait = &thread->waits[i];
        Peer peer = peer_of(trace, thread, wait, &claims[i]);
        if (peer.process != WEFT_NONE && weft_row_set_find(&peers, &peer) == WEFT_NONE &&
            weft_is_woken_from_other_end(&trace->stacks, wait->stack, wait->waker_stack)) {
            peer.label = label_peer(trace, &peer);
            weft_row_set_add(&peers, &peer);
            /* This much holds for its waits without a name too. */
            peer.name = NULL;
            peer.label = label_peer(trace, &peer);
            weft_row_set_add(&peers, &peer);
        }
    }
    for (uint32_t i = 0; peers.rows->len > 0 && i < thread->wait_count; i++) {
        const Peer peer = peer_of(trace, thread, &thread->waits[i], &claims[i]);
        const uint32_t row = weft_row_set_find(&peers, &peer);
        if (row != WEFT_NONE)
            claims[i].name = g_array_index(peers.rows, Peer, row).label;
    }
}

static void name_waits(WeftTrace *trace, WeftThread *thread, const GPtrArray *records,
                       bool is_concluded)
{
    g_autofree Claim *claims = g_new0(Claim, thread->wait_count);
    for (guint i = 0; records && i < records->len; i++)
        join_record(trace, thread, records->pdata[i], claims);
    if (!is_concluded && records)
        fill_between_samples(thread, claims);
    if (!is_concluded)
        name_peers(trace, thread, claims);
    for (uint32_t i = 0; i < thread->wait_count; i++) {
        if (claims[i].name && !thread->objects)
            thread->objects = g_new0(const char *, thread->wait_count);
        if (claims[i].name)
            thread->objects[i] = claims[i].name;
    }
}

void weft_pass_name_objects(WeftMachine *machine)
{
    WeftTrace *trace = machine->trace;
    if (machine->objects->len == 0 && !(trace->contents & WEFT_HAS_WAIT_STACKS))
        return;
    g_autofree GPtrArray **records = g_new0(GPtrArray *, trace->thread_count + 1);
    for (guint i = 0; i < machine->objects->len; i++) {
        WeftObjectRecord *record = &g_array_index(machine->objects, WeftObjectRecord, i);
        const uint32_t thread = weft_trace_find_thread(trace, record->tid, record->time);
        if (thread == WEFT_NONE || !*record->name)
            continue;
        record->kind = MIN(record->kind, WEFT_OBJECT_OTHER);
        records[thread] = records[thread] ? records[thread] : g_ptr_array_new();
        g_ptr_array_add(records[thread], record);
    }
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        g_autoptr(GPtrArray) own = records[i];
        if (trace->threads[i].wait_count > 0)
            name_waits(trace, &trace->threads[i], own, machine->stated_intervals->len > 0);
    }
}
