/* The reading of Python's frames, from a made-up process, and their join with samples. */
#include "symbols/python/chains.h"
#include "symbols/python/join.h"

#include <sys/mman.h>
#include <unistd.h>

#define MILLISECOND INT64_C(1000000)
#define PYTHON_3_12 0x030c01f0
#define MEMORY_SIZE 0x10000

/* Addresses in the process. */
enum {
    VERSION = 0x1000,
    CODE_TYPE = 0x1100,
    STRING_TYPE = 0x1200,
    BYTES_TYPE = 0x1400,
    RUNTIME = 0x2000,
    INTERPRETER = 0x2400,
    THREAD = 0x2800,
    C_STACK = 0x3000,
    C_FRAME = C_STACK + 16,
    ENTRY_FRAME = C_STACK + 64,
    C_STACK_SIZE = 256,
    FRAMES = 0x4000,
    FRAME_SIZE = 0x80,
    CODES = 0x6000,
    CODE_SIZE = 0x400,
    BYTECODE = 192,
    RETURN_UNIT = 7,
};

typedef enum {
    MAIN,
    LEFT,
    RIGHT,
    HELPER,
    CODE_COUNT
} Code;

static const char *const names[] = {"main", "left", "right", "h\xe9lper"};

typedef struct {
    uint8_t *memory;
    int fd;
    WeftPythonInterpreter *interpreter;
} Process;

static int64_t clock_time;

static int64_t now(void)
{
    return clock_time;
}

static void put(Process *process, uint64_t address, uint64_t value)
{
    memcpy(process->memory + address, &value, sizeof value);
}

static uint64_t put_string(Process *process, uint64_t address, const char *text)
{
    const bool is_ascii = g_str_is_ascii(text);
    put(process, address + 8, STRING_TYPE);
    put(process, address + 16, strlen(text));
    put(process, address + 32, is_ascii ? 0x64 : 0x24);
    memcpy(process->memory + address + (is_ascii ? 40 : 56), text, strlen(text) + 1);
    return address;
}

/* It starts at line 100 * (code + 1). Its pairs of instructions are 0, 1, 71 and 69 lines on. */
static void put_code(Process *process, Code code)
{
    static const uint8_t lines[] = {0x81, 0, 0xd9, 0, 0, 0xe9, 0x4c, 2, 0xf1, 5, 0, 0, 0};
    const uint64_t address = CODES + code * CODE_SIZE, table = address + 0x300;
    put(process, address + 8, CODE_TYPE);
    put(process, address + 16, RETURN_UNIT + 1);
    put(process, address + 48, 1);
    put(process, address + 68, UINT64_C(100) * (code + 1));
    put(process, address + 112, put_string(process, address + 0x100, "app.py"));
    put(process, address + 128, put_string(process, address + 0x200, names[code]));
    put(process, address + 136, table);
    put(process, table + 8, BYTES_TYPE);
    put(process, table + 16, sizeof lines);
    memcpy(process->memory + table + 32, lines, sizeof lines);
    process->memory[address + BYTECODE + 2 * (size_t)RETURN_UNIT] = 83;
}

static WeftPythonInterpreter *attach(const Process *process)
{
    uint64_t version;
    return weft_python_interpreter_create(
        dup(process->fd), &(WeftPythonSymbols){RUNTIME, CODE_TYPE, VERSION}, &version);
}

static void set_up(Process *process, G_GNUC_UNUSED const void *data)
{
    process->fd = memfd_create("python", MFD_CLOEXEC);
    g_assert_no_errno(ftruncate(process->fd, MEMORY_SIZE));
    process->memory = mmap(NULL, MEMORY_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, process->fd, 0);
    put(process, VERSION, PYTHON_3_12);
    put(process, STRING_TYPE + 168, 1 << 28);
    put(process, BYTES_TYPE + 168, 1 << 27);
    put(process, RUNTIME + 40, INTERPRETER);
    put(process, INTERPRETER + 72, THREAD);
    put(process, THREAD + 56, C_FRAME);
    process->memory[ENTRY_FRAME + 70] = 3;
    for (Code code = 0; code < CODE_COUNT; code++)
        put_code(process, code);
    process->interpreter = attach(process);
    clock_time = 1000 * MILLISECOND;
}

static void tear_down(Process *process, G_GNUC_UNUSED const void *data)
{
    weft_python_interpreter_destroy(process->interpreter);
    munmap(process->memory, MEMORY_SIZE);
    close(process->fd);
}

static uint64_t instruction(Code code, unsigned unit)
{
    return CODES + code * CODE_SIZE + BYTECODE + 2 * unit;
}

static uint64_t frame(unsigned depth)
{
    return FRAMES + (depth - 1) * FRAME_SIZE;
}

static void enter(Process *process, unsigned depth, Code code, unsigned unit)
{
    put(process, frame(depth), CODES + code * CODE_SIZE);
    put(process, frame(depth) + 8, depth > 1 ? frame(depth - 1) : ENTRY_FRAME);
    put(process, frame(depth) + 56, instruction(code, unit));
    put(process, C_FRAME, frame(depth));
}

static void ignore_name(G_GNUC_UNUSED void *data, G_GNUC_UNUSED int32_t tid,
                        G_GNUC_UNUSED const char *name)
{
}

/* Returns the time of the last reading. */
static int64_t read_frames(Process *process, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        clock_time += MILLISECOND;
        g_assert_true(weft_python_interpreter_read(process->interpreter,
                                                   &(WeftPythonListener){now, ignore_name, NULL}));
    }
    return clock_time;
}

static int64_t run_helper(Process *process, Code caller, unsigned count)
{
    enter(process, 1, MAIN, 2);
    enter(process, 2, caller, 4);
    enter(process, 3, HELPER, 0);
    return read_frames(process, count);
}

/* The frames, outermost first, of a sample whose registers have this frame and instruction. */
static char *join(Process *process, WeftPythonMoment moment, unsigned depth, uint64_t next)
{
    WeftRegisters registers;
    weft_registers_init(&registers, WEFT_ARCHITECTURE_X86_64, 0x400000, C_STACK);
    weft_registers_set(&registers, 12, frame(depth));
    weft_registers_set(&registers, 13, next);
    const WeftPythonCFrame c_frame = {"_PyEval_EvalFrameDefault",
                                      &registers,
                                      {C_STACK, process->memory + C_STACK, C_STACK_SIZE},
                                      moment.is_sample};
    g_autoptr(GArray) frames = weft_python_join(process->interpreter, &moment, &c_frame);
    GString *text = g_string_new(NULL);
    for (guint i = frames->len; i-- > 0;) {
        const WeftPythonFrame *found = &g_array_index(frames, WeftPythonFrame, i);
        g_string_append_printf(text, "%s:%u ", found->code ? found->code->name : "?", found->line);
    }
    return g_strchomp(g_string_free(text, FALSE));
}

static void check(Process *process, int64_t time, unsigned depth, uint64_t next,
                  const char *expected)
{
    g_autofree char *text = join(process, (WeftPythonMoment){.time = time}, depth, next);
    g_assert_cmpstr(text, ==, expected);
}

static void test_phases(Process *process, G_GNUC_UNUSED const void *data)
{
    const int64_t change = run_helper(process, LEFT, 10);
    run_helper(process, RIGHT, 10);
    const uint64_t next = instruction(HELPER, 7);
    check(process, change - 1, 3, next, "main:101 left:271 hélper:469");
    check(process, change + 1, 3, next, "main:101 ?:0 hélper:469");
    check(process, change + MILLISECOND + 1, 3, next, "main:101 right:371 hélper:469");
}

static void test_fast_callers(Process *process, G_GNUC_UNUSED const void *data)
{
    int64_t time = 0;
    for (int i = 0; i < 9; i++) {
        const int64_t end = run_helper(process, LEFT, 6);
        time = i == 4 ? end - 3 * MILLISECOND - 1 : time;
        run_helper(process, RIGHT, 1);
    }
    check(process, time, 3, instruction(HELPER, 1), "main:101 ?:0 hélper:400");
    check(process, time, 2, instruction(RIGHT, 1), "main:101 right:300");

    /* A reading that was taken while the thread slept settles it. */
    const WeftPythonMoment asleep = {time, time, time + MILLISECOND, false};
    g_autofree char *text = join(process, asleep, 3, instruction(HELPER, 1));
    g_assert_cmpstr(text, ==, "main:101 left:271 hélper:400");
}

static void test_borrowed_callers(Process *process, G_GNUC_UNUSED const void *data)
{
    enum {
        ROUNDS = 40
    };
    const int64_t start = clock_time;
    for (unsigned i = 0; i < 4 * ROUNDS; i++) {
        run_helper(process, i % 4 ? LEFT : RIGHT, 0);
        enter(process, 3, HELPER, i % 2);
        read_frames(process, 1);
    }
    unsigned from_left = 0;
    for (int64_t time = start + MILLISECOND + 1; time <= clock_time + 1; time += MILLISECOND) {
        const WeftPythonMoment moment = {time, .is_sample = true};
        g_autofree char *text = join(process, moment, 3, instruction(HELPER, 7));
        const bool is_from_left = g_str_equal(text, "main:101 left:271 hélper:469");
        if (!is_from_left)
            g_assert_cmpstr(text, ==, "main:101 right:371 hélper:469");
        from_left += is_from_left;
    }
    g_assert_cmpuint(from_left, ==, 3 * ROUNDS);
}

static void test_unseen_function(Process *process, G_GNUC_UNUSED const void *data)
{
    enter(process, 1, MAIN, 2);
    enter(process, 2, LEFT, 0);
    const int64_t time = read_frames(process, 20) - 10 * MILLISECOND;
    for (int i = 0; i < 10; i++)
        check(process, time, 2, instruction(LEFT, 1), "main:101 left:200");
    check(process, time, 2, instruction(RIGHT, 3), "main:0 ?:0 right:301");
    check(process, time, 3, instruction(HELPER, 3), "main:101 left:0 ?:0 hélper:401");
    /* Code that cannot be read is not taken for the sibling that had its place. */
    check(process, time, 2, MEMORY_SIZE + 2, "main:0 ?:0");
}

static void test_returned_frame(Process *process, G_GNUC_UNUSED const void *data)
{
    enter(process, 1, MAIN, 2);
    enter(process, 2, LEFT, RETURN_UNIT);
    enter(process, 3, HELPER, 0);
    const int64_t time = read_frames(process, 5) - 2 * MILLISECOND;
    check(process, time, 3, instruction(HELPER, 1), "?:0");
    check(process, time, 1, instruction(MAIN, 3), "main:101");
}

static void test_unknown_versions(Process *process, G_GNUC_UNUSED const void *data)
{
    /* The last has no table of offsets, which 3.13 should. */
    static const uint64_t versions[] = {0, 0x030a0df0, 0x030c00a1, 0x030f00f0, 0x030d00f0};
    for (size_t i = 0; i < G_N_ELEMENTS(versions); i++) {
        put(process, VERSION, versions[i]);
        g_assert_null(attach(process));
    }
}

static void test_circles(Process *process, G_GNUC_UNUSED const void *data)
{
    run_helper(process, LEFT, 0);
    put(process, frame(1) + 8, frame(3));
    put(process, THREAD + 8, THREAD);
    put(process, INTERPRETER, INTERPRETER);
    check(process, read_frames(process, 3) - 1, 3, instruction(HELPER, 1), "?:0");
}

static void test_damage(Process *process, G_GNUC_UNUSED const void *data)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(16);
    run_helper(process, LEFT, 0);
    g_autofree uint8_t *whole = g_memdup2(process->memory, MEMORY_SIZE);
    unsigned named = 0;
    for (int round = 0; round < 1000; round++) {
        memcpy(process->memory, whole, MEMORY_SIZE);
        for (int i = 0; i < 200; i++) {
            const uint64_t large = (uint64_t)g_rand_int(random) << g_rand_int_range(random, 0, 33);
            put(process, (uint64_t)g_rand_int_range(random, RUNTIME / 8, 0x7000 / 8) * 8,
                i % 2 ? large : (uint64_t)g_rand_int_range(random, 0, MEMORY_SIZE / 8) * 8);
        }
        const WeftPythonMoment moment = {.time = read_frames(process, 2) - 1};
        g_autofree char *text = join(process, moment, 3, instruction(HELPER, 1));
        g_assert_true(g_utf8_validate(text, -1, NULL));
        named += strstr(text, "hélper") != NULL;
    }
    g_assert_cmpuint(named, >, 100);
}

static void test_stray_word_is_no_frame(void)
{
    const WeftPythonCode code = {0};
    const WeftPythonAnchor anchor = {.address = C_FRAME, .value = 1};
    const WeftPythonFrame frame = {&code, .address = FRAMES},
                          stray = {&code, .address = UINT64_MAX};
    WeftPythonHistory *history = weft_python_history_create();
    weft_python_history_add(history, (WeftPythonSighting){.time = 1, .has_moved = true}, anchor,
                            &frame, 1);
    g_assert_nonnull(weft_python_history_runs(history, anchor, &frame, WEFT_PYTHON_CALLERS));
    g_assert_null(weft_python_history_runs(history, anchor, &stray, WEFT_PYTHON_CALLERS));
    weft_python_history_destroy(history);
}

/* The caller at the second sighting, of which `callers` has a letter for each; or '?'. */
static char infer_caller(const char *callers)
{
    const WeftPythonCode codes[3] = {0};
    const WeftPythonAnchor anchor = {.address = C_FRAME, .value = 1};
    WeftPythonFrame frames[] = {{&codes[2], .address = FRAMES + 100}, {.address = FRAMES}};
    WeftPythonHistory *history = weft_python_history_create();
    for (int64_t i = 0; callers[i]; i++) {
        frames[1].code = &codes[callers[i] - 'a'];
        weft_python_history_add(history, (WeftPythonSighting){10 * (i + 1), true}, anchor, frames,
                                G_N_ELEMENTS(frames));
    }
    g_autoptr(GArray) chain =
        weft_python_chain_from_inside(&(WeftPythonQuery){history, anchor, .time = 20}, frames);
    const WeftPythonCode *caller = g_array_index(chain, WeftPythonFrame, 1).code;
    weft_python_history_destroy(history);
    return caller ? (char)('a' + (caller - codes)) : '?';
}

static void test_few_sightings_show_no_phases(void)
{
    g_assert_cmpint(infer_caller("aaaaaaaa"), ==, 'a');
    g_assert_cmpint(infer_caller("aaaabbbb"), ==, '?');
    g_assert_cmpint(infer_caller("aaaaaaaabbbbbbbbbbbbbbbbbbbbbbbb"), ==, 'a');
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
#define ADD(name, test) g_test_add("/python/" name, Process, NULL, set_up, test, tear_down)
    ADD("phases", test_phases);
    ADD("fast-callers", test_fast_callers);
    ADD("borrowed-callers", test_borrowed_callers);
    ADD("unseen-function", test_unseen_function);
    ADD("returned-frame", test_returned_frame);
    ADD("unknown-versions", test_unknown_versions);
    ADD("circles", test_circles);
    ADD("damage", test_damage);
    g_test_add_func("/python/stray-word-is-no-frame", test_stray_word_is_no_frame);
    g_test_add_func("/python/few-sightings-show-no-phases", test_few_sightings_show_no_phases);
    return g_test_run();
}
