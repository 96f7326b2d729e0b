/* Generated code: its names, the files that give them, and the stacks through it. */
#include "analysis/import/weft_ids.h"
#include "symbols/jit/names.h"
#include "symbols/jit/readers.h"
#include "tests/support/jitdump.h"
#include "tests/unit/symbols/bench.h"

#include <stdio.h>

#define CODE_MAPPING "1000-9000 rwxp 00000000 00:00 0\n"

static void test_names(void)
{
    static const struct {
        const char *label;
        const char *expected; /* name|module|line */
    } cases[] = {
        {"JS:*book /srv/seats.js:10:14", "book|/srv/seats.js|10"},
        {"JS:~book /srv/seats.js:10:14", "book|/srv/seats.js|10"},
        {"JS:*'book /srv/seats.js:10:14", "book|/srv/seats.js|10"},
        {"JS:o*book /srv/seats.js:10:14", "book|/srv/seats.js|10"},
        {"LazyCompile:^get size /my app/a.js:7", "get size|/my app/a.js|7"},
        {"JS:+ file:///my%20app/a.mjs:12:3", "(anonymous:12)|/my app/a.mjs|12"},
        {"Script:~ node:internal/url:1:1", "(top level)|node:internal/url|1"},
        {"JS:~step :3:9", "step|[jit]|3"},
        {"JS:blur-17-turbofan", "blur|[jit]|0"},
        {"long Bank.post(int, java.lang.String[])", "Bank.post|[jit]|0"},
        {"void a.B$$Lambda$14/0x0000000800c01000.run()", "a.B$$Lambda.run|[jit]|0"},
        {"La/B$$Lambda.0x00007f02c0001a00;::run", "a.B$$Lambda.run|[jit]|0"},
        {"Ljava/util/Map$Entry;::lambda$get$0", "java.util.Map$Entry.lambda$get$0|[jit]|0"},
        {"StubRoutines (1)", "StubRoutines (1)|[jit]|0"},
        {"int Main::run(int, int)", "int Main::run(int, int)|[jit]|0"},
    };
    g_autoptr(GStringChunk) strings = g_string_chunk_new(64);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const WeftJitFunction function = weft_jit_name_parse(cases[i].label, strings);
        g_autofree char *found =
            g_strdup_printf("%s|%s|%u", function.name, function.module, function.line);
        g_assert_cmpstr(found, ==, cases[i].expected);
    }
}

static void append(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "a");
    g_assert_cmpuint(fwrite(bytes, 1, size, file), ==, size);
    g_assert_no_errno(fclose(file));
}

static const char *write_map(TestFolder *folder, const char *name, const char *text)
{
    const char *path = test_folder_path(folder, name);
    append(path, text, strlen(text));
    return path;
}

static Bench *create_process(const char *map)
{
    const WeftFileSources sources = {.symbol_paths = ARGS(map)};
    Bench *bench = bench_create(WEFT_ARCHITECTURE_X86_64, &sources);
    weft_unwinder_map_all(bench->unwinder, BENCH_PID, CODE_MAPPING);
    return bench;
}

static void assert_place(Bench *bench, uint64_t address, const char *expected)
{
    const uint32_t stack = bench_locate(bench, BENCH_PID, address);
    const WeftFrame *frame = weft_stack_frame(&bench->stacks, stack);
    g_autofree char *names = describe_stack(&bench->stacks, stack);
    g_autofree char *found = g_strdup_printf("%s %s:%u", names, frame->file, frame->line);
    g_assert_cmpstr(found, ==, expected);
}

static const char agent_map[] = "=0 none\n"
                                "1000 100 Interpreter\n"
                                "=1 LBank;::main\tBank.java\n"
                                "=2 LBank;::post\tBank.java\n"
                                "2000 40 @1;10,1:5;20,1:6,2:c\n"
                                "3000 10 @7\n"
                                "a0000 1 @1@b0000;4,1:5;9,1:7\n"
                                "a0100 1 @2\n";

static void test_agent_map(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    g_autoptr(Bench) bench = create_process(write_map(folder, "perf-100.map", agent_map));
    assert_place(bench, 0x200f, "Bank.main Bank.java:5");
    assert_place(bench, 0x2010, "(Bank.post) < Bank.main Bank.java:12");
    assert_place(bench, 0x2020, "Bank.main Bank.java:0");
    assert_place(bench, 0x3000, "@7 :0");
    const uint32_t stub = bench_locate(bench, BENCH_PID, 0x1000);
    g_assert_cmpstr(bench->stacks.modules[weft_stack_function(&bench->stacks, stub)->module].name,
                    ==, WEFT_JIT_STUB_MODULE);
}

static void test_long_line(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    g_autofree char *filler = g_strnfill(WEFT_JIT_MAX_ITEM_BYTES, 'x');
    g_autofree char *text = g_strconcat(filler, "1000 10 tail\n2000 10 next\n", NULL);
    g_autoptr(Bench) bench = create_process(write_map(folder, "perf-100.map", text));
    assert_place(bench, 0x1000, "[generated code] :0");
    assert_place(bench, 0x2000, "next :0");
}

#define STACK_START UINT64_C(0x70000)

static uint32_t unwind(Bench *bench, uint64_t pc, const uint64_t *words, size_t size)
{
    WeftRegisters registers;
    weft_registers_init(&registers, WEFT_ARCHITECTURE_X86_64, pc, STACK_START);
    weft_registers_set(&registers, WEFT_X86_BP, STACK_START + 80);
    const WeftSnapshot snapshot = {BENCH_PID, .registers = &registers,
                                   .stack = (const uint8_t *)words, .stack_size = size};
    return weft_unwinder_stack(bench->unwinder, &snapshot);
}

static void test_interpreter(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    g_autoptr(Bench) bench = create_process(write_map(folder, "perf-100.map", agent_map));
    /* Three frames of the interpreter, at words 10, 20 and 30. The last has no known method. */
    const uint64_t words[32] = {
        [2] = 0xb0005,  [7] = 0xa0000, [10] = STACK_START + 160, [11] = 0x1010,
        [17] = 0xa0100, [27] = 0x2000, [20] = STACK_START + 240, [21] = 0x1020,
    };
    const uint32_t stack = unwind(bench, 0x1000, words, sizeof words);
    assert_stack(&bench->stacks, stack, "Bank.main < Bank.post < Interpreter < ...");
    g_assert_cmpuint(weft_stack_frame(&bench->stacks, stack)->line, ==, 7);
}

static void test_unnamed_code_is_followed_only_in_known_runtimes(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    g_autoptr(Bench) bench = create_process(write_map(folder, "perf-100.map", "2000 10 caller\n"));
    const uint64_t words[12] = {[11] = 0x2008};
    assert_stack(&bench->stacks, unwind(bench, 0x1000, words, sizeof words),
                 "[generated code] < ...");
    weft_unwinder_map_all(bench->unwinder, BENCH_PID, "10000-11000 r-xp 0 08:01 7 /none/libjvm.so");
    assert_stack(&bench->stacks, unwind(bench, 0x1000, words, sizeof words),
                 "[generated code] < caller < ...");
}

static void test_jitdump(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *path = test_folder_path(folder, "jit-7.dump");
    g_autoptr(GByteArray) dump = jitdump_create();
    jitdump_add_lines(dump, 0x1000,
                      (JitdumpLine[]){{0x1004, 8, "a.wat"}, {0x1010, 9, "\xff"}, {0}});
    jitdump_add_code(dump, 0x1000, 0x20, "blur");
    jitdump_add_code(dump, 0x2000, 0x20, "sharpen");
    jitdump_add_move(dump, 0x2000, 0x3000);
    jitdump_add_code(dump, 0x4000, 0x20, "crop");
    append(path, dump->data, dump->len - 1);

    g_autoptr(Bench) bench = create_process(NULL);
    g_autofree char *mapping = g_strconcat("20000-21000 r-xp 0 08:01 7 ", path, NULL);
    weft_unwinder_map_all(bench->unwinder, BENCH_PID, mapping);
    assert_place(bench, 0x1003, "blur :0");
    assert_place(bench, 0x100f, "blur a.wat:8");
    assert_place(bench, 0x101f, "blur a.wat:9");
    assert_place(bench, 0x2000, "[generated code] :0");
    assert_place(bench, 0x301f, "sharpen :0");
    assert_place(bench, 0x4000, "[generated code] :0");
    append(path, dump->data + dump->len - 1, 1);
    assert_place(bench, 0x4000, "crop :0");
}

static void look_ahead(void *ids, const WeftLateFrameRecord *frame)
{
    weft_file_ids_look_ahead(ids, &(WeftRecord){WEFT_RECORD_LATE_FRAME, .late_frame = *frame});
}

/* What a file's sample in an unnamed frame of process `pid` comes to show. */
static void assert_loads_as(WeftFileIds *ids, const WeftStacks *stacks, int32_t pid, uint32_t frame,
                            const char *expected)
{
    const WeftRecord records[] = {
        {WEFT_RECORD_MODULE, .module = {1, WEFT_MODULE_JIT, WEFT_JIT_MODULE, "", pid}},
        {WEFT_RECORD_FRAME, .frame = {frame, 1, 0x2010, .function = "", .file = ""}},
        {WEFT_RECORD_STACK, .stack = {2, WEFT_STACK_NONE, frame}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(records); i++)
        g_assert_true(weft_file_ids_define(ids, &records[i]));
    WeftRecord sample = {WEFT_RECORD_SAMPLE, .sample.stack = 2};
    weft_file_ids_translate(ids, &sample);
    assert_stack(stacks, sample.sample.stack, expected);
}

static void test_map_written_at_exit(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *path = write_map(folder, "perf-100.map", "");
    g_autoptr(Bench) bench = create_process(path);
    const uint32_t stack = bench_locate(bench, BENCH_PID, 0x2010);
    const uint32_t frame = bench->stacks.stacks[stack].frame;
    append(path, agent_map, strlen(agent_map));
    g_autoptr(WeftFileIds) ids = weft_file_ids_create(&bench->stacks, (WeftFileSources){0}, false);
    weft_unwinder_name_late(bench->unwinder, look_ahead, ids);
    assert_loads_as(ids, &bench->stacks, BENCH_PID, frame, "(Bank.post) < Bank.main");
}

static void test_supplied_maps(void)
{
    g_autoptr(TestFolder) folder = test_folder_create();
    const char *own = write_map(folder, "perf-100.map", "2000 20 void A.own()\n");
    const char *any = write_map(folder, "saved.map", "2000 20 void A.any()\n");
    const struct {
        const char *path;
        int32_t pid;
        const char *expected;
    } cases[] = {
        {own, 100, "A.own"},
        {own, 101, "[generated code]"},
        {own, 0, "A.own"},
        {any, 101, "A.any"},
        {folder->path, 100, "A.own"},
        {folder->path, 101, "[generated code]"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Bench) bench = bench_create(WEFT_ARCHITECTURE_OTHER, NULL);
        g_autoptr(WeftFileIds) ids = weft_file_ids_create(
            &bench->stacks, (WeftFileSources){.symbol_paths = ARGS(cases[i].path)}, true);
        assert_loads_as(ids, &bench->stacks, cases[i].pid, 1, cases[i].expected);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_unsetenv("DEBUGINFOD_URLS");
    g_test_add_func("/jit/names", test_names);
    g_test_add_func("/jit/agent-map", test_agent_map);
    g_test_add_func("/jit/long-line", test_long_line);
    g_test_add_func("/jit/interpreter", test_interpreter);
    g_test_add_func("/jit/unnamed-code", test_unnamed_code_is_followed_only_in_known_runtimes);
    g_test_add_func("/jit/jitdump", test_jitdump);
    g_test_add_func("/jit/map-written-at-exit", test_map_written_at_exit);
    g_test_add_func("/jit/supplied-maps", test_supplied_maps);
    return g_test_run();
}
