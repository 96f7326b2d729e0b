/* From the kernel's events to spans and counters. */
#include "tests/unit/system/machine.h"

#include "analysis/import/events/tracepoints.h"
#include "format/cursor.h"

#define IDLE "<idle>-0"
#define APP "app-71"

static GString *begin(void)
{
    GString *text = g_string_new("# tracer: nop\n");
    text_switch(text, 0, 0, IDLE, 'R', APP);
    text_switch(text, 0, 1, "other-80", 'S', IDLE);
    return text;
}

static WeftTrace *finish(GString *text)
{
    text_switch(text, 1000, 1, IDLE, 'R', "late-90");
    g_autofree char *whole = g_string_free(text, FALSE);
    return fixture_load_text(whole);
}

static void test_every_kind(void)
{
    g_autoptr(GString) text = text_of_machine();
    g_autoptr(WeftTrace) trace = fixture_load_text(text->str);
    assert_series(trace, WEFT_SERIES_IRQ,
                  "0 'eth0 rx' 110 110 120 71 0\n0 'local_timer' 505 505 525 0 0\n"
                  "1 'ahci' 400 400 415 0 0\n");
    assert_series(trace, WEFT_SERIES_SOFTIRQ, "0 'NET_RX' 100 100 150 71 0\n");
    assert_series(trace, WEFT_SERIES_WORK,
                  "0 'flush_to_disk' 540 540 600 9 0\n"
                  "1 'flush_to_disk' 650 650 680 9 0 continued\n");
    assert_series(trace, WEFT_SERIES_IDLE, "0 'state 2' 230 230 500 0 0\n");
    assert_series(trace, WEFT_SERIES_FREQUENCY, "0 0 1000000\n0 250 3000000\n");
    assert_series(trace, WEFT_SERIES_BLOCK, "disk 8:16 'read' 200 210 405 71 71\n");
    assert_series(trace, WEFT_SERIES_BLOCK_DEPTH,
                  "disk 8:16 0 0\ndisk 8:16 200 1\ndisk 8:16 405 0\n");
    assert_series(trace, WEFT_SERIES_GPU, "gfx '' 700 720 900 71 0\n");
    assert_series(trace, WEFT_SERIES_VBLANK, "display 1 '' 950 950 950 0 0\n");

    const uint32_t app = scenario_index(trace, 71);
    const WeftSpanRef request =
        weft_series_find_awaited(&trace->series, app, (WeftRange){TEXT_AT(220), TEXT_AT(410)});
    g_assert_cmpint(request.span->value, ==, 4096);
    const WeftThread *thread = &trace->threads[app];
    const WeftWait *wait = weft_thread_wait(thread, weft_track_find(&thread->track, TEXT_AT(300)));
    g_assert_cmpstr(weft_wait_object(thread, wait), ==, "disk 8:16");
    g_assert_null(
        weft_series_find_awaited(&trace->series, app, (WeftRange){TEXT_AT(410), TEXT_AT(999)})
            .span);
}

/* A default recording has the entries alone. */
static void test_missing_halves(void)
{
    GString *text = begin();
    text_add(text, 10, 0, APP, 's', "softirq_entry: vec=3 [action=NET_RX]");
    text_add(text, 20, 0, APP, 'h', "irq_handler_exit: irq=5 ret=handled");
    text_add(text, 30, 0, APP, 'h', "irq_handler_entry: irq=5 name=lost");
    text_add(text, 40, 0, APP, 'h', "irq_handler_entry: irq=5 name=kept");
    text_add(text, 45, 1, IDLE, 'h', "irq_handler_exit: irq=5 ret=handled");
    text_add(text, 50, 0, APP, 'h', "irq_handler_exit: irq=5 ret=handled");
    text_add(text, 60, 0, APP, 'h', "irq_handler_entry: irq=5 name=open");
    text_add(text, 70, 1, IDLE, '.', "cpu_idle: state=4294967295 cpu_id=1");
    text_add(text, 80, 1, IDLE, '.', "cpu_idle: state=1 cpu_id=1");
    text_add(text, 90, 0, APP, '.', "block_rq_issue: 8,0 W 512 () 1 + 1 [app]");
    text_add(text, 94, 0, APP, '.', "cpu_frequency: state=5 cpu_id=4294967295");
    text_add(text, 95, 0, APP, '.', "cpu_frequency: state=oops cpu_id=0");
    g_autoptr(WeftTrace) trace = finish(text);
    assert_series(trace, WEFT_SERIES_IRQ, "0 'kept' 40 40 50 71 0\n");
    assert_series(trace, WEFT_SERIES_IDLE, "1 'state 1' 80 80 1000 0 0 cut\n");
    g_assert_cmpuint(trace->series.count, ==, 2);
}

/* The exits may be turned on later, and the first must not be paired with some old entry. */
static void test_late_exits(void)
{
    GString *text = begin();
    for (int i = 0; i < 5000; i++)
        text_add(text, i / 100, 0, APP, 's', "softirq_entry: vec=3 [action=NET_RX]");
    text_add(text, 100, 0, APP, 's', "softirq_entry: vec=3 [action=NET_RX]");
    text_add(text, 110, 0, APP, 's', "softirq_exit: vec=3 [action=NET_RX]");
    text_add(text, 200, 0, APP, 's', "softirq_entry: vec=3 [action=NET_RX]");
    text_add(text, 210, 0, APP, 's', "softirq_exit: vec=3 [action=NET_RX]");
    g_autoptr(WeftTrace) trace = finish(text);
    assert_series(trace, WEFT_SERIES_SOFTIRQ, "0 'NET_RX' 200 200 210 71 0\n");
}

static void test_losses(void)
{
    GString *text = begin();
    text_add(text, 10, 0, APP, '.', "cpu_frequency: state=500 cpu_id=1");
    text_add(text, 20, 0, APP, '.', "block_rq_issue: 8,0 W 512 () 1 + 1 [app]");
    text_add(text, 30, 0, APP, '.', "block_rq_complete: 8,0 W () 1 + 1 [0]");
    text_add(text, 40, 0, APP, '.', "block_rq_issue: 8,0 W 512 () 1 + 1 [app]");
    text_add(text, 50, 0, APP, 's', "softirq_entry: vec=1 [action=TIMER]");
    g_string_append(text, "CPU:0 [LOST 7 EVENTS]\n");
    text_add(text, 60, 1, IDLE, 's', "softirq_entry: vec=9 [action=RCU]");
    text_add(text, 70, 1, IDLE, 's', "softirq_exit: vec=9 [action=RCU]");
    text_add(text, 500, 0, APP, 's', "softirq_exit: vec=1 [action=TIMER]");
    text_add(text, 510, 0, APP, '.', "block_rq_complete: 8,0 W () 1 + 1 [0]");
    text_add(text, 600, 0, APP, '.', "cpu_frequency: state=700 cpu_id=1");
    g_autoptr(WeftTrace) trace = finish(text);
    assert_series(trace, WEFT_SERIES_SOFTIRQ, "1 'RCU' 60 60 70 0 0\n");
    assert_series(trace, WEFT_SERIES_BLOCK, "disk 8:0 'write' 20 20 30 71 0\n");
    assert_series(trace, WEFT_SERIES_FREQUENCY, "1 10 500\n1 50 ?\n1 600 700\n");
    assert_series(trace, WEFT_SERIES_BLOCK_DEPTH,
                  "disk 8:0 0 0\ndisk 8:0 20 1\ndisk 8:0 30 0\ndisk 8:0 50 ?\ndisk 8:0 500 0\n");
}

/* Only a wakeup that follows in the same handler, on the same CPU, is the request's doing. */
static void test_waiters(void)
{
    GString *text = begin();
    text_add(text, 10, 0, APP, '.', "block_rq_issue: 8,0 FF 0 () 0 + 0 [app]");
    text_add(text, 11, 0, APP, '.', "block_rq_issue: 8,0 RA 512 () 8 + 1 [app]");
    text_add(text, 12, 0, APP, '.', "block_rq_issue: 8,0 FWS 512 () 16 + 1 [app]");
    text_switch(text, 20, 0, APP, 'D', IDLE);
    text_add(text, 30, 1, IDLE, 'h', "block_rq_complete: 8,0 RA () 8 + 1 [0]");
    text_add(text, 31, 1, IDLE, 'h', "irq_handler_entry: irq=1 name=keyboard");
    text_wake(text, 32, 1, IDLE, 'h', "other-80");
    text_add(text, 40, 1, IDLE, 'h', "block_rq_complete: 8,0 FWS () 16 + 1 [0]");
    text_add(text, 41, 0, IDLE, 'h', "block_rq_complete: 8,0 FF () 18446744073709551615 + 0 [0]");
    text_add(text, 42, 0, IDLE, 'h', "block_rq_complete: 8,0 WS () 0 + 0 [0]");
    text_wake(text, 43, 0, IDLE, 'h', APP);
    g_autoptr(WeftTrace) trace = finish(text);
    assert_series(trace, WEFT_SERIES_BLOCK,
                  "disk 8:0 'flush' 10 10 41 71 71\ndisk 8:0 'readahead' 11 11 30 71 0\n"
                  "disk 8:0 'write' 12 12 40 71 0\n");
    const WeftTrack *track = &scenario_find(trace, 71)->track;
    g_assert_cmpint(track->reason[weft_track_find(track, TEXT_AT(25))], ==, WEFT_REASON_DISK);
}

typedef struct {
    const char *queue[2];
    const char *run[2];
    const char *done[2];
    const char *device;
} Driver;

#define OLD_JOB(event, fence)                                                                      \
    event ": entity=00000000a1, id=3, fence=" fence ", ring=gfx_0.0.0, job count:0, hw job "       \
          "count:1"
#define NEW_JOB(event, fence)                                                                      \
    event ": dev=0000:03:00.0, fence=" fence ", ring=gfx_0.0.0, job count:0, hw job count:1"
#define AMD_JOB(event, number) event ": sched_job=1, timeline=gfx_0.0.0, context=7, seqno=" number

static const Driver old_scheduler = {
    {OLD_JOB("drm_sched_job", "ffff8881000000a0"), OLD_JOB("drm_sched_job", "ffff8881000000b0")},
    {OLD_JOB("drm_run_job", "ffff8881000000a0"), OLD_JOB("drm_run_job", "ffff8881000000b0")},
    {"drm_sched_process_job: fence=ffff8881000000a0 signaled",
     "drm_sched_process_job: fence=ffff8881000000b0 signaled"},
    "gfx_0.0.0"};
static const Driver new_scheduler = {
    {NEW_JOB("drm_sched_job_queue", "7:1"), NEW_JOB("drm_sched_job_queue", "7:2")},
    {NEW_JOB("drm_sched_job_run", "7:1"), NEW_JOB("drm_sched_job_run", "7:2")},
    {"drm_sched_job_done: fence=7:1 signaled", "drm_sched_job_done: fence=7:2 signaled"},
    "0000:03:00.0 gfx_0.0.0"};
static const Driver amdgpu = {
    {AMD_JOB("amdgpu_cs_ioctl", "1"), AMD_JOB("amdgpu_cs_ioctl", "2")},
    {AMD_JOB("amdgpu_sched_run_job", "1"), AMD_JOB("amdgpu_sched_run_job", "2")},
    {"dma_fence_signaled: driver=drm_sched timeline=gfx_0.0.0 context=7 seqno=1",
     "dma_fence_signaled: driver=drm_sched timeline=gfx_0.0.0 context=7 seqno=2"},
    "gfx_0.0.0"};

/* Two jobs, of which the second waits for the first. The last driver names the ring. */
static void check_jobs(const Driver *const *drivers, int count)
{
    const char *scheduler = "gfx-5";
    GString *text = begin();
    for (int i = 0; i < 2 * count; i++)
        text_add(text, 10 + i / count, 0, APP, '.', "%s", drivers[i % count]->queue[i / count]);
    text_switch(text, 15, 0, APP, 'S', scheduler);
    for (int i = 0; i < 2 * count; i++)
        text_add(text, 20 + i / count, 0, scheduler, '.', "%s", drivers[i % count]->run[i / count]);
    text_switch(text, 25, 0, scheduler, 'S', IDLE);
    for (int i = 0; i < 2 * count; i++)
        text_add(text, 100 + i / count * 200, 0, IDLE, 'h', "%s",
                 drivers[count - 1 - i % count]->done[i / count]);
    text_wake(text, 301, 0, IDLE, 'h', scheduler);
    text_wake(text, 302, 0, IDLE, 'h', APP);
    g_autoptr(WeftTrace) trace = finish(text);
    const char *device = drivers[count - 1]->device;
    g_autofree char *expected =
        g_strdup_printf("%s '' 10 20 100 71 0\n%s '' 11 100 300 71 71\n", device, device);
    assert_series(trace, WEFT_SERIES_GPU, expected);
    const WeftTrack *track = &scenario_find(trace, 71)->track;
    g_assert_cmpint(track->reason[weft_track_find(track, TEXT_AT(50))], ==, WEFT_REASON_GPU);
}

static void test_gpu_drivers(void)
{
    check_jobs((const Driver *[]){&amdgpu}, 1);
    check_jobs((const Driver *[]){&old_scheduler}, 1);
    check_jobs((const Driver *[]){&new_scheduler}, 1);
    /* amdgpu uses the scheduler, so a recording has both sets of events for each job. */
    check_jobs((const Driver *[]){&amdgpu, &old_scheduler}, 2);
    check_jobs((const Driver *[]){&amdgpu, &new_scheduler}, 2);
}

/* `trace-cmd report -R` prints every field by its name. */
static void test_raw_text(void)
{
    GString *text = begin();
    text_add(text, 10, 0, APP, '.',
             "block_rq_issue:  dev=0x800010 sector=2048 nr_sector=8 bytes=4096 rwbs=W comm=app");
    text_add(text, 20, 0, APP, '.',
             "block_rq_complete:  dev=8388624 sector=2048 nr_sector=8 error=0 rwbs=W cmd=");
    text_add(text, 30, 0, APP, '.', "clock_set_rate: gpu_clk state=257000000 cpu_id=0");
    g_autoptr(WeftTrace) trace = finish(text);
    assert_series(trace, WEFT_SERIES_BLOCK, "disk 8:16 'write' 10 10 20 71 0\n");
    assert_series(trace, WEFT_SERIES_CLOCK, "gpu_clk 30 257000000\n");
}

#define FORMAT(name, id, fields)                                                                   \
    "name: " name "\nID: " #id "\nformat:\n"                                                       \
    "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"                         \
    "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n" fields "\nprint fmt: \"\"\n"
#define FENCE_FIELD "\tfield:struct dma_fence * fence;\toffset:8;\tsize:8;\tsigned:0;\n"

/* An old kernel stores only the address of a ring's name, and a vendor's may lack a field. */
static void test_odd_formats(void)
{
    static const char *const formats[] = {
        FORMAT("drm_run_job", 1,
               FENCE_FIELD "\tfield:const char * name;\toffset:16;\tsize:8;\tsigned:0;\n"),
        FORMAT("drm_sched_process_job", 2, FENCE_FIELD),
        FORMAT("cpu_frequency", 3, "\tfield:u32 state;\toffset:8;\tsize:4;\tsigned:0;\n"),
    };
    g_autoptr(WeftTracepoints) tracepoints = weft_tracepoints_create(8);
    Scenario *scenario = scenario_create(1);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_assert_true(weft_tracepoints_add(tracepoints, "any", formats[i], strlen(formats[i])));
        uint8_t bytes[24] = {0};
        weft_store(bytes, i + 1U, 2);
        weft_store(bytes + 8, 0xffff8881000000a0, 8);
        weft_store(bytes + 16, 0xffffffff81234567, 8);
        WeftSchedEvent event;
        g_assert_cmpint(weft_tracepoints_decode(tracepoints, bytes, sizeof bytes, &event), ==,
                        WEFT_DECODED_EVENT);
        event.cpu = 0;
        scenario_feed(scenario, event);
        scenario_advance(scenario, 10);
    }
    g_autoptr(WeftTrace) trace = scenario_finish(scenario);
    g_assert_cmpuint(trace->series.count, ==, 2);
    g_assert_cmpstr(trace->series.all[0].device, ==, "ring 4567");
    g_assert_cmpint(weft_series_covered(&trace->series.all[0], trace->range), ==, US(10));
}

static void test_priorities(void)
{
    GString *text = begin();
    text_add(text, 100, 1, IDLE, '.', "sched_pi_setprio: comm=app pid=71 oldprio=120 newprio=19");
    text_add(text, 300, 0, APP, '.', "sched_pi_setprio: comm=app pid=71 oldprio=19 newprio=120");
    g_autoptr(WeftTrace) trace = finish(text);
    const WeftSeries *series =
        weft_series_find(&trace->series, WEFT_SERIES_PRIORITY, scenario_index(trace, 71));
    g_assert_cmpuint(trace->series.count, ==, 1);
    g_assert_cmpuint(series->count, ==, 3);
    g_assert_cmpstr(series->spans[1].name, ==, "nice 0, boosted to real-time 80");
    g_assert_cmpint(weft_range_length(series->spans[1].range), ==, US(200));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/system/every-kind", test_every_kind);
    g_test_add_func("/system/missing-halves", test_missing_halves);
    g_test_add_func("/system/late-exits", test_late_exits);
    g_test_add_func("/system/losses", test_losses);
    g_test_add_func("/system/waiters", test_waiters);
    g_test_add_func("/system/gpu-drivers", test_gpu_drivers);
    g_test_add_func("/system/raw-text", test_raw_text);
    g_test_add_func("/system/odd-formats", test_odd_formats);
    g_test_add_func("/system/priorities", test_priorities);
    return g_test_run();
}
