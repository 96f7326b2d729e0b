#include "symbols/names.h"
#include "tests/unit/symbols/bench.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <unistd.h>

static const char subject[] = FIXTURE("subject-gcc");

static void test_names(void)
{
    static const char *const cases[][2] = {
        {"memcpy@@GLIBC_2.14", "memcpy"},
        {"__GI___lll_lock_wait", "__lll_lock_wait"},
        {"parse.isra.0.cold", "parse"},
        {"parse.constprop.0.part.1", "parse"},
        {"net.partition", "net.partition"},
        {"main._omp_fn.0", "main._omp_fn.0"},
        {"_Z5solvePd._omp_fn.1", "solve._omp_fn.1"},
        {"_ZN5cache5Table3addEi.cold", "cache::Table::add"},
        {"_ZN5cache4nameB5cxx11Ev", "cache::name"},
        {"_ZNSt6vectorIiSaIiEE5clearEv", "std::vector<int, std::allocator<int> >::clear"},
        {"_ZNSt6vectorIS_IiSaIiEESaIS1_EE5clearEv", "std::vector<...>::clear"},
        {"_ZlsRSoRK5Point", "operator<<"},
        {"_ZNSo5flushEv@plt", "std::ostream::flush@plt"},
        {"_ZN4core3fmt5write17h0123456789abcdefE.llvm.42", "core::fmt::write"},
        {"_RNvMCs1234_3appNtB2_5Cache3add", "app::Cache::add"},
        {"_Znot a symbol", "_Znot a symbol"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = weft_name_from_symbol(cases[i][0]);
        g_assert_cmpstr(name, ==, cases[i][1]);
    }
}

static void test_aliases(void)
{
    static const char *const names[] = {"malloc", "pthread_mutex_lock", "pthread_cond_wait"};
    g_autoptr(Bench) bench = bench_create(WEFT_ARCHITECTURE_OTHER, NULL);
    g_autoptr(TestRun) run = test_run(ARGS("cc", "-print-file-name=libc.so.6"));
    const char *libc = g_strchomp(run->out);
    g_autoptr(TestRun) table = test_run(ARGS("nm", "-D", "--format=posix", libc));
    bench_map(bench, libc);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *start = g_strconcat("\n", names[i], "@@", NULL);
        const char *line = strstr(table->out, start);
        g_assert_nonnull(line);
        uint64_t address = g_ascii_strtoull(strchr(line, ' ') + 3, NULL, 16);
        assert_stack(&bench->stacks, bench_locate(bench, BENCH_PID, BENCH_BIAS + address),
                     names[i]);
    }
}

/* Every byte of some functions must have the lines and inlined frames that addr2line gives. */
static void test_lines(gconstpointer path)
{
    g_autoptr(Bench) bench = bench_create(WEFT_ARCHITECTURE_OTHER, NULL);
    bench_map(bench, path);
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_strv_builder_addv(command, (const char **)ARGS("addr2line", "-i", "-f", "-s", "-e", path));
    g_autoptr(GString) found = g_string_new(NULL);
    for (const char *const *name = ARGS("compare", "update", "main"); *name; name++) {
        uint64_t size;
        uint64_t start = fixture_symbol(path, *name, &size);
        for (uint64_t address = start; address < start + size; address++) {
            uint32_t stack = bench_locate(bench, BENCH_PID, address);
            if (weft_stack_frame(&bench->stacks, stack)->line == 0)
                continue;
            g_autofree char *argument = g_strdup_printf("%lx", address - BENCH_BIAS);
            g_strv_builder_add(command, argument);
            for (; weft_stack_has_frame(stack); stack = bench->stacks.stacks[stack].caller) {
                const WeftFrame *frame = weft_stack_frame(&bench->stacks, stack);
                g_assert_true(g_path_is_absolute(frame->file));
                g_string_append_printf(found, "%s\n%s:%u\n",
                                       weft_stack_function(&bench->stacks, stack)->name,
                                       strrchr(frame->file, '/') + 1, frame->line);
            }
        }
    }
    g_auto(GStrv) arguments = g_strv_builder_end(command);
    g_autoptr(TestRun) oracle = test_run((const char *const *)arguments);
    g_autoptr(GRegex) extra = g_regex_new(" \\(discriminator \\d+\\)", 0, 0, NULL);
    g_autofree char *expected = g_regex_replace_literal(extra, oracle->out, -1, 0, "", 0, NULL);
    g_assert_cmpstr(found->str, ==, expected);
    assert_contains(found->str, "scramble\nsubject.c:");
}

static void test_scopes(void)
{
    g_autoptr(Bench) bench = bench_create(WEFT_ARCHITECTURE_OTHER, NULL);
    bench_map(bench, FIXTURE("scopes.so"));
    uint64_t address = fixture_symbol(FIXTURE("scopes.so"), "in_add", NULL);
    assert_stack(&bench->stacks, bench_locate(bench, BENCH_PID, address),
                 "(store::(anonymous namespace)::Table::add) < "
                 "(store::fill::{lambda#1}::operator()) < store::fill");
}

static const WeftFrame *locate_update(Bench *bench, const char *path)
{
    bench_map(bench, path);
    uint32_t stack = bench_locate(bench, BENCH_PID, fixture_symbol(subject, "update", NULL) + 3);
    return weft_stack_frame(&bench->stacks, stack);
}

static void assert_named(const char *path, const char *symbol_path, bool has_line)
{
    WeftFileSources sources = {.symbol_paths = ARGS(symbol_path)};
    g_autoptr(Bench) bench = bench_create(WEFT_ARCHITECTURE_OTHER, &sources);
    const WeftFrame *frame = locate_update(bench, path);
    g_assert_cmpstr(bench->stacks.functions[frame->function].name, ==, "update");
    g_assert_cmpint(frame->line > 0, ==, has_line);
}

static void assert_unnamed(const char *path, const char *symbol_path)
{
    WeftFileSources sources = {.symbol_paths = ARGS(symbol_path)};
    g_autoptr(Bench) bench = bench_create(WEFT_ARCHITECTURE_OTHER, &sources);
    const WeftFrame *frame = locate_update(bench, path);
    g_assert_false(bench->stacks.functions[frame->function].has_symbol);
    g_assert_cmphex(frame->function_offset, ==, frame->offset - 3);
}

static void test_debug_files(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *bare = test_folder_path(folder, "bare");
    const char *linked = test_folder_path(folder, "linked");
    const char *debug = test_folder_path(folder, "subject.debug");
    g_autofree char *link = g_strconcat("--add-gnu-debuglink=", debug, NULL);
    run_tool(ARGS("objcopy", "--strip-all", subject, bare));
    assert_unnamed(bare, NULL);

    for (const char *const *method = ARGS("none", "zlib", "zstd"); *method; method++) {
        g_autofree char *option = g_strconcat("--compress-debug-sections=", *method, NULL);
        run_tool(ARGS("objcopy", "--only-keep-debug", option, subject, debug));
        run_tool(ARGS("objcopy", link, bare, linked));
        assert_named(linked, NULL, true);
        assert_named(bare, debug, true);
    }
    assert_named(bare, folder->path, true);

    const char *another_build = FIXTURE("subject-debug-frame");
    run_tool(ARGS("objcopy", "--only-keep-debug", another_build, debug));
    assert_unnamed(linked, debug);
}

/* Builds two units, so that the subject's parts do not start their sections. */
static void build_split(const char *folder, const char *compiler, const char *flags)
{
    static const char script[] =
        "cd \"$1\" && echo 'static int f(int a) { while (a % 7) a += a / 3 + 1; return a; } "
        "int g(int a) { return a > 9 ? f(a) * a : a + f(-a); }' > first.c && "
        "$2 -O2 -g $3 -gsplit-dwarf -c first.c \"$4\" && $2 -Wl,--build-id first.o subject.o -o "
        "split && "
        "mkdir packed && cp split packed && llvm-dwp first.dwo subject.dwo -o package";
    run_tool(ARGS("sh", "-c", script, "sh", folder, compiler, flags,
                  (WEFT_SOURCE_DIR "/tests/unit/symbols/fixtures/subject.c")));
}

static char *describe_code(const char *path, const char *symbol_path)
{
    g_autoptr(Bench) bench = bench_create(WEFT_ARCHITECTURE_OTHER,
                                          &(WeftFileSources){.symbol_paths = ARGS(symbol_path)});
    bench_map(bench, path);
    GString *text = g_string_new(NULL);
    uint64_t size;
    for (uint64_t address = fixture_symbol(path, ".text", &size); size-- > 0; address++) {
        const uint32_t stack = bench_locate(bench, BENCH_PID, address);
        g_autofree char *names = describe_stack(&bench->stacks, stack);
        g_string_append_printf(
            text, "%s %u\n", names,
            weft_stack_frame(&bench->stacks, bench->stacks.stacks[stack].caller)->line);
    }
    return g_string_free(text, FALSE);
}

/* A package must give every byte the frames that libdw finds in the .dwo files. */
static void test_packages(void)
{
    /* llvm-dwp 14 never ends on gcc's DWARF 5. */
    static const char *const builds[][2] = {
        {"gcc", "-gdwarf-4"}, {"clang", "-gdwarf-4"}, {"clang", "-gdwarf-5"}};
    for (size_t i = 0; i < G_N_ELEMENTS(builds); i++) {
        g_autoptr(TestFolder) folder = test_folder_create();
        const char *program = test_folder_path(folder, "split");
        build_split(folder->path, builds[i][0], builds[i][1]);
        g_autofree char *expected = describe_code(program, NULL);
        assert_contains(expected, "(scramble) < ");
        run_tool(ARGS("sh", "-c", "rm \"$0\"/*.dwo", folder->path));
        g_autofree char *bare = describe_code(program, NULL);
        g_assert_null(strstr(bare, "(scramble) < "));
        run_tool(ARGS("cp", test_folder_path(folder, "package"),
                      test_folder_path(folder, "packed/split.dwp")));
        g_autofree char *beside = describe_code(test_folder_path(folder, "packed/split"), NULL);
        g_assert_cmpstr(beside, ==, expected);
        g_autofree char *supplied =
            describe_code(program, test_folder_path(folder, "packed/split"));
        g_assert_cmpstr(supplied, ==, expected);
    }
}

static void test_mini_debug_info(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *mini = test_folder_path(folder, "mini");
    const char *program = test_folder_path(folder, "program");
    g_autofree char *section =
        g_strconcat(".gnu_debugdata=", test_folder_path(folder, "mini.xz"), NULL);
    run_tool(ARGS("objcopy", "--only-keep-debug", "--remove-section=.debug_*", subject, mini));
    run_tool(ARGS("xz", "-0", mini));
    run_tool(ARGS("objcopy", "--strip-all", "--add-section", section, subject, program));
    assert_named(program, NULL, false);
}

static void test_kernel(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *path = test_folder_path(folder, "kallsyms");
    g_file_set_contents(path,
                        "0000000000000000 A fixed_percpu_data\n"
                        "ffffffff81000000 T _text\n"
                        "ffffffff81000000 T startup_64\n"
                        "ffffffff810000f0 T __pfx_do_exit\n"
                        "ffffffff81000100 T do_exit\n"
                        "ffffffff81000200 t pick.isra.0\n"
                        "ffffffff81000300 T _etext\n"
                        "ffffffff81000400 D jiffies\n"
                        "ffffffffc0000000 t transmit\t[network]",
                        -1, NULL);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    g_autoptr(Bench) bench = bench_create(WEFT_ARCHITECTURE_X86_64, NULL);
    weft_unwinder_set_kernel_symbols(bench->unwinder, weft_kernel_symbols_read(fd));
    close(fd);

    /* A return address at a function's start belongs to the function before. */
    const uint64_t chain[] = {PERF_CONTEXT_KERNEL, 0xffffffffc0000010, 0xffffffff81000410,
                              0xffffffff81000210,  0xffffffff81000100, 0xffffffff81000110};
    WeftRegisters registers;
    weft_registers_init(&registers, WEFT_ARCHITECTURE_X86_64, 0x1000, 0x2000);
    WeftSnapshot snapshot = {BENCH_PID, chain, G_N_ELEMENTS(chain), .registers = &registers};
    assert_stack(&bench->stacks, weft_unwinder_stack(bench->unwinder, &snapshot),
                 "transmit < [kernel]+0x40f < pick < startup_64 < do_exit");
    snapshot.chain_length = 2;
    assert_stack(&bench->stacks, weft_unwinder_stack(bench->unwinder, &snapshot),
                 "transmit < [unknown] < ...");
    snapshot = (WeftSnapshot){BENCH_PID, .kernel_functions = ARGS("schedule", "wait.part.0")};
    assert_stack(&bench->stacks, weft_unwinder_stack(bench->unwinder, &snapshot),
                 "schedule < wait");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_unsetenv("DEBUGINFOD_URLS");
    g_test_add_func("/symbols/names", test_names);
    g_test_add_func("/symbols/aliases", test_aliases);
    g_test_add_data_func("/symbols/lines/gcc", subject, test_lines);
    g_test_add_data_func("/symbols/lines/clang", FIXTURE("subject-clang"), test_lines);
    g_test_add_func("/symbols/scopes", test_scopes);
    g_test_add_func("/symbols/debug-files", test_debug_files);
    g_test_add_func("/symbols/mini-debug-info", test_mini_debug_info);
    g_test_add_func("/symbols/kernel", test_kernel);
    g_test_add_func("/symbols/packages", test_packages);
    return g_test_run();
}
