/* The instructions of a source line, against objdump's. */
#include "analysis/import/disassembly.h"
#include "tests/unit/symbols/bench.h"

/* The addresses at which objdump starts an instruction of the function. */
static GArray *list_starts(const char *path, const char *function)
{
    g_autofree char *choice = g_strconcat("--disassemble=", function, NULL);
    g_autoptr(TestRun) run = test_run(ARGS("objdump", "--no-show-raw-insn", choice, path));
    g_auto(GStrv) lines = g_strsplit(run->out, "\n", -1);
    GArray *starts = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (char **line = lines; *line; line++) {
        char *end = NULL;
        const uint64_t address = g_ascii_strtoull(*line, &end, 16);
        if (**line == ' ' && g_str_has_prefix(end, ":\t"))
            g_array_append_val(starts, address);
    }
    g_assert_cmpuint(starts->len, >, 5);
    return starts;
}

static bool has_line(const WeftStacks *stacks, uint32_t stack, uint32_t line)
{
    while (weft_stack_has_frame(stack) && weft_stack_frame(stacks, stack)->line != line)
        stack = stacks->stacks[stack].caller;
    return weft_stack_has_frame(stack);
}

/* One frame leads to all the instructions of its line, with those that were inlined there. */
static void test_lines(const void *path)
{
    g_autoptr(Bench) bench = bench_create(weft_architecture_native(), NULL);
    g_autoptr(WeftDisassembler) disassembler = weft_disassembler_new(NULL);
    g_autoptr(GArray) starts = list_starts(path, "compare");
    const uint64_t *addresses = (const uint64_t *)starts->data;
    g_autofree uint32_t *located = g_new0(uint32_t, starts->len);
    bench_map(bench, path);
    for (guint i = 0; i < starts->len; i++)
        located[i] = bench_locate(bench, BENCH_PID, BENCH_BIAS + addresses[i]);
    const WeftStacks *stacks = &bench->stacks;
    for (guint i = 0; i < starts->len; i++) {
        for (uint32_t at = located[i]; weft_stack_has_frame(at); at = stacks->stacks[at].caller) {
            const uint32_t line = weft_stack_frame(stacks, at)->line;
            g_autoptr(GArray) rows =
                weft_disassemble(disassembler, stacks, &stacks->stacks[at].frame, 1, NULL);
            guint listed = 0;
            for (guint k = 0; k < starts->len; k++) {
                if (line > 0 && !has_line(stacks, located[k], line))
                    continue;
                g_assert_cmpuint(listed, <, rows->len);
                const WeftListedInstruction *row =
                    &g_array_index(rows, WeftListedInstruction, listed);
                g_assert_cmphex(row->address, ==, addresses[k]);
                g_assert_cmpuint(row->end - row->first, ==, k == i);
                g_assert_cmpstr(row->function, ==, listed++ == 0 ? "compare" : NULL);
            }
            g_assert_cmpuint(listed, ==, rows->len);
        }
    }
}

/* A frame without a line in `update`, of a module with this path and build id. */
static char *describe_update(const char *path, const char *build_id, uint32_t flags,
                             uint64_t misplacement, const char *const *symbol_paths)
{
    g_autoptr(Bench) bench = bench_create(weft_architecture_native(), NULL);
    bench_map(bench, FIXTURE("subject-gcc"));
    const uint64_t address = fixture_symbol(FIXTURE("subject-gcc"), "update", NULL);
    const uint32_t real = bench_locate(bench, BENCH_PID, address);
    WeftStacks *stacks = &bench->stacks;
    const WeftModuleRecord module = {
        .flags = flags,
        .path = path,
        .build_id = build_id ? build_id
                             : stacks->modules[weft_stack_function(stacks, real)->module].build_id,
    };
    const WeftFrameRecord record = {.module = weft_stacks_add_module(stacks, &module),
                                    .offset = address - BENCH_BIAS + misplacement,
                                    .function = "update",
                                    .function_offset = address - BENCH_BIAS + misplacement};
    const uint32_t frame = weft_stacks_add_frame(stacks, &record);
    g_autoptr(WeftDisassembler) disassembler = weft_disassembler_new(symbol_paths);
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) rows = weft_disassemble(disassembler, stacks, &frame, 1, &error);
    GString *text = g_string_new(error ? error->message : NULL);
    for (guint i = 0; rows && i < rows->len; i++)
        g_string_append_printf(text, "%s\n", g_array_index(rows, WeftListedInstruction, i).text);
    return g_string_free(text, FALSE);
}

static void test_binaries(void)
{
    const char *const fixture = FIXTURE("subject-gcc");
    const struct {
        const char *path;
        const char *build_id;
        uint32_t flags;
        uint64_t misplacement;
        const char *supplied;
        const char *words;
    } cases[] = {
        {fixture, NULL, 0, 0, NULL, "  <pthread_mutex_lock@plt>\n"},
        {"subject", NULL, 0, 0, fixture, "  <pthread_mutex_lock@plt>\n"},
        {"subject", NULL, 0, 0, FIXTURE("subject-clang"), "It was not found."},
        {FIXTURE("subject-clang"), NULL, 0, 0, NULL, "is another build."},
        {fixture, "", 0, 0, NULL, "has no build id"},
        {fixture, NULL, WEFT_MODULE_JIT, 0, NULL, "was generated"},
        {fixture, NULL, 0, 4, NULL, "do not lead to this code"},
        {fixture, NULL, 0, UINT64_C(1) << 50, NULL, "do not lead to this code"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = describe_update(cases[i].path, cases[i].build_id, cases[i].flags,
                                                cases[i].misplacement, ARGS(cases[i].supplied));
        assert_contains(text, cases[i].words);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/disassembly/gcc", FIXTURE("subject-gcc"), test_lines);
    g_test_add_data_func("/disassembly/clang", FIXTURE("subject-clang"), test_lines);
    g_test_add_func("/disassembly/binaries", test_binaries);
    return g_test_run();
}
