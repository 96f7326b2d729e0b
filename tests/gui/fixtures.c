#include "tests/gui/fixtures.h"

#define CONVOY_CPUS 4
#define MUTEX_ADDRESS 0x4000
#define CALLERS "worker@cache.c:4;lookup@cache.c:3"

WeftTrace *fixture_convoy(int32_t thread_count)
{
    Scenario *scenario = scenario_create(CONVOY_CPUS);
    for (int32_t i = 0; i < thread_count; i++) {
        scenario_thread(scenario, CONVOY_TID + i, CONVOY_TID, "worker");
        scenario_run(scenario, (uint32_t)i, CONVOY_TID + i);
        if (i > 0)
            scenario_wait(scenario, CONVOY_TID + i, WEFT_REASON_MUTEX, MUTEX_ADDRESS, CALLERS);
    }
    scenario_symbol(scenario, MUTEX_ADDRESS, "cache_mutex", 0);
    for (int32_t turn = 0; turn < CONVOY_TURNS; turn++) {
        const int32_t holder = CONVOY_TID + turn % thread_count;
        const int32_t next = (turn + 1) % thread_count;
        scenario_work(scenario, holder, CONVOY_TURN_US, CALLERS ";parse_entry@cache.c:2");
        scenario_advance(scenario, CONVOY_TURN_US);
        if (thread_count == 1)
            continue;
        scenario_wake(scenario, holder, CONVOY_TID + next,
                      CALLERS ";libc.so.6!pthread_mutex_unlock");
        scenario_run(scenario, (uint32_t)next, CONVOY_TID + next);
        scenario_wait(scenario, holder, WEFT_REASON_MUTEX, MUTEX_ADDRESS, CALLERS);
    }
    return scenario_finish(scenario);
}

void fixture_write_ping_pong(const char *path, int rounds)
{
    static const char *const names[] = {"<b>&amp;", "bad\xff"};
    g_autoptr(GString) text = g_string_new("# tracer: nop\n");
    for (int round = 0; round < rounds; round++) {
        const int from = round % 2;
        const int to = 1 - from;
        const int step = 990000 / rounds;
        const int waking = round * step + (from ? 0 : step / 2);
        g_string_append_printf(
            text,
            "%16s-%d [000] d..2. 100.%06d: sched_waking: comm=%s pid=%d prio=120 target_cpu=000\n",
            names[from], 20 + from, waking, names[to], 20 + to);
        g_string_append_printf(
            text,
            "%16s-%d [000] d..2. 100.%06d: sched_switch: prev_comm=%s prev_pid=%d prev_prio=%d "
            "prev_state=S ==> next_comm=%s next_pid=%d next_prio=120\n",
            names[from], 20 + from, waking + step / 4, names[from], 20 + from,
            round == rounds - 2 ? 77 : 120, names[to], 20 + to);
    }
    g_assert_true(g_file_set_contents(path, text->str, (gssize)text->len, NULL));
}
