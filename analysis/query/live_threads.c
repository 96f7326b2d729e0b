#include "analysis/query/live_threads.h"

void weft_live_threads_init(WeftLiveThreads *live, const WeftScope *scope)
{
    *live = (WeftLiveThreads){
        .scope = scope,
        .lives = g_new(WeftRange, scope->thread_count),
        .threads = g_new(uint32_t, scope->thread_count),
    };
    for (uint32_t i = 0; i < scope->thread_count; i++)
        live->lives[i] = weft_thread_life(&scope->trace->threads[scope->threads[i]]);
}

void weft_live_threads_deinit(WeftLiveThreads *live)
{
    g_free(live->lives);
    g_free(live->threads);
}

void weft_live_threads_seek(WeftLiveThreads *live, int64_t time)
{
    if (time >= live->valid.from && time < live->valid.to)
        return;
    WeftRange valid = {time, INT64_MAX};
    uint32_t count = 0;
    for (uint32_t i = 0; i < live->scope->thread_count; i++) {
        const WeftRange life = live->lives[i];
        if (time >= life.to)
            continue;
        valid.to = MIN(valid.to, time < life.from ? life.from : life.to);
        if (time >= life.from)
            live->threads[count++] = live->scope->threads[i];
    }
    live->thread_count = count;
    live->valid = valid;
}
