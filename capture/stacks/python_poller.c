#include "capture/stacks/python_poller.h"

#include "capture/kernel/clock.h"
#include "capture/kernel/procfs.h"
#include "capture/stacks/files.h"
#include "format/proc/mapping.h"

#include <stdatomic.h>
#include <unistd.h>

#define MIN_INTERVAL WEFT_CLOCK_MILLISECOND
/* It rests this many times as long as it has worked, and so takes at most 2.5% of one CPU. */
#define REST_FACTOR 40
/* One slow reading is paid for over this many. */
#define COST_SMOOTHING 16
#define MAX_INTERVAL WEFT_CLOCK_SECOND
/* Until the dynamic linker is done, a file's data may not be mapped. */
#define MAX_ATTEMPTS 3

#define ONLY_C_FRAMES "so its stacks have only C frames."

typedef struct {
    int32_t pid;
    int64_t since;
    WeftPythonInterpreter *_Atomic interpreter; /* or NULL */
    atomic_bool is_over;                        /* it is read no more */

    /* The rest belongs to the polling thread. */
    WeftPythonPoller *poller;
    unsigned attempts;
    bool has_own_ids; /* it is in another PID namespace */
} Process;

struct WeftPythonPoller {
    WeftHelper *helper;
    GThread *handle; /* or NULL */

    GMutex lock; /* of the rest */
    GCond change;
    bool is_stopping;
    GPtrArray *processes; /* oldest first; each is reference-counted */
    GArray *names;
    GPtrArray *warnings;
    guint shown_warnings;
};

static void clear_process(void *data)
{
    const Process *process = data;
    if (process->interpreter)
        weft_python_interpreter_destroy(process->interpreter);
}

static void release_process(void *process)
{
    g_atomic_rc_box_release_full(process, clear_process);
}

static void clear_name(void *record)
{
    g_free((char *)((WeftThreadNameRecord *)record)->name);
}

static GArray *create_names(void)
{
    GArray *names = g_array_new(FALSE, FALSE, sizeof(WeftThreadNameRecord));
    g_array_set_clear_func(names, clear_name);
    return names;
}

static void give_up(Process *process, const char *warning)
{
    WeftPythonPoller *poller = process->poller;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&poller->lock);
    process->is_over = true;
    if (warning && !g_ptr_array_find_with_equal_func(poller->warnings, warning, g_str_equal, NULL))
        g_ptr_array_add(poller->warnings, g_strdup(warning));
}

static bool find_symbols(const Process *process, const char *maps, WeftPythonSymbols *symbols)
{
    g_autofree char *copy = g_strdup(maps);
    for (char *rest = copy; rest;) {
        WeftMapping mapping;
        if (!weft_mapping_parse(strsep(&rest, "\n"), &mapping) || mapping.file_offset != 0 ||
            !weft_python_is_likely_path(mapping.path))
            continue;
        const WeftFileRequest request = {process->pid, mapping.path, mapping.start, mapping.end,
                                         mapping.inode};
        const int fd = weft_files_open(process->poller->helper, &request);
        if (fd < 0)
            continue;
        g_autoptr(WeftElfFile) file = weft_elf_file_read(fd);
        close(fd);
        if (file && weft_python_find_symbols(file, mapping.start, symbols))
            return true;
    }
    return false;
}

static char *describe_unknown(uint64_t version)
{
    g_autofree char *name =
        version ? g_strdup_printf("this build of Python %u.%u", (uint8_t)(version >> 24),
                                  (uint8_t)(version >> 16))
                : g_strdup("a Python older than 3.11");
    return g_strdup_printf("Weft reads the frames of Python 3.11 to 3.14, and not those of %s, %s",
                           name, ONLY_C_FRAMES);
}

static bool is_alive(const Process *process)
{
    return weft_proc_number(0, "/proc/%d/statm", process->pid) > 0;
}

static void attach(Process *process)
{
    WeftHelper *helper = process->poller->helper;
    const int fd = weft_helper_open(helper, WEFT_HELPER_MEMORY, process->pid);
    if (fd < 0) {
        give_up(process, !is_alive(process) ? NULL
                                            : "Reading a Python process's memory was not "
                                              "permitted, " ONLY_C_FRAMES " Record it with sudo.");
        return;
    }
    g_autofree char *maps = weft_helper_read(helper, WEFT_HELPER_MAPS, process->pid);
    WeftPythonSymbols symbols;
    uint64_t version = 0;
    const bool is_python = maps && find_symbols(process, maps, &symbols);
    if (is_python)
        process->interpreter = weft_python_interpreter_create(fd, &symbols, &version);
    else
        close(fd);
    g_autofree char *status = weft_proc_text("/proc/%d/status", process->pid);
    process->has_own_ids = weft_proc_field(status, "NSpid:", process->pid) != process->pid;
    if (!process->interpreter && ++process->attempts == MAX_ATTEMPTS) {
        g_autofree char *warning =
            is_python && (version || !symbols.version) ? describe_unknown(version) : NULL;
        give_up(process, warning);
    }
}

static int32_t find_local_id(const Process *process, int32_t own_id)
{
    if (!process->has_own_ids)
        return weft_proc_number(0, "/proc/%d/task/%d/stat", process->pid, own_id) ? own_id : 0;
    g_autoptr(GArray) threads = weft_proc_threads(process->pid);
    for (guint i = 0; i < threads->len; i++) {
        const int32_t tid = g_array_index(threads, WeftProcThread, i).tid;
        g_autofree char *status = weft_proc_text("/proc/%d/status", tid);
        if (weft_proc_field(status, "NSpid:", 0) == own_id)
            return tid;
    }
    return 0;
}

/* The main thread keeps the name of its program, which is also that of the process. */
static void name_thread(void *data, int32_t own_id, const char *name)
{
    const Process *process = data;
    const int32_t tid = find_local_id(process, own_id);
    if (tid == 0 || tid == process->pid)
        return;
    const WeftThreadNameRecord record = {weft_clock_now(), tid, g_strdup(name)};
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&process->poller->lock);
    g_array_append_val(process->poller->names, record);
}

static int64_t cpu_time(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * WEFT_CLOCK_SECOND + time.tv_nsec;
}

/* Returns the CPU time that it took to attach to new ones, which is spent only once. */
static int64_t read_processes(const GPtrArray *processes)
{
    const int64_t start = cpu_time();
    for (guint i = 0; i < processes->len; i++) {
        if (!((const Process *)processes->pdata[i])->interpreter)
            attach(processes->pdata[i]);
    }
    const int64_t attach_time = cpu_time() - start;
    for (guint i = 0; i < processes->len; i++) {
        Process *process = processes->pdata[i];
        const WeftPythonListener listener = {weft_clock_now, name_thread, process};
        if (process->interpreter && !weft_python_interpreter_read(process->interpreter, &listener))
            give_up(process, NULL);
    }
    return attach_time;
}

/* Returns the processes to read once `time` has come and there are any; or NULL to stop. */
static GPtrArray *wait_for_turn(WeftPythonPoller *poller, int64_t time)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&poller->lock);
    if (!poller->is_stopping)
        g_cond_wait_until(&poller->change, &poller->lock, time / WEFT_CLOCK_MICROSECOND);
    g_autoptr(GPtrArray) live = g_ptr_array_new_with_free_func(release_process);
    while (!poller->is_stopping) {
        for (guint i = 0; i < poller->processes->len; i++) {
            Process *process = poller->processes->pdata[i];
            if (!process->is_over)
                g_ptr_array_add(live, g_atomic_rc_box_acquire(process));
        }
        if (live->len > 0)
            return g_steal_pointer(&live);
        g_cond_wait(&poller->change, &poller->lock);
    }
    return NULL;
}

static void *work(void *data)
{
    int64_t cost = 0, next = 0, spent = cpu_time();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (GPtrArray *processes; (processes = wait_for_turn(data, next));) {
        const int64_t before = spent + read_processes(processes);
        spent = cpu_time();
        cost += (spent - before - cost) / COST_SMOOTHING;
        g_ptr_array_unref(processes);
        /* Uneven intervals cannot keep step with the program's own rhythm. */
        const double interval = (double)CLAMP(cost * REST_FACTOR, MIN_INTERVAL, MAX_INTERVAL);
        next = weft_clock_now() + (int64_t)(interval * g_rand_double_range(random, 0.7, 1.3));
    }
    return NULL;
}

WeftPythonPoller *weft_python_poller_create(WeftHelper *helper)
{
    WeftPythonPoller *poller = g_new0(WeftPythonPoller, 1);
    poller->helper = helper;
    g_mutex_init(&poller->lock);
    g_cond_init(&poller->change);
    poller->processes = g_ptr_array_new_with_free_func(release_process);
    poller->names = create_names();
    poller->warnings = g_ptr_array_new_with_free_func(g_free);
    return poller;
}

void weft_python_poller_destroy(WeftPythonPoller *poller)
{
    g_mutex_lock(&poller->lock);
    poller->is_stopping = true;
    g_cond_signal(&poller->change);
    g_mutex_unlock(&poller->lock);
    g_clear_pointer(&poller->handle, g_thread_join);
    g_ptr_array_unref(poller->processes);
    g_array_unref(poller->names);
    g_ptr_array_unref(poller->warnings);
    g_cond_clear(&poller->change);
    g_mutex_clear(&poller->lock);
    g_free(poller);
}

void weft_python_poller_follow(WeftPythonPoller *poller, int32_t pid, int64_t since)
{
    Process *process = g_atomic_rc_box_new0(Process);
    process->pid = pid;
    process->since = since;
    process->poller = poller;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&poller->lock);
    /* A program that links libpython is followed again when it has mapped that. */
    for (guint i = 0; i < poller->processes->len; i++) {
        Process *earlier = poller->processes->pdata[i];
        if (earlier->pid == pid)
            earlier->is_over = true;
    }
    g_ptr_array_add(poller->processes, process);
    g_cond_signal(&poller->change);
    if (!poller->handle)
        poller->handle = g_thread_new("weft-python", work, poller);
}

GArray *weft_python_poller_take_names(WeftPythonPoller *poller)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&poller->lock);
    GArray *names = poller->names;
    poller->names = create_names();
    return names;
}

void weft_python_poller_warn(WeftPythonPoller *poller, WeftOutput *output)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&poller->lock);
    while (poller->shown_warnings < poller->warnings->len)
        weft_output_warn(output, "%s", (char *)poller->warnings->pdata[poller->shown_warnings++]);
}

static const Process *find_process(const WeftPythonPoller *poller, int32_t pid, int64_t time)
{
    for (guint i = poller->processes->len; i-- > 0;) {
        const Process *process = poller->processes->pdata[i];
        if (process->pid == pid && process->since <= time)
            return process;
    }
    return NULL;
}

bool weft_python_poller_follows(WeftPythonPoller *poller, int32_t pid)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&poller->lock);
    return find_process(poller, pid, INT64_MAX) != NULL;
}

WeftPythonInterpreter *weft_python_poller_find(WeftPythonPoller *poller, int32_t pid, int64_t time)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&poller->lock);
    const Process *process = find_process(poller, pid, time);
    return process ? process->interpreter : NULL;
}

void weft_python_poller_forget(WeftPythonPoller *poller, int32_t pid, int64_t time)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&poller->lock);
    for (guint i = poller->processes->len; i-- > 0;) {
        const Process *process = poller->processes->pdata[i];
        if (process->pid == pid && process->since < time)
            g_ptr_array_remove_index(poller->processes, i);
    }
}
