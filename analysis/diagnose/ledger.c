#include "analysis/diagnose/ledger.h"

/* A cause's worst stretch goes on while it costs at least one part in this many of its peak. */
#define PEAK_PARTS 3

void weft_ledger_init(WeftLedger *ledger, WeftRange range)
{
    *ledger = (WeftLedger){.range = range};
    weft_row_set_init(&ledger->charges, sizeof(WeftCharge),
                      offsetof(WeftCharge, is_cpu) + sizeof(uint32_t));
}

void weft_ledger_deinit(WeftLedger *ledger)
{
    weft_row_set_deinit(&ledger->charges);
}

static int64_t bin_width(const WeftLedger *ledger)
{
    return weft_range_length(ledger->range) / WEFT_LEDGER_BINS + 1;
}

void weft_ledger_add(WeftLedger *ledger, const WeftCharge *charge, int64_t when)
{
    WeftCharge key = *charge;
    key.time = 0;
    ((WeftCharge *)weft_row_set_get(&ledger->charges, &key))->time += charge->time;
    ledger->totals[charge->cause] += charge->time;
    if (when >= ledger->range.from && when < ledger->range.to)
        ledger->bins[charge->cause][(when - ledger->range.from) / bin_width(ledger)] +=
            charge->time;
}

WeftRange weft_ledger_worst_stretch(const WeftLedger *ledger, WeftCause cause)
{
    const int64_t *bins = ledger->bins[cause];
    int peak = 0;
    for (int i = 1; i < WEFT_LEDGER_BINS; i++)
        peak = bins[i] > bins[peak] ? i : peak;
    int first = peak;
    int last = peak;
    while (first > 0 && bins[first - 1] >= bins[peak] / PEAK_PARTS)
        first--;
    while (last + 1 < WEFT_LEDGER_BINS && bins[last + 1] >= bins[peak] / PEAK_PARTS)
        last++;
    const int64_t width = bin_width(ledger);
    return weft_range_intersect(
        ledger->range,
        (WeftRange){ledger->range.from + first * width, ledger->range.from + (last + 1) * width});
}

int64_t weft_ledger_contended_time(const WeftLedger *ledger)
{
    int64_t time = 0;
    for (guint i = 0; i < ledger->charges.rows->len; i++) {
        const WeftCharge *charge = &g_array_index(ledger->charges.rows, WeftCharge, i);
        time += charge->is_cpu && weft_cause_is_contention(charge->cause) ? charge->time : 0;
    }
    return time;
}
