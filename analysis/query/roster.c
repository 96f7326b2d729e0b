#include "analysis/query/roster.h"

void weft_roster_init(WeftRoster *roster, const WeftScope *scope)
{
    *roster = (WeftRoster){
        .scope = scope,
        .lives = g_new(WeftRange, scope->thread_count),
        .threads = g_new(uint32_t, scope->thread_count),
    };
    for (uint32_t i = 0; i < scope->thread_count; i++)
        roster->lives[i] = weft_thread_life(&scope->trace->threads[scope->threads[i]]);
}

void weft_roster_deinit(WeftRoster *roster)
{
    g_free(roster->lives);
    g_free(roster->threads);
}

void weft_roster_move(WeftRoster *roster, int64_t time)
{
    if (time >= roster->valid.from && time < roster->valid.to)
        return;
    WeftRange valid = {time, INT64_MAX};
    uint32_t count = 0;
    for (uint32_t i = 0; i < roster->scope->thread_count; i++) {
        const WeftRange life = roster->lives[i];
        if (time >= life.to)
            continue;
        valid.to = MIN(valid.to, time < life.from ? life.from : life.to);
        if (time >= life.from)
            roster->threads[count++] = roster->scope->threads[i];
    }
    roster->thread_count = count;
    roster->valid = valid;
}
