/* Gives each thread its ids and name, and groups the threads into processes. */
#include "analysis/classify/names.h"
#include "analysis/classify/origin.h"
#include "analysis/import/machine/passes/passes.h"
#include "analysis/import/machine/tasks.h"
#include "analysis/model/text.h"

#include <string.h>

static Task *task_at(const WeftMachine *machine, int32_t tid, int64_t time)
{
    const uint32_t index = weft_trace_find_thread(machine->trace, tid, time);
    return index == WEFT_NONE ? NULL : machine_task(machine, index);
}

static void identify(WeftMachine *machine, Task *task)
{
    WeftThread *thread = &task->thread;
    const Task *creator =
        thread->creator == WEFT_NONE ? NULL : machine_task(machine, thread->creator);
    /* A hint is about the first holder of an id. */
    const Hint *hint = task_at(machine, thread->kernel_tid, 0) == task
                           ? weft_task_find_hint(machine, thread->kernel_tid)
                           : NULL;
    task->name[task->name_size] = '\0';
    const char *name = *task->name || !hint || !hint->name ? task->name : hint->name;
    thread->name = weft_trace_intern(machine->trace, *name ? name : "[unnamed]");
    thread->tid = thread->kernel_tid;

    const bool is_listed = hint && hint->state != WEFT_FOUND_UNKNOWN;
    thread->is_kernel = (hint && (hint->flags & WEFT_THREAD_KERNEL)) ||
                        (creator && strcmp(creator->thread.name, "kthreadd") == 0) ||
                        (!is_listed && !creator && weft_is_kernel_thread_name(thread->name));
    if (hint && task->pid <= 0)
        task->pid = MAX(hint->pid, 0);
    if (hint)
        task->parent_pid = hint->parent_pid;
    if (thread->is_kernel)
        task->pid = thread->kernel_tid;
}

static void apply_late_record(WeftMachine *machine, const WeftRecord *record)
{
    if (record->type == WEFT_RECORD_ALIAS) {
        Task *task = task_at(machine, record->alias.tid, record->alias.time);
        if (task && record->alias.local_tid > 0) {
            task->thread.tid = record->alias.local_tid;
            task->local_pid = record->alias.local_pid;
        }
    } else if (record->type == WEFT_RECORD_THREAD_NAME) {
        Task *task = task_at(machine, record->thread_name.tid, record->thread_name.time);
        if (task && *record->thread_name.name)
            task->thread.name = record->thread_name.name;
    } else if (record->type == WEFT_RECORD_AFFINITY) {
        Task *task = task_at(machine, record->affinity.tid, record->affinity.time);
        if (task)
            task->thread.cpus = record->affinity.cpus;
        if (!machine->trace->start_cpus)
            machine->trace->start_cpus = record->affinity.cpus;
    }
}

void weft_pass_identify(WeftMachine *machine)
{
    for (guint i = 0; i < machine->samples->len; i++) {
        const WeftSampleRecord *sample = &g_array_index(machine->samples, WeftSampleRecord, i);
        Task *task = sample->pid > 0 ? task_at(machine, sample->tid, sample->time) : NULL;
        if (task && task->pid <= 0)
            task->pid = sample->pid;
    }
    for (guint i = 0; i < machine->tasks->len; i++)
        identify(machine, machine_task(machine, i));
    for (guint i = 0; i < machine->late->len; i++)
        apply_late_record(machine, &g_array_index(machine->late, WeftRecord, i));
    for (guint i = 0; i < machine->tasks->len; i++) {
        WeftThread *thread = &machine_task(machine, i)->thread;
        if (!thread->cpus && thread->creator != WEFT_NONE)
            thread->cpus = machine_task(machine, thread->creator)->thread.cpus;
    }
}

static void join_by_pid(WeftMachine *machine)
{
    g_autoptr(GHashTable) by_pid = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < machine->tasks->len; i++) {
        Task *task = machine_task(machine, i);
        if (task->pid <= 0)
            continue;
        Task *earlier = g_hash_table_lookup(by_pid, GINT_TO_POINTER(task->pid));
        const bool is_new_process = task->thread.was_born && task->thread.kernel_tid == task->pid &&
                                    weft_task_leader(task) == task;
        if (earlier && !is_new_process)
            weft_task_join_process(task, earlier);
        else
            g_hash_table_insert(by_pid, GINT_TO_POINTER(task->pid), task);
    }
}

static void spread_pids(WeftMachine *machine)
{
    for (guint i = 0; i < machine->tasks->len; i++) {
        Task *task = machine_task(machine, i);
        Task *leader = weft_task_leader(task);
        leader->pid = leader->pid > 0 ? leader->pid : task->pid;
        leader->local_pid = leader->local_pid > 0 ? leader->local_pid : task->local_pid;
        leader->parent_pid = leader->parent_pid > 0 ? leader->parent_pid : task->parent_pid;
    }
}

/* Where a trace gives no pid, a thread is grouped with its creator, unless it has called exec, or
 * else with its namesakes. The pid of a group of such threads stays unknown. */
static void join_by_guess(WeftMachine *machine)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < machine->tasks->len; i++) {
        Task *task = machine_task(machine, i);
        if (weft_task_leader(task)->pid > 0)
            continue;
        Task *namesake = g_hash_table_lookup(by_name, task->thread.name);
        if (task->thread.creator != WEFT_NONE)
            weft_task_join_process(task, machine_task(machine, task->thread.creator));
        else if (namesake)
            weft_task_join_process(task, namesake);
        else if (task->thread.name[0] != '[')
            g_hash_table_insert(by_name, (char *)task->thread.name, task);
    }
}

/* For each stack, the outermost module that only one process is likely to have: a program, or a
 * JIT's map, which is named after the pid. 0 with none. */
static uint32_t *find_programs(const WeftStacks *stacks)
{
    g_autofree bool *is_telling = g_new0(bool, stacks->module_count);
    for (uint32_t i = 1; i < stacks->module_count; i++) {
        const WeftModule *module = &stacks->modules[i];
        is_telling[i] = module->path[0] == '/' && module->path[1] != '/' &&
                        ((module->flags & WEFT_MODULE_JIT) || weft_module_is_program(module));
    }
    uint32_t *programs = g_new0(uint32_t, stacks->stack_count);
    for (uint32_t stack = WEFT_STACK_CUT + 1; stack < stacks->stack_count; stack++) {
        const uint32_t above = programs[stacks->stacks[stack].caller];
        const uint32_t module = weft_stack_function(stacks, stack)->module;
        programs[stack] = above || !is_telling[module] ? above : module;
    }
    return programs;
}

/* Threads that name themselves have only their program in common. A thread's last one counts,
 * and none from before its name last changed, since that may have been an exec. */
static void join_by_program(WeftMachine *machine)
{
    const WeftStacks *stacks = &machine->trace->stacks;
    g_autofree uint32_t *programs = NULL;
    g_autofree Task **runners = g_new0(Task *, stacks->module_count);
    g_autofree int64_t *counts_from = g_new0(int64_t, machine->tasks->len);
    for (guint i = 0; i < machine->late->len; i++) {
        const WeftRecord *record = &g_array_index(machine->late, WeftRecord, i);
        const Task *task = record->type == WEFT_RECORD_THREAD_NAME
                               ? task_at(machine, record->thread_name.tid, record->thread_name.time)
                               : NULL;
        if (task)
            counts_from[task->index] = record->thread_name.time;
    }
    for (guint i = machine->samples->len; i-- > 0;) {
        const WeftSampleRecord *sample = &g_array_index(machine->samples, WeftSampleRecord, i);
        Task *task = sample->pid > 0 ? NULL : task_at(machine, sample->tid, sample->time);
        if (!task || sample->time < counts_from[task->index] || weft_task_leader(task)->pid > 0)
            continue;
        programs = programs ? programs : find_programs(stacks);
        const uint32_t program = programs[sample->stack];
        if (program)
            counts_from[task->index] = INT64_MAX;
        if (program && runners[program])
            weft_task_join_process(task, runners[program]);
        runners[program] = task;
    }
}

/* Where the pid is not known, the lowest tid is the best guess at the main thread. */
static bool names_process(const WeftProcess *process, const Task *task, int32_t lowest_tid)
{
    return process->kernel_pid
               ? task->thread.kernel_tid == process->kernel_pid
               : task->thread.creator == WEFT_NONE && task->thread.kernel_tid < lowest_tid;
}

static void list_processes(WeftMachine *machine)
{
    GArray *processes = g_array_new(FALSE, FALSE, sizeof(WeftProcess));
    g_autofree int32_t *naming_tids = g_new(int32_t, machine->tasks->len); /* by process */
    for (guint i = 0; i < machine->tasks->len; i++) {
        Task *task = machine_task(machine, i);
        const Task *leader = weft_task_leader(task);
        if (leader == task) {
            const WeftProcess process = {
                .pid = task->local_pid > 0 ? task->local_pid : MAX(task->pid, 0),
                .kernel_pid = MAX(task->pid, 0),
                .parent = WEFT_NONE,
                .name = task->thread.name,
            };
            task->thread.process = processes->len;
            naming_tids[processes->len] = task->thread.kernel_tid;
            g_array_append_val(processes, process);
        }
        task->thread.process = leader->thread.process;
        WeftProcess *process = &g_array_index(processes, WeftProcess, task->thread.process);
        process->thread_count++;
        if (names_process(process, task, naming_tids[task->thread.process])) {
            process->name = task->thread.name;
            naming_tids[task->thread.process] = task->thread.kernel_tid;
        }
    }
    machine->trace->process_count = processes->len;
    machine->trace->processes = (WeftProcess *)g_array_free(processes, FALSE);
}

static void link_processes(WeftMachine *machine)
{
    for (guint i = 0; i < machine->tasks->len; i++) {
        const Task *task = machine_task(machine, i);
        WeftProcess *process = &machine->trace->processes[task->thread.process];
        if (!process->threads) {
            process->threads = g_new(uint32_t, process->thread_count);
            process->thread_count = 0;
            const Task *parent = task->thread.creator != WEFT_NONE
                                     ? machine_task(machine, task->thread.creator)
                                     : task_at(machine, task->parent_pid, machine->start);
            if (parent && parent->thread.process != task->thread.process)
                process->parent = parent->thread.process;
        }
        process->threads[process->thread_count++] = i;
    }
}

static void set_arguments(WeftProcess *process, const WeftProcessRecord *record)
{
    g_strfreev(process->arguments);
    process->arguments = g_strsplit(record->arguments, "\t", -1);
    process->rank = record->rank;
    for (char **word = process->arguments; *word; word++) {
        g_autofree char *raw = *word;
        *word = weft_text_clean(raw, -1);
    }
}

/* Android keeps the end of an app's name for its main thread. And where the main thread never ran,
 * the process has so far been named after another. */
static void name_after_program(WeftTrace *trace, WeftProcess *process, bool has_main_thread)
{
    const char *word = process->arguments[0];
    const char *program = *word == '/' ? strrchr(word, '/') + 1 : word;
    const bool is_end_of_it = strlen(process->name) == WEFT_TASK_NAME_SIZE - 1 &&
                              g_str_has_suffix(program, process->name);
    if (*program && (is_end_of_it || !has_main_thread))
        process->program = process->name = weft_trace_intern(trace, program);
}

static void describe_processes(WeftMachine *machine)
{
    WeftProcess *processes = machine->trace->processes;
    g_autoptr(GHashTable) by_pid = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < machine->trace->process_count; i++) {
        processes[i].program = processes[i].name;
        if (processes[i].kernel_pid > 0)
            g_hash_table_insert(by_pid, GINT_TO_POINTER(processes[i].kernel_pid), &processes[i]);
    }
    for (guint i = 0; i < machine->late->len; i++) {
        const WeftRecord *record = &g_array_index(machine->late, WeftRecord, i);
        if (record->type != WEFT_RECORD_PROCESS || !*record->process.arguments)
            continue;
        const Task *task = task_at(machine, record->process.pid, record->process.time);
        WeftProcess *process =
            task ? &processes[task->thread.process]
                 : g_hash_table_lookup(by_pid, GINT_TO_POINTER(record->process.pid));
        if (process) {
            set_arguments(process, &record->process);
            name_after_program(machine->trace, process, task);
        }
    }
}

static int compare_addresses(gconstpointer a, gconstpointer b)
{
    const WeftAddress *left = a;
    const WeftAddress *right = b;
    return left->process != right->process
               ? WEFT_COMPARE(left->process, right->process)
               : WEFT_COMPARE(left->record.address, right->record.address);
}

void weft_pass_group_processes(WeftMachine *machine)
{
    join_by_pid(machine);
    spread_pids(machine);
    join_by_guess(machine);
    join_by_program(machine);
    spread_pids(machine);
    list_processes(machine);
    link_processes(machine);
    describe_processes(machine);

    GArray *addresses = machine->trace->addresses;
    guint kept = 0;
    for (guint i = 0; i < addresses->len; i++) {
        WeftAddress address = g_array_index(addresses, WeftAddress, i);
        const Task *task = task_at(machine, address.record.pid, address.record.time);
        if (task) {
            address.process = task->thread.process;
            g_array_index(addresses, WeftAddress, kept++) = address;
        }
    }
    g_array_set_size(addresses, kept);
    g_array_sort(addresses, compare_addresses);
}
