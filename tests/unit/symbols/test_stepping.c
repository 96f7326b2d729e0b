/* Steps a real program one instruction at a time, and unwinds it at every one. The oracle is a
 * shadow stack of the calls that it was seen to make. */
#include "tests/unit/symbols/bench.h"

#ifdef __x86_64__

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#define STACK_BYTES 32768
#define PAGE_BYTES 4096
/* Enough to leave the entry code. All of the dynamic linker would take too long. */
#define ENTRY_STEPS 200

typedef struct {
    uint64_t address;
    uint64_t slot; /* it is gone once the stack pointer is above this */
} Return;

typedef struct {
    Bench *bench;
    pid_t pid;
    GHashTable *seen; /* the text of every stack */
} Stepper;

static size_t read_memory(pid_t tid, uint64_t address, void *buffer, size_t size)
{
    struct iovec local = {buffer, size};
    struct iovec remote = {(void *)address, size};
    ssize_t count = process_vm_readv(tid, &local, 1, &remote, 1, 0);
    return (size_t)MAX(count, 0);
}

static WeftRegisters read_registers(pid_t tid)
{
    struct user_regs_struct r;
    g_assert_no_errno((int)ptrace(PTRACE_GETREGS, tid, NULL, &r));
    const uint64_t values[] = {r.rax,    r.rbx, r.rcx, r.rdx, r.rsi, r.rdi, r.rbp, r.rsp, r.rip,
                               r.eflags, r.r8,  r.r9,  r.r10, r.r11, r.r12, r.r13, r.r14, r.r15};
    WeftRegisters registers;
    weft_registers_init_from_perf(&registers, WEFT_ARCHITECTURE_X86_64,
                                  weft_registers_perf_mask(WEFT_ARCHITECTURE_X86_64), values);
    return registers;
}

static void check_stack(Stepper *stepper, uint32_t stack, const GArray *shadow)
{
    const WeftStacks *stacks = &stepper->bench->stacks;
    char *text = describe_stack(stacks, stack);
    g_hash_table_add(stepper->seen, text);
    if (stacks->stacks[stack].is_cut)
        g_error("cut at offset %#lx: %s", weft_stack_frame(stacks, stack)->offset, text);
    for (guint depth = 0; depth <= shadow->len; stack = stacks->stacks[stack].caller) {
        if (!weft_stack_has_frame(stack))
            g_error("too few frames: %s", text);
        const WeftFrame *frame = weft_stack_frame(stacks, stack);
        if (frame->flags || depth++ == 0)
            continue;
        uint64_t expected = g_array_index(shadow, Return, shadow->len + 1 - depth).address;
        if ((expected - frame->offset) % PAGE_BYTES > 1)
            g_error("frame %u is wrong: %s", depth, text);
    }
}

/* `top` is the word on top of the stack. */
static void follow_calls(GArray *shadow, const WeftRegisters *before, const WeftRegisters *now,
                         uint64_t top, bool was_signalled)
{
    uint64_t sp = now->values[WEFT_X86_SP];
    uint64_t last_pc = before->values[WEFT_X86_PC];
    while (shadow->len > 0 && g_array_index(shadow, Return, shadow->len - 1).slot < sp)
        g_array_set_size(shadow, shadow->len - 1);
    if (was_signalled)
        g_array_append_val(shadow, ((Return){last_pc, sp + 8}));
    if (was_signalled || (sp == before->values[WEFT_X86_SP] - 8 && top - last_pc < 16 &&
                          top != last_pc && top != now->values[WEFT_X86_PC]))
        g_array_append_val(shadow, ((Return){top, sp}));
}

static int resume(pid_t tid, enum __ptrace_request how, int signal)
{
    int status;
    g_assert_no_errno((int)ptrace(how, tid, NULL, (void *)(long)signal));
    g_assert_cmpint(waitpid(tid, &status, __WALL), ==, tid);
    return status;
}

/* A thread that it starts is stepped to its end first. */
static void step_thread(Stepper *stepper, pid_t tid, unsigned limit)
{
    g_autoptr(GArray) shadow = g_array_new(FALSE, FALSE, sizeof(Return));
    g_autofree uint64_t *copy = g_malloc(STACK_BYTES);
    WeftRegisters before = {0};
    for (int status = 0, signal = 0; limit-- > 0;) {
        WeftRegisters now = read_registers(tid);
        WeftSnapshot snapshot = {BENCH_PID, .registers = &now, .stack = (uint8_t *)copy};
        snapshot.stack_size = read_memory(tid, now.values[WEFT_X86_SP], copy, STACK_BYTES);
        follow_calls(shadow, &before, &now, snapshot.stack_size ? copy[0] : 0, signal != 0);
        check_stack(stepper, weft_unwinder_stack(stepper->bench->unwinder, &snapshot), shadow);
        before = now;
        signal = WSTOPSIG(status) == SIGUSR1 ? SIGUSR1 : 0;
        status = resume(tid, PTRACE_SINGLESTEP, signal);
        if (!WIFSTOPPED(status))
            return;
        if (status >> 16 == PTRACE_EVENT_CLONE) {
            unsigned long child;
            ptrace(PTRACE_GETEVENTMSG, tid, NULL, &child);
            waitpid((pid_t)child, NULL, __WALL);
            step_thread(stepper, (pid_t)child, UINT_MAX);
        }
    }
}

static void read_maps(const Stepper *stepper)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/maps", stepper->pid);
    g_autofree char *maps = NULL;
    g_assert_true(g_file_get_contents(path, &maps, NULL, NULL));
    weft_unwinder_map_all(stepper->bench->unwinder, BENCH_PID, maps);
}

static void ask_to_be_traced(gpointer data G_GNUC_UNUSED)
{
    ptrace(PTRACE_TRACEME, 0, NULL, NULL);
}

static void assert_seen(const Stepper *stepper, const char *pattern)
{
    GHashTableIter stacks;
    g_hash_table_iter_init(&stacks, stepper->seen);
    for (gpointer text; g_hash_table_iter_next(&stacks, &text, NULL);)
        if (g_pattern_match_simple(pattern, text))
            return;
    g_error("no stack is like %s", pattern);
}

/* A sleeping thread gives only its stack pointer and its place. */
static void check_sleeping_thread(const Stepper *stepper)
{
    WeftRegisters all = read_registers(stepper->pid);
    WeftRegisters few;
    weft_registers_init(&few, all.architecture, all.values[WEFT_X86_PC], all.values[WEFT_X86_SP]);
    g_autofree uint8_t *copy = g_malloc(STACK_BYTES);
    WeftSnapshot snapshot = {BENCH_PID, .registers = &few, .stack = copy};
    snapshot.stack_size = read_memory(stepper->pid, all.values[WEFT_X86_SP], copy, STACK_BYTES);
    g_autofree char *text = describe_stack(
        &stepper->bench->stacks, weft_unwinder_stack(stepper->bench->unwinder, &snapshot));
    assert_contains(text, "raise < main < ");
}

static void test_program(gconstpointer path)
{
    g_autoptr(Bench) bench =
        bench_create(WEFT_ARCHITECTURE_X86_64, &(WeftFileSources){.is_live = true});
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Stepper stepper = {.bench = bench, .seen = seen};
    g_assert_true(g_spawn_async(NULL, (char **)ARGS(path), (char **)ARGS("LC_ALL=C"),
                                G_SPAWN_DO_NOT_REAP_CHILD, ask_to_be_traced, NULL, &stepper.pid,
                                NULL));
    waitpid(stepper.pid, NULL, 0);
    ptrace(PTRACE_SETOPTIONS, stepper.pid, NULL, PTRACE_O_TRACECLONE | PTRACE_O_EXITKILL);
    read_maps(&stepper);
    step_thread(&stepper, stepper.pid, ENTRY_STEPS);
    resume(stepper.pid, PTRACE_CONT, 0);
    read_maps(&stepper);
    check_sleeping_thread(&stepper);
    step_thread(&stepper, stepper.pid, UINT_MAX);

    assert_seen(&stepper, "(scramble) < (mix) < compare < *main < *_start");
    assert_seen(&stepper, "__vdso_clock_gettime*< on_signal < *raise < main < *");
    assert_seen(&stepper, "realign < main < *");
    assert_seen(&stepper, "*pthread_mutex_unlock* < [update] < run_thread < *");
    assert_seen(&stepper, "complain < update < main < *");
    assert_seen(&stepper, "_fini < *");
    if (!strstr(path, "static"))
        assert_seen(&stepper, "pthread_mutex_lock@plt < update < main < *");
    /* What is reached through the PLT, an ifunc or a cold part is no tail call. */
    GHashTableIter stacks;
    g_hash_table_iter_init(&stacks, seen);
    for (gpointer text; g_hash_table_iter_next(&stacks, &text, NULL);)
        if (strstr(text, "[memset]") || strstr(text, "update < [update]") ||
            strstr(text, "[pthread_mutex_lock]") || strstr(text, "@plt]"))
            g_error("a false tail call: %s", (char *)text);
}

#else

static void test_program(gconstpointer path G_GNUC_UNUSED)
{
    g_test_skip("the shadow stack knows only x86-64");
}

#endif

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/stepping/gcc", FIXTURE("subject-gcc"), test_program);
    g_test_add_data_func("/stepping/clang-and-lld", FIXTURE("subject-clang"), test_program);
    g_test_add_data_func("/stepping/static", FIXTURE("subject-static"), test_program);
    g_test_add_data_func("/stepping/debug-frame", FIXTURE("subject-debug-frame"), test_program);
    return g_test_run();
}
