/* The readers of what the kernel writes. */
#include "capture/kernel/cgroup.h"
#include "capture/kernel/cpus.h"
#include "capture/kernel/procfs.h"
#include "capture/kernel/tracepoint.h"
#include "capture/sources/tracer.h"
#include "format/perf_record.h"
#include "tests/support/run.h"

static void test_stat_with_odd_name(void)
{
    g_autoptr(GString) text = g_string_new("42 (a) R (b) S 7 0 0 0 -1 2097152");
    for (int column = 7; column < 50; column++)
        g_string_append_printf(text, " %d", column == 36 ? 3 : 0);
    WeftProcThread thread;
    g_assert_true(weft_proc_parse_stat(text->str, &thread));
    g_assert_cmpstr(thread.name, ==, "a) R (b");
    g_assert_cmpint(thread.state, ==, 'S');
    g_assert_cmpint(thread.parent_pid, ==, 7);
    g_assert_cmpuint(thread.cpu, ==, 3);
    g_assert_true(thread.is_kernel);
    g_assert_false(weft_proc_parse_stat("42 (cut) S 7", &thread));
}

static void test_sleeping_thread(void)
{
    WeftProcSyscall call;
    g_assert_true(weft_proc_parse_syscall("202 0x10 0x80 0x0 0x0 0x0 0x0 0x7ff0 0x401000", &call));
    g_assert_cmpint(call.number, ==, 202);
    g_assert_cmphex(call.arguments[1], ==, 0x80);
    g_assert_cmphex(call.sp, ==, 0x7ff0);
    g_assert_true(weft_proc_parse_syscall("-1 0x7ff0 0x401000", &call));
    g_assert_cmphex(call.pc, ==, 0x401000);
    g_assert_false(weft_proc_parse_syscall("running", &call));
    g_assert_false(weft_proc_parse_syscall("-1 0x0 0x0", &call));

    g_auto(GStrv) stack = weft_proc_parse_kernel_stack("[<0>] a+0x1/0x2\n[<0>] b+0x3/0x4 [xfs]");
    g_assert_cmpstrv(stack, ARGS("a", "b"));
    g_auto(GStrv) hidden = weft_proc_parse_kernel_stack("0");
    g_assert_null(hidden[0]);
}

static void test_cpu_lists(void)
{
    g_autoptr(GArray) cpus = weft_cpus_parse("8,0-2,3,2000-2001");
    g_autofree char *text = weft_cpus_format(cpus);
    g_assert_cmpstr(text, ==, "0-3,8,2000-2001");
    const char *const *wrong = ARGS("", "1,", "3-1", "-1", "a", "1-2-3", "8192");
    for (; *wrong; wrong++)
        g_assert_null(weft_cpus_parse(*wrong));
}

#define ARM_CPU(implementer, part)                                                                 \
    "processor\t: 0\nBogoMIPS\t: 125.00\nCPU implementer\t: " implementer                          \
    "\nCPU architecture: 8\nCPU variant\t: 0x0\nCPU part\t: " part "\nCPU revision\t: 3\n\n"

static void test_cpu_model(void)
{
    static const char *const cases[][2] = {
        {"model\t\t: 1\nmodel name\t: AMD EPYC\nstepping\t: 1\n", "AMD EPYC"},
        {ARM_CPU("0x41", "0xd0c") ARM_CPU("0x41", "0xd0c"), "Arm Neoverse N1"},
        {ARM_CPU("0x41", "0xd03") ARM_CPU("0x41", "0xd08"), "Arm Cortex-A53 and Arm Cortex-A72"},
        {ARM_CPU("0x48", "0xd03"), "arm64 implementer 0x48 part 0xd03"},
        {"processor\t: 0\nisa\t\t: rv64imafdc\n", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *model = weft_cpus_parse_model(cases[i][0]);
        g_assert_cmpstr(model, ==, cases[i][1]);
    }
}

static void write_file(TestFolder *folder, const char *name, const char *text)
{
    const char *path = test_folder_path(folder, name);
    g_autofree char *parent = g_path_get_dirname(path);
    g_assert_no_errno(g_mkdir_with_parents(parent, 0700));
    g_assert_true(g_file_set_contents(path, text, -1, NULL));
}

static void check_quota(const char *mountinfo, const char *membership, const char *group)
{
    WeftCgroupMount mount;
    WeftCgroupQuota quota;
    weft_cgroup_mount_init(&mount, mountinfo, "cpu");
    g_assert_true(weft_cgroup_read_quota(&mount, membership, &quota));
    g_assert_cmpstr(quota.group, ==, group);
    g_assert_cmpint(quota.quota, ==, 50000000);
    g_assert_cmpint(quota.period, ==, 100000000);
    g_assert_cmpuint(quota.throttled_count, ==, 4);
    g_assert_cmpint(quota.throttled_time, ==, 9000);
    g_free(quota.group);
    g_assert_false(weft_cgroup_read_quota(&mount, "3:cpu:/other\n0::/other", &quota));
    weft_cgroup_mount_deinit(&mount);
}

static void test_tightest_quota_in_version_2(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    write_file(folder, "pod/cpu.max", "50000 100000\n");
    write_file(folder, "pod/cpu.stat", "nr_periods 8\nnr_throttled 4\nthrottled_usec 9\n");
    write_file(folder, "pod/app/cpu.max", "20000 10000\n");
    write_file(folder, "pod/app/job/cpu.max", "max 100000\n");
    g_autofree char *mounts = g_strdup_printf("1 0 0:1 / %s rw - cgroup2 none rw", folder->path);
    check_quota(mounts, "0::/pod/app/job", "/pod");
}

static void check_cpuset(const char *mountinfo, const char *membership, const char *expected)
{
    WeftCgroupMount mount;
    weft_cgroup_mount_init(&mount, mountinfo, "cpuset");
    g_autofree char *cpus = weft_cgroup_read_cpuset(&mount, membership);
    g_assert_cmpstr(cpus, ==, expected);
    weft_cgroup_mount_deinit(&mount);
}

static void test_cpusets(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    write_file(folder, "cpuset.cpus.effective", "0-255\n");
    write_file(folder, "pod/cpuset.cpus.effective", "4-7,132\n");
    write_file(folder, "box/cpuset.effective_cpus", "2\n");
    g_autofree char *mounts = g_strdup_printf("1 0 0:1 / %s rw - cgroup2 none rw", folder->path);
    check_cpuset(mounts, "0::/pod/without/controller", "4-7,132");
    check_cpuset(mounts, "0::/other", "0-255");
    check_cpuset(mounts, "0::/../outside/namespace", NULL);
    g_autofree char *older = g_strdup_printf("1 0 0:1 / /a rw - cgroup2 none rw\n"
                                             "2 0 0:2 / /b rw - cgroup none rw,cpu\n"
                                             "3 0 0:3 / %s rw - cgroup none rw,cpuset",
                                             folder->path);
    check_cpuset(older, "3:cpu:/pod\n2:cpuset:/box\n0::/", "2");
    check_cpuset("", "0::/pod", NULL);
}

/* The container sees only its own group, and an empty version 2 hierarchy beside it. */
static void test_quota_in_version_1_container(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    write_file(folder, "cpu.cfs_quota_us", "50000\n");
    write_file(folder, "cpu.cfs_period_us", "100000\n");
    write_file(folder, "cpu.stat", "nr_throttled 4\nthrottled_time 9000\n");
    g_autofree char *mounts = g_strdup_printf("1 0 0:1 / /a rw - cgroup2 none rw\n"
                                              "2 0 0:2 /box %s rw - cgroup none rw,cpu,cpuacct\n"
                                              "3 0 0:3 / /b rw - cgroup none rw,cpuset",
                                              folder->path);
    check_quota(mounts, "4:cpuset:/\n3:cpu,cpuacct:/box\n0::/", "/box");
}

static void test_perf_sample(void)
{
    const struct perf_event_attr settings = {
        .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                       PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = 0x5,
    };
    struct {
        struct perf_event_header header;
        uint64_t id;
        int32_t pid, tid;
        uint64_t time, chain_length, chain[1], abi, registers[2], reserved, stack[2], filled;
    } bytes = {{PERF_RECORD_SAMPLE, 0, sizeof bytes},
               1,
               2,
               3,
               4,
               1,
               {5},
               PERF_SAMPLE_REGS_ABI_64,
               {6, 7},
               16,
               {8, 9},
               8};
    WeftPerfRecord record;
    g_assert_true(weft_perf_record_parse_head((const uint8_t *)&bytes, &settings, &record) &&
                  weft_perf_record_parse_body(&record));
    g_assert_cmpint(record.tid, ==, 3);
    g_assert_cmpint(record.time, ==, 4);
    g_assert_cmpuint(weft_cursor_u64(&record.sample.chain), ==, 5);
    g_assert_cmpuint(weft_load_u64(record.sample.registers.data + 8), ==, 7);
    g_assert_cmpuint(record.sample.stack.size, ==, 8);
    g_assert_true(record.sample.stack.data == (const uint8_t *)bytes.stack);
    while (--bytes.header.size > 0)
        g_assert_false(weft_perf_record_parse_head((const uint8_t *)&bytes, &settings, &record) &&
                       weft_perf_record_parse_body(&record));
}

static void test_fields_from_clang(void)
{
    const WeftTracefsEvent futex = {
        .system = (char *)"syscalls",
        .format = (char *)"name: sys_enter_futex\nID: 7\nformat:\n"
                          "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
                          "\tfield:__attribute__((btf_type_tag(\"user\"))) u32 * "
                          "uaddr2;\toffset:16;\tsize:8;\tsigned:0;\n"
                          "\tfield:u32 __attribute__((btf_type_tag(\"user\"))) * "
                          "uaddr;\toffset:24;\tsize:8;\tsigned:0;\n"
                          "\tfield:int op;\toffset:32;\tsize:4;\tsigned:0;\n\nprint fmt: \"\"\n"};
    g_assert_cmpuint(weft_tracefs_event_field(&futex, "uaddr").offset, ==, 24);
    g_assert_cmpuint(weft_tracefs_event_field(&futex, "op").size, ==, 4);
    g_assert_cmpuint(weft_tracefs_event_field(&futex, "pid").size, ==, 0);
}

static void test_tick_filter(void)
{
    /* The handler of the tick's timer, and another function that the kernel has. */
    static const char *const kernels[][3] = {
        {"tick_sched_timer", "tick_nohz_handler"},                 /* Linux 6.3 to 6.6 */
        {"tick_nohz_highres_handler", "tick_nohz_lowres_handler"}, /* 6.7 and 6.8 */
        {"tick_nohz_handler", "tick_nohz_lowres_handler"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kernels); i++) {
        const char *const *filter = weft_timer_filters;
        while (!g_strv_contains(kernels[i], strrchr(*filter, ' ') + 1))
            filter++;
        g_assert_cmpstr(strrchr(*filter, ' ') + 1, ==, kernels[i][0]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/kernel/stat-with-odd-name", test_stat_with_odd_name);
    g_test_add_func("/kernel/sleeping-thread", test_sleeping_thread);
    g_test_add_func("/kernel/cpu-lists", test_cpu_lists);
    g_test_add_func("/kernel/cpu-model", test_cpu_model);
    g_test_add_func("/kernel/quota-version-2", test_tightest_quota_in_version_2);
    g_test_add_func("/kernel/quota-version-1", test_quota_in_version_1_container);
    g_test_add_func("/kernel/perf-sample", test_perf_sample);
    g_test_add_func("/kernel/fields-from-clang", test_fields_from_clang);
    g_test_add_func("/kernel/tick-filter", test_tick_filter);
    g_test_add_func("/kernel/cpusets", test_cpusets);
    return g_test_run();
}
