#include "analysis/diagnose/account/account.h"

#include "analysis/diagnose/account/trial.h"

/* Each suspect that is tried costs a replay. */
#define MOST_TRIED_OF_A_CAUSE 3

int64_t weft_variant_wall(const WeftLedger *ledger, WeftVariant variant)
{
    g_auto(WeftTrial) trial;
    weft_trial_init(&trial, ledger, variant);
    return weft_trial_run(&trial);
}

double weft_account_weigh(const WeftAccount *account, const WeftSuspect *suspect,
                          const WeftCharge *charge)
{
    if (suspect->is_gap)
        return account->timings[charge->step].idle;
    return (double)account->ledger->study->graph->steps[charge->step].duration * charge->share *
           (account->variant.kept ? account->variant.kept[charge->step] : 1);
}

/* Returns the wall time once only the gaps are left. */
static int64_t take_causes_out(WeftAccount *account, WeftTrial *trial)
{
    const WeftLedger *ledger = account->ledger;
    int64_t wall = account->quiet = account->replayed = weft_trial_run(trial);
    for (uint32_t row = 0; row < WEFT_RULES_COUNT; row++) {
        bool has_suspect = false;
        for (uint32_t i = 0; i < weft_ledger_size(ledger); i++) {
            const WeftSuspect *suspect = weft_ledger_suspect(ledger, i);
            if (suspect->row == row && !suspect->is_gap)
                has_suspect = trial->is_cured[i] = true;
        }
        const int64_t shorter = has_suspect ? weft_trial_run(trial) : wall;
        account->costs[row] = (wall - shorter) * account->cpus;
        wall = shorter;
        if (weft_cause_rules[row] == &weft_cause_other_processes)
            account->quiet = wall;
    }
    return wall;
}

/* Shares a row's cost among its suspects that are not gaps, by their savings or else their time. */
static void split_cost(WeftAccount *account, uint32_t row, int64_t cost)
{
    const WeftLedger *ledger = account->ledger;
    double savings = 0;
    double time = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t i = 0; i < weft_ledger_size(ledger); i++) {
            WeftWorth *worth = &account->worths[i];
            if (weft_ledger_suspect(ledger, i)->row != row ||
                weft_ledger_suspect(ledger, i)->is_gap)
                continue;
            if (pass == 0) {
                savings += (double)worth->saving;
                time += (double)worth->time;
            } else {
                const bool by_savings = savings * account->cpus > (double)cost / 2 && savings > 0;
                worth->cost =
                    (int64_t)((double)cost * (by_savings ? (double)worth->saving / savings
                                                         : (double)worth->time / MAX(time, 1)));
            }
        }
    }
}

/* Uneven shares of work that is inside a lock cost nothing: evened out, they would queue for it. */
static void charge_locked_work(WeftAccount *account, const WeftTrial *trial, uint32_t uneven,
                               int64_t wall)
{
    const WeftLedger *ledger = account->ledger;
    WeftWorth *worth = &account->worths[uneven];
    uint32_t lock = WEFT_NONE;
    const int64_t held = weft_trial_lock_time(trial, account->variant.kept, &lock);
    const int64_t moved = MIN(worth->cost, (held - wall) * account->cpus + worth->cost);
    if (moved <= 0 || lock == WEFT_NONE)
        return;
    const bool is_kernels = ledger->study->trace->locks[lock].kind == WEFT_REASON_KERNEL_LOCK;
    account->costs[weft_cause_row(is_kernels ? &weft_cause_kernel_lock_contention
                                             : &weft_cause_lock_contention)] += moved;
    worth->cost -= moved;
}

WeftAccount *weft_account_create(const WeftLedger *ledger, WeftVariant variant)
{
    const WeftStudy *study = ledger->study;
    WeftAccount *account = g_new0(WeftAccount, 1);
    account->ledger = ledger;
    account->variant = variant;
    account->cpus = variant.cpus ? MIN(variant.cpus, study->threads) : study->cpus;
    account->worths = g_new0(WeftWorth, weft_ledger_size(ledger) + 1);
    g_auto(WeftTrial) trial;
    weft_trial_init(&trial, ledger, variant);
    const int64_t wall = take_causes_out(account, &trial);
    account->timings = trial.timings;

    for (uint32_t i = 0; i < weft_ledger_size(ledger); i++) {
        const WeftSuspect *suspect = weft_ledger_suspect(ledger, i);
        WeftWorth *worth = &account->worths[i];
        const bool is_uneven = weft_ledger_rules(ledger, i) == &weft_cause_load_imbalance;
        double time = 0;
        WEFT_FOR_EACH_CHARGE (charge, suspect)
            time += weft_account_weigh(account, suspect, charge);
        worth->time = weft_ledger_shares_out(ledger, i) ? 0 : (int64_t)time;
        worth->cost = suspect->is_gap ? worth->time : 0;
        worth->predicted = -1;
        if (is_uneven)
            charge_locked_work(account, &trial, i, wall);
    }
    for (uint32_t row = 0; row < WEFT_RULES_COUNT; row++)
        split_cost(account, row, account->costs[row]);
    for (uint32_t i = 0; i < weft_ledger_size(ledger); i++) {
        if (weft_ledger_suspect(ledger, i)->is_gap)
            account->costs[weft_ledger_suspect(ledger, i)->row] += account->worths[i].cost;
    }
    trial.timings = NULL;
    return account;
}

void weft_account_destroy(WeftAccount *account)
{
    g_free(account->worths);
    g_free(account->timings);
    g_free(account);
}

/* The program's faults are judged on a quiet machine, whose CPUs slow each other as they did. */
static void init_quiet(WeftTrial *trial, const WeftAccount *account)
{
    const WeftLedger *ledger = account->ledger;
    weft_trial_init(trial, ledger, account->variant);
    trial->cpus = account->variant.cpus ? trial->cpus : ledger->full_speed_cpus;
    for (uint32_t i = 0; i < weft_ledger_size(ledger); i++)
        trial->is_cured[i] = weft_ledger_rules(ledger, i)->role == WEFT_ROLE_MACHINE ||
                             weft_ledger_rules(ledger, i) == &weft_cause_recorder;
}

/* A cause's gaps are cured along with the rest of it. */
static void set_cured(WeftTrial *trial, uint32_t suspect, bool is_cured)
{
    WeftSuspect twin = *weft_ledger_suspect(trial->ledger, suspect);
    twin.is_gap = true;
    const uint32_t gaps = weft_row_set_find(&trial->ledger->suspects, &twin);
    trial->is_cured[suspect] = is_cured;
    if (gaps != WEFT_NONE)
        trial->is_cured[gaps] = is_cured;
}

/* The untried suspect of a row that has most time, if it may matter; or WEFT_NONE. */
static uint32_t choose_next(const WeftAccount *account, uint32_t row)
{
    uint32_t chosen = WEFT_NONE;
    int64_t most = (int64_t)(WEFT_NOTICEABLE / 2 * (double)account->quiet * account->cpus);
    for (uint32_t i = 0; i < weft_ledger_size(account->ledger); i++) {
        const WeftWorth *worth = &account->worths[i];
        if (weft_ledger_suspect(account->ledger, i)->row == row && worth->predicted < 0 &&
            MAX(worth->time, worth->cost) > most) {
            most = MAX(worth->time, worth->cost);
            chosen = i;
        }
    }
    return chosen;
}

static void predict_machine(WeftAccount *account, WeftTrial *trial, uint32_t suspect)
{
    WeftWorth *worth = &account->worths[suspect];
    const double cpus = trial->cpus;
    worth->predicted = account->quiet;
    const WeftCauseRules *rules = weft_ledger_rules(account->ledger, suspect);
    if (rules == &weft_cause_slower_cpu || rules == &weft_cause_shared_hardware) {
        trial->cpus = account->ledger->study->usable_cpus;
        worth->predicted = weft_trial_run(trial);
        trial->cpus = cpus;
    }
    worth->saving = MAX(worth->cost / account->cpus, 0);
}

/* It takes samples to tell what work is, and a whole job to know that it could have been shared. */
bool weft_account_knows(const WeftAccount *account, uint32_t row)
{
    const WeftStudy *study = account->ledger->study;
    return weft_cause_rules[row]->claim || !weft_cause_rules[row]->claim_gap ||
           (study->is_whole && study->trace->counters.samples > 0);
}

void weft_account_predict(WeftAccount *account)
{
    const WeftLedger *ledger = account->ledger;
    g_auto(WeftTrial) trial;
    init_quiet(&trial, account);
    int64_t before = -1;
    for (uint32_t row = 0; row < WEFT_RULES_COUNT; row++) {
        const WeftCauseRole role = weft_cause_rules[row]->role;
        int64_t cost = account->costs[row];
        for (int tried = 0; weft_account_knows(account, row) && role != WEFT_ROLE_REMARK &&
                            tried < MOST_TRIED_OF_A_CAUSE;
             tried++) {
            const uint32_t suspect = choose_next(account, row);
            if (suspect == WEFT_NONE)
                break;
            if (role == WEFT_ROLE_MACHINE) {
                predict_machine(account, &trial, suspect);
                continue;
            }
            before = before < 0 ? weft_trial_run(&trial) : before;
            WeftWorth *worth = &account->worths[suspect];
            set_cured(&trial, suspect, true);
            const int64_t after = weft_trial_run(&trial);
            set_cured(&trial, suspect, false);
            /* CPUs that stand idle only because of other causes are not for this one to fill. */
            const int64_t least =
                weft_ledger_suspect(ledger, suspect)->is_gap && !weft_cause_rules[row]->claim
                    ? before - MAX(worth->cost, 0) / account->cpus
                    : 0;
            worth->predicted = CLAMP(after, least, before);
            worth->saving = before - worth->predicted;
        }
        for (uint32_t i = 0; i < weft_ledger_size(ledger); i++) {
            if (weft_ledger_suspect(ledger, i)->row == row &&
                weft_ledger_suspect(ledger, i)->is_gap)
                cost -= account->worths[i].cost;
        }
        split_cost(account, row, cost);
    }
}

uint32_t weft_account_next_limit(const WeftAccount *account, uint32_t cured)
{
    const WeftLedger *ledger = account->ledger;
    g_auto(WeftTrial) trial;
    init_quiet(&trial, account);
    if (trial.is_cured[cured])
        return WEFT_NONE;
    set_cured(&trial, cured, true);
    uint32_t limit = WEFT_NONE;
    int64_t shortest = (int64_t)((1 - WEFT_POOR_LOSS) * (double)account->worths[cured].predicted);
    for (uint32_t i = 0; i < weft_ledger_size(ledger); i++) {
        if (trial.is_cured[i] || account->worths[i].predicted < 0 ||
            weft_ledger_rules(ledger, i)->role != WEFT_ROLE_FAULT)
            continue;
        set_cured(&trial, i, true);
        const int64_t wall = weft_trial_run(&trial);
        set_cured(&trial, i, false);
        limit = wall < shortest ? i : limit;
        shortest = MIN(shortest, wall);
    }
    return limit;
}
