/* Sharing that is spread over so much memory that no cache line collects several samples.
 *
 * Sorted by address, the samples of private memory come in long runs from one thread, and those of
 * shared memory keep changing threads. That alone costs nothing, so the function must also have
 * grown, and copies or counters must show that the growth is neither the hardware's nor more work.
 */
#include "analysis/diagnose/account/growth.h"
#include "analysis/model/index/search.h"

/* Each sample is judged by this many neighbours on either side. */
#define NEIGHBOURS 8

/* Two threads that share memory evenly change at every other sample, and the edge between two
 * private buffers is one change. */
#define MIN_CHANGES 3

/* Fewer samples than this can fall on different bytes for each thread by chance. */
#define MIN_PATTERN_SAMPLES 16

/* As a share of the base's time. It is less than extra work needs, since the addresses are evidence
 * too. */
#define MIN_GROWTH 0.25

typedef struct {
    uint32_t process;
    uint32_t thread;
    uint32_t function;
    const WeftSample *sample;
} Access;

/* Of one function's samples in memory that several threads use. */
typedef struct {
    uint32_t all; /* in any memory */
    uint32_t mingled;
    uint32_t written; /* near a sample that writes */
    uint32_t atomic;
    uint32_t collisions;             /* at the very address that another thread used */
    uint32_t strays;                 /* on a byte of the line that is another thread's elsewhere */
    uint32_t owners[WEFT_LINE_SIZE]; /* by byte: its first thread, plus 1 */
} Evidence;

static int compare_accesses(gconstpointer a, gconstpointer b)
{
    const Access *left = a;
    const Access *right = b;
    return left->process != right->process
               ? WEFT_COMPARE(left->process, right->process)
               : WEFT_COMPARE(left->sample->access_address, right->sample->access_address);
}

static GArray *list_accesses(const WeftStudy *study)
{
    GArray *accesses = g_array_new(FALSE, FALSE, sizeof(Access));
    for (uint32_t i = 0; i < study->scope->thread_count; i++) {
        const WeftThread *thread = &study->trace->threads[study->scope->threads[i]];
        const WeftSlice slice = weft_thread_samples(thread, study->scope->range);
        for (uint32_t k = slice.first; k < slice.end; k++) {
            const WeftSample *sample = &thread->samples[k];
            const Access access = {thread->process, study->scope->threads[i],
                                   weft_study_inner_function(study, sample->stack), sample};
            if (sample->access_address &&
                !weft_stack_in_kernel(&study->trace->stacks, sample->stack))
                g_array_append_val(accesses, access);
        }
    }
    g_array_sort(accesses, compare_accesses);
    return accesses;
}

static void weigh(const GArray *accesses, guint index, Evidence *evidence)
{
    const Access *rows = (const Access *)accesses->data;
    const Access *own = &rows[index];
    uint32_t changes = 0;
    bool is_written = false;
    bool collides = false;
    const guint first = index > NEIGHBOURS ? index - NEIGHBOURS : 0;
    for (guint i = first; i < MIN(index + NEIGHBOURS + 1, accesses->len); i++) {
        if (rows[i].process != own->process)
            continue;
        changes += i > first && rows[i].thread != rows[i - 1].thread;
        is_written |= rows[i].sample->access & (WEFT_ACCESS_STORE | WEFT_ACCESS_ATOMIC);
        collides |= rows[i].thread != own->thread &&
                    rows[i].sample->access_address == own->sample->access_address;
    }
    evidence->all++;
    if (changes < MIN_CHANGES)
        return;
    uint32_t *owner = &evidence->owners[own->sample->access_address % WEFT_LINE_SIZE];
    *owner = *owner ? *owner : own->thread + 1;
    evidence->mingled++;
    evidence->written += is_written;
    evidence->atomic += !!(own->sample->access & WEFT_ACCESS_ATOMIC);
    evidence->collisions += collides;
    evidence->strays += *owner != own->thread + 1;
}

/* A sample often lands on the load before a store. Threads that each keep to their own bytes of
 * every line are not reading a common input, so they need not be caught writing. And plain writes
 * to the same bytes would be a race, which takes evidence. */
static WeftSharing judge(const Evidence *evidence)
{
    if (evidence->mingled < MIN_PATTERN_SAMPLES || evidence->mingled <= evidence->all / 2)
        return WEFT_SHARING_NONE;
    if (evidence->strays <= evidence->mingled / MIN_PATTERN_SAMPLES)
        return WEFT_SHARING_FALSE;
    if (evidence->written <= evidence->mingled / 2)
        return WEFT_SHARING_NONE;
    return evidence->atomic > evidence->mingled / 2 || evidence->collisions >= WEFT_MIN_SAMPLES
               ? WEFT_SHARING_TRUE
               : WEFT_SHARING_FALSE;
}

void weft_find_spread_sharing(const WeftStudy *study, WeftGrowths *growths)
{
    g_autoptr(GArray) accesses = list_accesses(study);
    g_autoptr(GHashTable) by_function = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (guint i = 0; i < accesses->len; i++) {
        WeftGrowth *row = &growths->rows[g_array_index(accesses, Access, i).function];
        if (!g_hash_table_contains(by_function, row))
            g_hash_table_insert(by_function, row, g_new0(Evidence, 1));
        Evidence *evidence = g_hash_table_lookup(by_function, row);
        weigh(accesses, i, evidence);
        row->sharing = judge(evidence);
    }
}

static WeftSharing explain(const WeftGrowths *growths, const WeftGrowth *row)
{
    const WeftCounterEvidence counts = weft_growth_counter_evidence(row);
    const double extra = row->other.time - row->base.time;
    if (row->base.time <= 0 || extra < MIN_GROWTH * row->base.time ||
        extra < weft_sampling_noise(row->base.time, row->other.time, growths->sample_time))
        return WEFT_SHARING_NONE;
    if (counts == WEFT_COUNTS_UNKNOWN)
        return growths->has_control && row->other.at_memory - row->base.at_memory > extra / 2
                   ? row->sharing
                   : WEFT_SHARING_NONE;
    if (counts != WEFT_COUNTS_MORE_MISSES && counts != WEFT_COUNTS_MORE_CYCLES)
        return WEFT_SHARING_NONE;
    /* Misses that copies do not have can only be for data that another thread wrote. */
    const bool is_own_doing = growths->has_control && counts == WEFT_COUNTS_MORE_MISSES;
    return row->sharing == WEFT_SHARING_NONE && is_own_doing ? WEFT_SHARING_TRUE : row->sharing;
}

void weft_charge_spread_sharing(WeftLedger *ledger, const WeftGrowths *growths)
{
    const double net = weft_growths_net_share(growths);
    g_autofree WeftGrowthCharge *charges = g_new0(WeftGrowthCharge, growths->count);
    for (uint32_t function = 1; function < growths->count; function++) {
        const WeftGrowth *row = &growths->rows[function];
        const WeftSharing sharing = explain(growths, row);
        if (sharing != WEFT_SHARING_NONE)
            charges[function] = (WeftGrowthCharge){
                sharing == WEFT_SHARING_FALSE ? &weft_cause_false_sharing
                                              : &weft_cause_true_sharing,
                net * (row->other.time - row->base.time),
                growths->has_control ? WEFT_SPREAD_BY_CONTROL : WEFT_SPREAD_BY_COUNTS};
    }
    weft_charge_functions(ledger, growths, charges);
}
