/* Finds the server that a client mostly waits for. */
#include "analysis/classify/names.h"
#include "analysis/diagnose/run/load.h"
#include "analysis/diagnose/run/workers.h"
#include "analysis/model/runs.h"
#include "analysis/query/sched/usage.h"

/* A client waits for its server for at least this share of the time in which it waits or runs, and
 * this often. One long wait for a helper process makes no client. */
#define MIN_WAITING_SHARE 0.25
#define MIN_REQUESTS 20

/* Each probe of a wait that the network ended visits every CPU. */
#define MOST_PROBES_OF_A_THREAD 200

/* A server goes to sleep at least once in this many requests of a client that waits for it. A
 * process that only happens to be running hardly ever does. */
#define MOST_REQUESTS_PER_SLEEP 20

typedef struct {
    const WeftScope *scope;
    WeftTally servers;
    int64_t waiting; /* for anything outside, on a socket */
    int64_t running;
    uint64_t requests;
} Search;

static uint32_t first_of_its_program(const WeftTrace *trace, uint32_t process)
{
    for (uint32_t steps = 0; steps < trace->process_count; steps++) {
        const uint32_t parent = trace->processes[process].parent;
        if (parent == WEFT_NONE ||
            !g_str_equal(trace->processes[parent].program, trace->processes[process].program))
            break;
        process = parent;
    }
    return process;
}

static void add_sender(Search *search, uint32_t thread, int64_t time)
{
    const WeftTrace *trace = search->scope->trace;
    if (thread >= trace->thread_count || search->scope->has_thread[thread] ||
        trace->threads[thread].is_kernel)
        return;
    if (!weft_thread_is_recorders(trace, thread))
        weft_tally_add(&search->servers,
                       first_of_its_program(trace, trace->threads[thread].process), time, 1);
}

/* The kernel delivers a packet for the same machine in a softirq on the sender's CPU, so the sender
 * is among those that run at that instant. */
static void add_bystanders(Search *search, int64_t instant, int64_t time)
{
    const WeftTrace *trace = search->scope->trace;
    for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++)
        add_sender(search, weft_cpu_occupant(trace, cpu, instant), time);
}

static void add_waits(Search *search, const WeftThread *thread)
{
    const WeftSlice waits = weft_thread_waits(thread, search->scope->range);
    const uint32_t stride = (waits.end - waits.first) / MOST_PROBES_OF_A_THREAD + 1;
    int64_t unprobed = 0;
    for (uint32_t i = waits.first, count = 0; i < waits.end; i++) {
        const WeftWait *wait = &thread->waits[i];
        const WeftReason reason = thread->track.reason[wait->interval];
        const bool is_threads = wait->waker_kind == WEFT_WAKER_THREAD;
        if ((reason != WEFT_REASON_SOCKET && reason != WEFT_REASON_POLL) ||
            (is_threads ? search->scope->has_thread[wait->waker]
                        : wait->waker_kind != WEFT_WAKER_IRQ))
            continue;
        const WeftRange range = weft_track_interval(&thread->track, wait->interval);
        search->waiting += weft_range_length(range);
        search->requests++;
        if (is_threads) {
            add_sender(search, wait->waker, weft_range_length(range));
            continue;
        }
        unprobed += weft_range_length(range);
        if (++count % stride == 0) {
            add_bystanders(search, range.to, unprobed);
            unprobed = 0;
        }
    }
}

static uint64_t count_sleeps(const WeftTrace *trace, uint32_t server)
{
    uint64_t count = 0;
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        if (first_of_its_program(trace, trace->threads[i].process) == server)
            count += trace->threads[i].wait_count;
    }
    return count;
}

uint32_t weft_scope_find_server(const WeftScope *scope)
{
    const WeftTrace *trace = scope->trace;
    if (weft_trace_has_load(trace))
        return WEFT_NONE;
    Search search = {.scope = scope};
    weft_tally_init(&search.servers);
    g_autofree bool *is_worker = weft_scope_workers(scope);
    for (uint32_t i = 0; i < scope->thread_count; i++) {
        const WeftThread *thread = &trace->threads[scope->threads[i]];
        WeftShares shares;
        weft_track_shares(&thread->track, scope->range, &shares);
        search.running += shares.state[WEFT_STATE_RUNNING];
        if (is_worker[scope->threads[i]])
            add_waits(&search, thread);
    }
    g_autoptr(GArray) servers = weft_tally_finish(&search.servers);
    if (search.requests < MIN_REQUESTS ||
        (double)search.waiting < MIN_WAITING_SHARE * (double)(search.waiting + search.running))
        return WEFT_NONE;
    for (guint i = 0; i < servers->len; i++) {
        const WeftShare *server = &g_array_index(servers, WeftShare, i);
        if (server->time > search.waiting / 2 && trace->processes[server->index].pid > 0 &&
            count_sleeps(trace, server->index) * MOST_REQUESTS_PER_SLEEP >= search.requests)
            return server->index;
    }
    return WEFT_NONE;
}

char *weft_server_advice(const WeftTrace *trace, uint32_t process)
{
    const WeftProcess *server = &trace->processes[process];
    return g_strdup_printf("The command mostly waits for %s, so study that instead: `weft scale -p "
                           "%d` explains it, with the command as its load.",
                           server->program, server->pid);
}
