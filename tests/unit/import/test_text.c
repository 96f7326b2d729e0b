/* ftrace text: its fields, and the ways in which people pass it on. */
#include "tests/unit/import/check.h"

#include "analysis/import/text/ftrace_line.h"
#include "tests/support/run.h"

#define SWITCH_IN                                                                                  \
    "          <idle>-0     [000] d..2  10.000100: sched_switch: prev_comm=swapper/0 prev_pid=0 "  \
    "prev_prio=120 prev_state=R ==> next_comm=t\303\242che next_pid=71 next_prio=120\n"
#define SWITCH_OUT                                                                                 \
    "           <...>-71    [000] d..2  10.000350: sched_switch: prev_comm=t\303\242che "          \
    "prev_pid=71 prev_prio=120 prev_state=S ==> next_comm=other next_pid=725 next_prio=120\n"
#define CLEAN "# tracer: nop\n#\n" SWITCH_IN SWITCH_OUT

static char *replace(const char *text, const char *from, const char *to)
{
    GString *copy = g_string_new(text);
    g_string_replace(copy, from, to, 0);
    return g_string_free(copy, false);
}

static void check_like_clean(const char *text, size_t size)
{
    g_autoptr(WeftTrace) clean = check_load_text(CLEAN);
    g_autoptr(GBytes) bytes = g_bytes_new(text, size);
    g_autoptr(WeftTrace) trace = check_load(bytes);
    check_same(trace, clean, 0, true);
    g_assert_cmpuint(trace->warnings->len, ==, clean->warnings->len);
    g_assert_cmpstr(check_thread(trace, 71)->name, ==, "t\303\242che");
    g_assert_cmpint(check_time_in(check_thread(trace, 71), WEFT_STATE_RUNNING), ==, 250000);
}

static void test_as_passed_on(void)
{
    char *texts[] = {
        replace(CLEAN, "\n", "\r\n"),
        replace(CLEAN, "\n", "\r"),
        replace(CLEAN, "\n", "\r\r\n"),
        replace(CLEAN, "\n", " \t\n\n"),
        replace(CLEAN, "          ", ""),
        replace(CLEAN, "          ", "\t"),
        g_strdup("\xef\xbb\xbf" SWITCH_IN SWITCH_OUT),
        g_strdup("My trace\n\nroot@box:~# cat trace\n```\n" CLEAN "```\nroot@box:~# "),
        g_strndup(CLEAN, strlen(CLEAN) - 1),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_test_message("text %zu", i);
        check_like_clean(texts[i], strlen(texts[i]));
        g_free(texts[i]);
    }
    for (int is_big = 0; is_big < 2; is_big++) {
        size_t size;
        g_autofree char *wide = g_convert(
            "\xef\xbb\xbf" CLEAN, -1, is_big ? "UTF-16BE" : "UTF-16LE", "UTF-8", NULL, &size, NULL);
        check_like_clean(wide, size);
    }
}

static void test_cut_last_line(void)
{
    const size_t last_field = strlen("next_prio=120\n");
    for (size_t size = strlen(CLEAN) - strlen(SWITCH_OUT) + 12; size < strlen(CLEAN) - last_field;
         size++) {
        g_autofree char *text = g_strndup(CLEAN, size);
        g_autoptr(WeftTrace) trace = check_load_text(text);
        g_assert_cmpuint(trace->counters.switches, ==, 1);
        bool looks_like_markup = g_str_has_suffix(text, "<...>");
        g_assert_true(looks_like_markup || check_has_warning(trace, "last line, 4, is cut short"));
    }
}

static void test_lines_not_understood(void)
{
    g_autoptr(WeftTrace) trace = check_load_text(
        "title\n" SWITCH_IN "[  12.5] usb 1-1: new device\n"
        "   a-71 [000] d..2 10.000200: sched_waking: pid 5 woke up\n# a remark\n" SWITCH_OUT
        "bye\n");
    g_assert_cmpuint(trace->counters.switches, ==, 2);
    g_assert_true(check_has_warning(trace, "2 lines were not understood"));
    g_assert_true(check_has_warning(trace, "starting with line 3."));
}

static void test_overwritten(void)
{
    g_autoptr(WeftTrace) trace =
        check_load_text("# entries-in-buffer/entries-written: 3/503   #P:2\n" SWITCH_IN
                        "##### CPU 1 buffer started ####\n"
                        "   b-9 (    8) [001] d..2 10.000200: cpu_idle: state=1\n" SWITCH_OUT);
    g_assert_cmpuint(trace->counters.lost_events, ==, 500);
    g_assert_cmpuint(trace->cpus[1].track.thread[0], ==, WEFT_CPU_UNKNOWN);
    g_assert_cmpstr(check_thread(trace, 9)->name, ==, "b");
    g_assert_cmpint(trace->processes[check_thread(trace, 9)->process].pid, ==, 8);
}

static WeftSchedEvent decode(const char *text)
{
    WeftFtraceLine line;
    WeftSchedEvent event;
    g_assert_true(weft_ftrace_line_parse(weft_scan(text, strlen(text)), &line));
    g_assert_true(weft_ftrace_line_decode(&line, false, &event));
    return event;
}

static void test_heads(void)
{
    static const struct {
        const char *line;
        int64_t time;
        WeftContext context;
    } cases[] = {
        {"a-b-7 [003] 1.5: x: y", 1500000000, WEFT_CONTEXT_UNKNOWN},
        {"a-7 [003] 142189304: x: y", 142189304, WEFT_CONTEXT_UNKNOWN},
        {"a-7 [003] d.s5. 1.000000001: x: y", 1000000001, WEFT_CONTEXT_SOFTIRQ},
        {"a-7 [003] dN.h1.. 2.0: x: y", 2000000000, WEFT_CONTEXT_HARDIRQ},
        {"  a-7       3d.H2   12us+: x: y", 12000, WEFT_CONTEXT_HARDIRQ},
        {"  a-7       3....   12us : x: y", 12000, WEFT_CONTEXT_TASK},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        WeftSchedEvent event = decode(cases[i].line);
        g_assert_cmpint(event.tid, ==, 7);
        g_assert_cmpuint(event.cpu, ==, 3);
        g_assert_cmpint(event.time, ==, cases[i].time);
        g_assert_cmpint(event.context, ==, cases[i].context);
    }
}

static void test_instances(void)
{
    static const char *const cases[][3] = {
        {"sched:     tmux: server-7 [003] 1.5: x: y", "sched:", "tmux: server"},
        {"    tmux: server-7 [003] 1.5: x: y", "", "tmux: server"},
        {"sched:     bash-7     3d..2. 1.5: x: y", "sched:", "bash"},
        {"tmux: se-7     3d..2. 1.5: x: y", "", "tmux: se"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        WeftFtraceLine line;
        g_assert_true(weft_ftrace_line_parse(weft_scan(cases[i][0], strlen(cases[i][0])), &line));
        g_assert_true(weft_name_is(line.instance, cases[i][1]));
        g_assert_true(weft_name_is(line.task, cases[i][2]));
    }
}

static void test_states(void)
{
    static const struct {
        const char *name;
        const char *state;
        WeftLeave leave;
    } cases[] = {
        {"a", "R+", WEFT_LEAVE_PREEMPTED},   {"a", "D|K", WEFT_LEAVE_UNINTERRUPTIBLE},
        {"a", "D|N", WEFT_LEAVE_IDLE},       {"a", "T|K", WEFT_LEAVE_STOPPED},
        {"a", "x", WEFT_LEAVE_DEAD},         {"a", "130", WEFT_LEAVE_UNINTERRUPTIBLE},
        {"a", "1026", WEFT_LEAVE_IDLE},      {"a", "0x80", WEFT_LEAVE_IDLE},
        {"a", "2048", WEFT_LEAVE_PREEMPTED}, {"a", "64", WEFT_LEAVE_DEAD},
        {"cpuhp/1", "64", WEFT_LEAVE_IDLE},  {"a", "?", WEFT_LEAVE_UNKNOWN},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *line =
            g_strdup_printf("a-7 [0] 1.0: sched_switch: prev_comm=%s prev_pid=7 prev_prio=9 "
                            "prev_state=%s next_comm=b next_pid=8 next_prio=9",
                            cases[i].name, cases[i].state);
        g_assert_cmpint(decode(line).leave, ==, cases[i].leave);
    }
    g_assert_cmpint(decode("a-7 [0] 1.0: sched_switch: a:7 [9] W ==> b:8 [9]").leave, ==,
                    WEFT_LEAVE_IDLE);
}

static void test_fields(void)
{
    static const struct {
        const char *text;
        WeftSchedKind kind;
        int32_t other_tid;
        const char *other_name;
        int64_t value;
    } cases[] = {
        {"task_newtask: pid=8 comm=a b clone_flags=3d0f00 oom_score_adj=0", WEFT_SCHED_NEW_TASK, 8,
         "a b", 0x3d0f00},
        {"task_rename: oldcomm=a newcomm==b oom_score_adj=0", WEFT_SCHED_RENAME, 7, "=b", 0},
        {"sched_process_exec: filename=/a pid=1 pid=7 old_pid=9", WEFT_SCHED_EXEC, 9, "", 0},
        {"sched_migrate_task: comm=b pid=8 prio=1 orig_cpu=0 dest_cpu=1", WEFT_SCHED_MIGRATE, 8,
         "b", 0},
        {"sched_wakeup_new: b:8 [120] success=1 CPU:002", WEFT_SCHED_WAKEUP_NEW, 8, "b", 0},
        {"irq_handler_entry: irq=28 name=nvme0 q1", WEFT_SCHED_IRQ_ENTER, 0, "nvme0 q1", 0},
        {"softirq_entry: vec=4 [action=BLOCK]", WEFT_SCHED_SOFTIRQ_ENTER, 0, "", 4},
        {"sys_futex -> 0xfffffffffffffff5", WEFT_SCHED_FUTEX_EXIT, 0, "", -11},
        {"sys_exit: NR 240 = -110", WEFT_SCHED_FUTEX_EXIT, 0, "", -110},
        {"sys_futex(uaddr: 0x601040, op: 9, val: 2)", WEFT_SCHED_FUTEX_ENTER, 0, "", 9},
        {"sys_futex(uaddr: 0x601040, FUTEX_WAIT_BITSET|FUTEX_PRIVATE_FLAG, val: 2)",
         WEFT_SCHED_FUTEX_ENTER, 0, "", 0x89},
        {"sys_futex_wait(uaddr: 0x601040, val: 2, mask: 0xffffffff, flags: 0x82, timeout: 0)",
         WEFT_SCHED_FUTEX_ENTER, 0, "", 0x89},
        {"sys_futex_wake(uaddr: 601040, mask: ffffffff, nr: 1, flags: 82)", WEFT_SCHED_FUTEX_ENTER,
         0, "", 0x8a},
        {"sys_enter_futex_waitv: waiters: 0x7ffc0010, nr_futexes: 0x00000002, flags: 0x00000000",
         WEFT_SCHED_FUTEX_ENTER, 0, "", 9},
        {"sys_futex_requeue(waiters: 0x7ffc0010, flags: 0)", WEFT_SCHED_FUTEX_ENTER, 0, "", 4},
        {"sys_futex_waitv -> 0x1", WEFT_SCHED_FUTEX_EXIT, 0, "", 1},
        {"sys_enter: NR 455 (601040, 2, ffffffff, 82, 0, 0)", WEFT_SCHED_FUTEX_ENTER, 0, "", 0x89},
        /* accept(), on arm64 */
        {"sys_enter: NR 202 (3, 0, 0, 0, 0, 0)", WEFT_SCHED_NONE, 0, "", 0},
        {"tracing_mark_write: sched_switch: a:1 [1] S ==> b:2 [1]", WEFT_SCHED_NONE, 0,
         "sched_switch: a:1 [1] S ==> b:2 [1]", 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *line = g_strconcat("a-7 [000] .... 1.0: ", cases[i].text, NULL);
        WeftSchedEvent event = decode(line);
        g_assert_cmpint(event.kind, ==, cases[i].kind);
        g_assert_cmpint(event.tid, ==, 7);
        g_assert_cmpint(event.other_tid, ==, cases[i].other_tid);
        assert_same_bytes(event.other_name.text, event.other_name.size, cases[i].other_name,
                          strlen(cases[i].other_name));
        g_assert_cmpint(event.value, ==, cases[i].value);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/text/as-passed-on", test_as_passed_on);
    g_test_add_func("/text/cut-last-line", test_cut_last_line);
    g_test_add_func("/text/lines-not-understood", test_lines_not_understood);
    g_test_add_func("/text/overwritten", test_overwritten);
    g_test_add_func("/text/heads", test_heads);
    g_test_add_func("/text/instances", test_instances);
    g_test_add_func("/text/states", test_states);
    g_test_add_func("/text/fields", test_fields);
    return g_test_run();
}
