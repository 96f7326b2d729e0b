#include "gui/app/record/processes.h"

#include "analysis/model/index/search.h"
#include "analysis/model/text.h"

#include <string.h>
#include <unistd.h>

/* More of a command line than this would not be read. */
#define LONGEST_COMMAND_BYTES 1024U

/* Fields of /proc/PID/stat, counted from the one after the name. */
enum {
    USER_TICKS = 11,
    SYSTEM_TICKS = 12,
    THREAD_COUNT = 17
};

static char *read_file(int pid, const char *name, size_t *size)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    char *text = NULL;
    g_file_get_contents(path, &text, size, NULL);
    return text;
}

/* NULL for a kernel thread, and for a process that has ended. */
static char *read_command(int pid)
{
    size_t size = 0;
    g_autofree char *words = read_file(pid, "cmdline", &size);
    if (!words || size == 0)
        return NULL;
    size = MIN(size, LONGEST_COMMAND_BYTES);
    for (size_t i = 0; i < size; i++) {
        if (words[i] == '\0')
            words[i] = ' ';
    }
    words[size] = '\0';
    return weft_text_clean(g_strchomp(words), -1);
}

static void add_process(GArray *processes, int pid)
{
    g_autofree char *command = read_command(pid);
    g_autofree char *status = command ? read_file(pid, "stat", NULL) : NULL;
    const char *name = status ? strchr(status, '(') : NULL;
    const char *name_end = name ? g_strrstr(name, ") ") : NULL;
    if (!name_end)
        return;
    g_auto(GStrv) fields = g_strsplit(name_end + 2, " ", -1);
    if (g_strv_length(fields) <= THREAD_COUNT)
        return;
    const int64_t ticks = g_ascii_strtoll(fields[USER_TICKS], NULL, 10) +
                          g_ascii_strtoll(fields[SYSTEM_TICKS], NULL, 10);
    const WeftRunningProcess process = {
        .pid = pid,
        .name = weft_text_clean(name + 1, name_end - name - 1),
        .command = g_steal_pointer(&command),
        .thread_count = g_ascii_strtoull(fields[THREAD_COUNT], NULL, 10),
        .cpu_time = ticks * (1000000000 / sysconf(_SC_CLK_TCK)),
    };
    g_array_append_val(processes, process);
}

static void clear_process(void *data)
{
    WeftRunningProcess *process = data;
    g_free(process->name);
    g_free(process->command);
}

static int compare_processes(const void *a, const void *b)
{
    return WEFT_COMPARE(((const WeftRunningProcess *)b)->cpu_time,
                        ((const WeftRunningProcess *)a)->cpu_time);
}

GArray *weft_processes_list(void)
{
    GArray *processes = g_array_new(FALSE, FALSE, sizeof(WeftRunningProcess));
    g_array_set_clear_func(processes, clear_process);
    g_autoptr(GDir) folder = g_dir_open("/proc", 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        gint64 pid = 0;
        if (g_ascii_string_to_signed(name, 10, 1, INT32_MAX, &pid, NULL) && pid != getpid())
            add_process(processes, (int)pid);
    }
    g_array_sort(processes, compare_processes);
    return processes;
}
