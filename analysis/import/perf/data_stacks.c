#include "analysis/import/perf/data_stacks.h"

#include "analysis/import/events/event_stack.h"
#include "analysis/import/perf/common.h"
#include "analysis/import/perf/stack_sink.h"
#include "analysis/model/index/row_set.h"

#include <linux/futex.h>

#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

#define KERNEL_PATH "[kernel.kallsyms]"

typedef struct {
    uint64_t address;
    int64_t pid;
} DescribedAddress;

struct WeftPerfStacks {
    const WeftPerfFile *file;
    WeftMachine *machine;
    WeftUnwinder *unwinder;
    WeftArchitecture architecture;
    bool is_from_here;    /* the host and its kernel's release are this machine's */
    uint64_t kernel_base; /* 0 if not known, and once the kernel's symbols have been looked for */
    bool is_base_stext;   /* that address is of _stext, which lies after _text on arm */
    WeftRowSet described; /* DescribedAddress */
    GArray *chain;        /* uint64_t: a sample's, aligned */
    WeftRegisters registers;
};

WeftPerfStacks *weft_perf_stacks_create(const WeftPerfFile *file, const WeftInput *input)
{
    const char *machine = file->texts[WEFT_PERF_ARCHITECTURE];
    struct utsname here;
    WeftPerfStacks *stacks = g_new(WeftPerfStacks, 1);
    *stacks = (WeftPerfStacks){
        .file = file,
        .machine = input->machine,
        .architecture = machine ? weft_architecture_from_name(machine) : weft_architecture_native(),
        .is_from_here = uname(&here) == 0 &&
                        g_strcmp0(file->texts[WEFT_PERF_HOST], here.nodename) == 0 &&
                        g_strcmp0(file->texts[WEFT_PERF_KERNEL], here.release) == 0,
        .chain = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
    };
    stacks->unwinder = weft_stacks_create_unwinder(
        weft_machine_stacks(input->machine), stacks->architecture, weft_input_file_sources(input));
    weft_row_set_init(&stacks->described, sizeof(DescribedAddress), sizeof(DescribedAddress));
    return stacks;
}

void weft_perf_stacks_destroy(WeftPerfStacks *stacks)
{
    weft_unwinder_destroy(stacks->unwinder);
    weft_row_set_deinit(&stacks->described);
    g_array_unref(stacks->chain);
    g_free(stacks);
}

void weft_perf_stacks_map(WeftPerfStacks *stacks, const WeftPerfRecord *record)
{
    WeftMapping mapping = record->mapping;
    /* The kernel's mapping has, for an offset, the address of the symbol in its name. */
    const bool is_stext = g_str_equal(mapping.path, KERNEL_PATH "_stext");
    if (is_stext || g_str_equal(mapping.path, KERNEL_PATH "_text")) {
        stacks->kernel_base = mapping.file_offset;
        stacks->is_base_stext = is_stext;
    }
    if ((record->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER)
        return;
    GBytes *listed = g_hash_table_lookup(stacks->file->build_ids, mapping.path);
    if (listed && mapping.build_id_size == 0)
        mapping.build_id = g_bytes_get_data(listed, &mapping.build_id_size);
    if (mapping.build_id_size == 0 && mapping.inode == 0 && !stacks->is_from_here)
        mapping.inode = WEFT_FOREIGN_INODE;
    weft_unwinder_map(stacks->unwinder, record->pid, &mapping);
}

void weft_perf_stacks_fork(WeftPerfStacks *stacks, int32_t parent_pid, int32_t pid)
{
    weft_unwinder_fork(stacks->unwinder, parent_pid, pid);
}

void weft_perf_stacks_exec(WeftPerfStacks *stacks, int32_t pid)
{
    weft_unwinder_forget(stacks->unwinder, pid);
}

static bool has_running_kernel(const WeftPerfStacks *stacks)
{
    GBytes *listed = g_hash_table_lookup(stacks->file->build_ids, KERNEL_PATH);
    size_t id_size = 0;
    const void *id = listed ? g_bytes_get_data(listed, &id_size) : NULL;
    g_autofree char *notes = NULL;
    size_t size;
    if (!id || !g_file_get_contents("/sys/kernel/notes", &notes, &size, NULL))
        return stacks->is_from_here;
    return memmem(notes, size, id, id_size);
}

static void load_kernel_symbols(WeftPerfStacks *stacks)
{
    int fd = has_running_kernel(stacks) ? open("/proc/kallsyms", O_RDONLY | O_CLOEXEC) : -1;
    if (fd >= 0) {
        WeftKernelSymbols *symbols = weft_kernel_symbols_read(fd);
        close(fd);
        if (symbols)
            weft_kernel_symbols_move(symbols, stacks->kernel_base -
                                                  (stacks->is_base_stext ? symbols->head_size : 0));
        weft_unwinder_set_kernel_symbols(stacks->unwinder, symbols);
    }
    stacks->kernel_base = 0;
}

/* The snapshot is valid until the next one is taken. */
static WeftSnapshot take_snapshot(WeftPerfStacks *stacks, const WeftPerfRecord *record)
{
    unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    GArray *chain = g_array_set_size(stacks->chain, 0);
    uint64_t alone[] = {mode == PERF_RECORD_MISC_KERNEL ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER,
                        record->ip};
    if (record->sample.chain.size > sizeof(uint64_t))
        g_array_append_vals(chain, record->sample.chain.data,
                            (guint)(record->sample.chain.size / sizeof(uint64_t)));
    else if (record->ip)
        g_array_append_vals(chain, alone, G_N_ELEMENTS(alone));
    if (mode == PERF_RECORD_MISC_KERNEL && stacks->kernel_base)
        load_kernel_symbols(stacks);
    if (record->sample.registers.size > 0)
        weft_registers_init_from_perf(&stacks->registers, stacks->architecture,
                                      record->settings->sample_regs_user,
                                      record->sample.registers.data);
    return (WeftSnapshot){
        .pid = record->pid,
        .chain = (const uint64_t *)chain->data,
        .chain_length = chain->len,
        .registers = record->sample.registers.size > 0 ? &stacks->registers : NULL,
        .stack = record->sample.stack.data,
        .stack_size = record->sample.stack.size,
    };
}

static void describe_address(WeftPerfStacks *stacks, const WeftPerfRecord *record, uint64_t address)
{
    guint count = stacks->described.rows->len;
    if (!address ||
        weft_row_set_add(&stacks->described, &(DescribedAddress){address, record->pid}) < count)
        return;
    WeftAddressRecord described = weft_unwinder_describe(stacks->unwinder, record->pid, address);
    described.time = record->time;
    described.pid = record->pid;
    if (described.region != WEFT_REGION_UNKNOWN)
        weft_machine_add(stacks->machine, &(WeftRecord){WEFT_RECORD_ADDRESS, .address = described});
}

void weft_perf_stacks_add_sample(WeftPerfStacks *stacks, const WeftPerfRecord *record,
                                 uint32_t weight)
{
    WeftSnapshot snapshot = take_snapshot(stacks, record);
    WeftSampleRecord taken = {
        .time = record->time,
        .cpu = record->cpu,
        .tid = record->tid,
        .pid = MAX(record->pid, 0),
        .weight = weight,
    };
    weft_unwinder_sample(stacks->unwinder, &snapshot, &taken);
    describe_address(stacks, record, taken.access_address);
    weft_machine_add(stacks->machine, &(WeftRecord){WEFT_RECORD_SAMPLE, .sample = taken});
}

static bool is_in_call(const WeftStacks *rows, uint32_t stack, const char *call)
{
    for (; weft_stack_has_frame(stack) && weft_stack_in_kernel(rows, stack);
         stack = rows->stacks[stack].caller)
        if (g_str_has_suffix(weft_stack_function(rows, stack)->name, call))
            return true;
    return false;
}

void weft_perf_stacks_add_wait(WeftPerfStacks *stacks, const WeftPerfRecord *record,
                               const WeftSchedEvent *event)
{
    if (record->sample.chain.size == 0 || !weft_event_wants_stack(event))
        return;
    WeftSnapshot snapshot = take_snapshot(stacks, record);
    WeftRecord wait =
        weft_event_stack_record(event, weft_unwinder_stack(stacks->unwinder, &snapshot));
    const WeftStacks *rows = weft_machine_stacks(stacks->machine);
    const bool has_call = wait.type == WEFT_RECORD_BLOCK && snapshot.registers;
    const bool is_futex2 = has_call && is_in_call(rows, wait.block.stack, "_sys_futex_wait");
    if (is_futex2 || (has_call && is_in_call(rows, wait.block.stack, "_sys_futex"))) {
        wait.block.futex_address = weft_registers_syscall_argument(snapshot.registers, 0);
        wait.block.futex_operation =
            is_futex2 ? FUTEX_WAIT_BITSET
                      : (uint32_t)weft_registers_syscall_argument(snapshot.registers, 1);
        describe_address(stacks, record, wait.block.futex_address);
    }
    weft_machine_add(stacks->machine, &wait);
}
