#include "analysis/diagnose/growth.h"

#include <string.h>

/* A function whose samples are on contended cache lines this often is slowed by them throughout:
 * a store's delay shows up at whichever later instruction finds the store buffer full. */
#define MIN_SHARING_SHARE 0.1

static char *key_of(const WeftStacks *stacks, uint32_t function)
{
    const WeftFunction *row = &stacks->functions[function];
    return g_strconcat(stacks->modules[row->module].name, "\n", row->name, NULL);
}

static GArray *match_functions(const WeftStudy *base, const WeftStudy *other)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (uint32_t i = 0; i < base->trace->stacks.function_count; i++) {
        if (base->plain[i].samples > 0)
            g_hash_table_insert(by_name, key_of(&base->trace->stacks, i), &base->plain[i]);
    }
    GArray *growths = g_array_new(FALSE, FALSE, sizeof(WeftGrowth));
    for (uint32_t i = 0; i < other->trace->stacks.function_count; i++) {
        g_autofree char *key = key_of(&other->trace->stacks, i);
        const WeftPlainWork *before = g_hash_table_lookup(by_name, key);
        WeftGrowth growth = {
            .function = i, .base = before ? *before : (WeftPlainWork){0}, .other = other->plain[i]};
        growth.base_time = (int64_t)growth.base.samples * base->sample_time;
        growth.time = (int64_t)growth.other.samples * other->sample_time;
        g_hash_table_remove(by_name, key);
        if (growth.base_time > 0 || growth.time > 0)
            g_array_append_val(growths, growth);
    }
    /* What only the first run did counts against the growth of the rest, under no function. */
    WeftGrowth vanished = {0};
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, by_name);
    for (gpointer before; g_hash_table_iter_next(&iterator, NULL, &before);)
        vanished.base_time += (int64_t)((const WeftPlainWork *)before)->samples * base->sample_time;
    return g_array_append_val(growths, vanished);
}

typedef struct {
    WeftCharge top;
    int64_t time; /* of all the function's charges for that cause */
} Claim;

/* For each function, the cause that has claimed most of its samples. */
static Claim *find_claims(const WeftStudy *study)
{
    const uint32_t count = study->trace->stacks.function_count;
    Claim *claims = g_new0(Claim, count);
    g_autofree Claim *own = g_new(Claim, count);
    const GArray *charges = study->ledger.charges.rows;
    for (WeftCause cause = 0; cause < WEFT_CAUSE_UNEXPLAINED; cause++) {
        if (study->ledger.totals[cause] == 0)
            continue;
        memset(own, 0, count * sizeof *own);
        for (guint i = 0; i < charges->len; i++) {
            const WeftCharge *charge = &g_array_index(charges, WeftCharge, i);
            if (charge->cause != cause || charge->spent_in == WEFT_NONE)
                continue;
            Claim *claim = &own[charge->spent_in];
            claim->time += charge->time;
            claim->top = charge->time > claim->top.time ? *charge : claim->top;
            if (claim->time > claims[charge->spent_in].time)
                claims[charge->spent_in] = *claim;
        }
    }
    return claims;
}

/* Where a cause has claimed much of a function, the rest of the function's change is that cause's
 * too. A fall is work that it claimed although one thread needs it too, such as taking a lock. */
static bool follow_claim(WeftStudy *study, const WeftGrowth *growth, const Claim *claim)
{
    const int64_t change = growth->time - growth->base_time;
    const bool is_sharing =
        claim->top.cause == WEFT_CAUSE_FALSE_SHARING || claim->top.cause == WEFT_CAUSE_TRUE_SHARING;
    const double reach = is_sharing ? 1 / MIN_SHARING_SHARE : 1;
    if (claim->time == 0 || (double)change > reach * (double)claim->time ||
        (double)claim->time < MIN_SHARING_SHARE * (double)growth->time)
        return false;
    WeftCharge charge = claim->top;
    charge.time = MAX(change, -claim->time);
    weft_ledger_add(&study->ledger, &charge, INT64_MIN);
    return true;
}

/* What a contended function calls works on data that keeps moving between CPUs. Its growth goes to
 * the same cause, as long as that is less than what the cause has claimed outright. */
static bool follow_caller(WeftStudy *study, const WeftGrowth *growth, Claim *claims)
{
    const WeftStacks *stacks = &study->trace->stacks;
    const int64_t change = growth->time - growth->base_time;
    const uint32_t own = weft_stack_blamed_part(stacks, growth->other.stack);
    for (uint32_t frame = stacks->stacks[own].caller; change > 0 && weft_stack_has_frame(frame);
         frame = stacks->stacks[frame].caller) {
        Claim *claim = &claims[weft_stack_frame(stacks, frame)->function];
        if (claim->time < change || !weft_cause_is_contention(claim->top.cause))
            continue;
        WeftCharge charge = claim->top;
        charge.time = change;
        claim->time -= change;
        weft_ledger_add(&study->ledger, &charge, INT64_MIN);
        return true;
    }
    return false;
}

int64_t weft_charge_growth(const WeftStudy *base, WeftStudy *other)
{
    if (base->sample_time == 0 || other->sample_time == 0)
        return 0;
    g_autoptr(GArray) all = match_functions(base, other);
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(WeftGrowth));
    g_autofree Claim *claims = find_claims(other);
    for (guint i = 0; i < all->len; i++) {
        const WeftGrowth *growth = &g_array_index(all, WeftGrowth, i);
        if (i + 1 == all->len || !follow_claim(other, growth, &claims[growth->function]))
            g_array_append_vals(open, growth, 1);
    }
    for (guint i = open->len; i-- > 0;) {
        if (follow_caller(other, &g_array_index(open, WeftGrowth, i), claims))
            g_array_remove_index_fast(open, i);
    }
    const WeftLedger *ledger = &other->ledger;
    const int64_t undecided =
        weft_charge_extra_work(base, other, open, weft_charge_slower_cpus(base, other, open));
    other->stray_growth =
        -ledger->totals[WEFT_CAUSE_SLOWER_CPU] - ledger->totals[WEFT_CAUSE_EXTRA_WORK];
    for (guint i = 0; i < open->len; i++)
        other->stray_growth +=
            g_array_index(open, WeftGrowth, i).time - g_array_index(open, WeftGrowth, i).base_time;
    return undecided;
}
