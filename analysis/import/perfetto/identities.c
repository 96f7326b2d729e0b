/* Gathers what process trees and track descriptors say of each thread. */
#include "analysis/import/perfetto/reader.h"

/* Linux gives no id above this. wprof groups kernel threads under made-up ones that are. */
#define MAX_PID (1 << 22)
#define KTHREADD_PID 2

/* Bytes that are kept of a name, and of a command line. */
#define MAX_NAME_SIZE 256
#define MAX_ARGUMENTS_SIZE 4096

typedef struct {
    int32_t tid;
    int32_t pid;
    int32_t parent_pid;
    bool is_kernel;
    bool is_listed;
    WeftProto name;
    WeftProto program; /* stands in for the name of a main thread */
} Task;

struct Identities {
    WeftRowSet rows;
};

Identities *weft_identities_create(void)
{
    Identities *identities = g_new(Identities, 1);
    weft_row_set_init(&identities->rows, sizeof(Task), sizeof(int32_t));
    return identities;
}

void weft_identities_destroy(Identities *identities)
{
    weft_row_set_deinit(&identities->rows);
    g_free(identities);
}

/* The machine takes these facts for the first holder of an id, so the first pid counts. */
static Task *note(Identities *identities, uint64_t tid, uint64_t pid, WeftProto name)
{
    Task *task = weft_row_set_get(&identities->rows, &(Task){.tid = (int32_t)tid});
    if (task->pid == 0)
        task->pid = pid > MAX_PID ? task->tid : (int32_t)pid;
    if (weft_proto_left(name) > 0)
        task->name = name;
    return task;
}

static WeftProto last_part(WeftProto path)
{
    const uint8_t *slash = memrchr(path.next, '/', weft_proto_left(path));
    if (slash && *path.next == '/')
        path.next = slash + 1;
    return path;
}

static void add_tree_process(Reader *reader, WeftProto process, int64_t time)
{
    WEFT_PROTO_FIELDS(fields, process, TREE_PROCESS_IS_KERNEL);
    const uint64_t pid = fields[TREE_PROCESS_PID].value;
    Task *task = note(reader->identities, pid, pid, weft_proto(NULL, 0));
    if (task->parent_pid == 0)
        task->parent_pid = (int32_t)fields[TREE_PROCESS_PARENT].value;
    task->is_kernel |= fields[TREE_PROCESS_IS_KERNEL].value;

    g_autoptr(GString) arguments = g_string_new(NULL);
    for (WeftProtoField field; weft_proto_next(&process, &field);) {
        const size_t size = weft_proto_left(field.bytes);
        if (field.number != TREE_PROCESS_ARGUMENT || arguments->len + size > MAX_ARGUMENTS_SIZE)
            continue;
        if (arguments->len == 0)
            task->program = last_part(field.bytes);
        g_autofree char *word = weft_proto_string(field.bytes);
        g_string_append_printf(arguments, "%s%s", arguments->len ? "\t" : "",
                               g_strdelimit(word, "\t", ' '));
    }
    weft_machine_add(reader->input->machine,
                     &(WeftRecord){WEFT_RECORD_PROCESS,
                                   .process = {MAX(time, 0), task->tid, arguments->str, -1}});
}

void weft_identities_add_tree(Reader *reader, WeftProto tree, int64_t time)
{
    for (WeftProtoField field; weft_proto_next(&tree, &field);) {
        if (field.number == TREE_PROCESS) {
            add_tree_process(reader, field.bytes, time);
        } else if (field.number == TREE_THREAD) {
            WEFT_PROTO_FIELDS(fields, field.bytes, TREE_THREAD_PID);
            note(reader->identities, fields[TREE_THREAD_TID].value, fields[TREE_THREAD_PID].value,
                 fields[TREE_THREAD_NAME].bytes);
        }
    }
}

int32_t weft_identities_add_thread(Identities *identities, WeftProto thread)
{
    WEFT_PROTO_FIELDS(fields, thread, THREAD_NAME);
    /* wprof's idle tasks have small ids, which are not theirs, in a process of this number. */
    const uint64_t wprof_idle_pid = 2000000000;
    if (fields[THREAD_PID].value == wprof_idle_pid)
        return -1;
    return note(identities, fields[THREAD_TID].value, fields[THREAD_PID].value,
                fields[THREAD_NAME].bytes)
        ->tid;
}

int32_t weft_identities_add_process(Identities *identities, WeftProto process)
{
    WEFT_PROTO_FIELDS(fields, process, PROCESS_NAME);
    const uint64_t pid = fields[PROCESS_PID].value;
    Task *task = note(identities, pid, pid, weft_proto(NULL, 0));
    if (weft_proto_left(task->program) == 0)
        task->program = last_part(fields[PROCESS_NAME].bytes);
    return task->tid;
}

static char *copy_name(const Task *task)
{
    const WeftProto name = weft_proto_left(task->name) > 0 ? task->name : task->program;
    return weft_proto_string(weft_proto(name.next, MIN(weft_proto_left(name), MAX_NAME_SIZE)));
}

char *weft_identities_label(Identities *identities, int32_t tid)
{
    g_autofree char *name = copy_name(note(identities, (uint64_t)tid, 0, weft_proto(NULL, 0)));
    return g_strchug(g_strdup_printf("%s (%d)", name, tid));
}

static void add_record(const Reader *reader, const Task *task, int64_t time)
{
    const Identities *identities = reader->identities;
    const uint32_t second = weft_row_set_find(&identities->rows, &(int32_t){KTHREADD_PID});
    const Task *kthreadd =
        second == UINT32_MAX ? NULL : &g_array_index(identities->rows.rows, Task, second);
    /* In a container, the process with that id is like any other. */
    const bool is_kernel = task->is_kernel || (task->parent_pid == KTHREADD_PID && kthreadd &&
                                               weft_proto_is(kthreadd->program, "kthreadd"));
    g_autofree char *name = copy_name(task);
    const WeftThreadRecord record = {
        .time = time,
        .tid = task->tid,
        .pid = task->pid,
        .parent_pid = task->parent_pid,
        .name = name,
        .flags = (is_kernel ? WEFT_THREAD_KERNEL : 0) | (task->is_listed ? WEFT_THREAD_LISTED : 0),
        .state = task->is_listed ? WEFT_FOUND_ACTIVE : WEFT_FOUND_UNKNOWN,
        .cpu = WEFT_NO_CPU,
    };
    weft_machine_add(reader->input->machine, &(WeftRecord){WEFT_RECORD_THREAD, .thread = record});
}

void weft_identities_list(Reader *reader, int32_t tid, int64_t time)
{
    Task *task = note(reader->identities, (uint64_t)tid, 0, weft_proto(NULL, 0));
    if (task->is_listed)
        return;
    task->is_listed = true;
    add_record(reader, task, time);
}

void weft_identities_feed(Reader *reader)
{
    const GArray *rows = reader->identities->rows.rows;
    for (guint i = 0; i < rows->len; i++)
        add_record(reader, &g_array_index(rows, Task, i), 0);
}
