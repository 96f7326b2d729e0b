#include "capture/kernel/procfs.h"

#include "capture/kernel/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

/* The columns of a `stat` file, counted from the one after the name. */
enum {
    STAT_STATE = 0,
    STAT_PARENT = 1,
    STAT_FLAGS = 6,
    STAT_START = 19,
    STAT_CPU = 36,
};

#define KERNEL_THREAD_FLAG 0x00200000   /* PF_KTHREAD */
#define FIRST_PID_NAMESPACE 0xEFFFFFFCU /* PROC_PID_INIT_INO */

char *weft_proc_take_text(int fd)
{
    if (fd < 0)
        return NULL;
    GString *text = g_string_new(NULL);
    char block[8192];
    ssize_t size;
    while ((size = read(fd, block, sizeof block)) > 0)
        g_string_append_len(text, block, size);
    close(fd);
    char *result = g_string_free(text, size < 0);
    return result ? g_strchomp(result) : NULL;
}

G_GNUC_PRINTF(1, 0) static char *read_text(const char *format, va_list arguments)
{
    g_autofree char *path = g_strdup_vprintf(format, arguments);
    return weft_proc_take_text(open(path, O_RDONLY | O_CLOEXEC));
}

char *weft_proc_text(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = read_text(format, arguments);
    va_end(arguments);
    return text;
}

int64_t weft_proc_number(int64_t fallback, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = read_text(format, arguments);
    va_end(arguments);
    if (!text)
        return fallback;
    char *end;
    const int64_t number = g_ascii_strtoll(text, &end, 10);
    return end > text ? number : fallback;
}

int64_t weft_proc_field(const char *text, const char *key, int64_t fallback)
{
    for (const char *line = text; line && *line;) {
        const char *end = strchrnul(line, '\n');
        if (g_str_has_prefix(line, key)) {
            const char *digits = end;
            while (digits > line && g_ascii_isdigit(digits[-1]))
                digits--;
            return digits < end ? g_ascii_strtoll(digits, NULL, 10) : fallback;
        }
        line = *end ? end + 1 : end;
    }
    return fallback;
}

bool weft_proc_parse_stat(const char *text, WeftProcThread *thread)
{
    /* The name may hold anything, parentheses included. */
    const char *name = strchr(text, '(');
    const char *name_end = strrchr(text, ')');
    if (!name || !name_end || name_end < name || name_end[1] != ' ')
        return false;
    g_auto(GStrv) columns = g_strsplit(name_end + 2, " ", STAT_CPU + 2);
    if (g_strv_length(columns) <= STAT_CPU)
        return false;
    thread->tid = (int32_t)g_ascii_strtoll(text, NULL, 10);
    thread->state = columns[STAT_STATE][0];
    thread->parent_pid = (int32_t)g_ascii_strtoll(columns[STAT_PARENT], NULL, 10);
    thread->is_kernel = g_ascii_strtoull(columns[STAT_FLAGS], NULL, 10) & KERNEL_THREAD_FLAG;
    thread->start = g_ascii_strtoull(columns[STAT_START], NULL, 10);
    thread->cpu = (uint32_t)g_ascii_strtoull(columns[STAT_CPU], NULL, 10);
    g_strlcpy(thread->name, name + 1, MIN(sizeof thread->name, (size_t)(name_end - name)));
    return true;
}

static void append_threads(GArray *threads, int32_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *tid; folder && (tid = g_dir_read_name(folder));) {
        WeftProcThread thread = {.time = weft_clock_now(), .pid = pid};
        g_autofree char *text = weft_proc_text("%s/%s/stat", path, tid);
        if (text && weft_proc_parse_stat(text, &thread) && !strchr("ZX", thread.state))
            g_array_append_val(threads, thread);
    }
}

GArray *weft_proc_threads(int32_t pid)
{
    GArray *threads = g_array_new(FALSE, FALSE, sizeof(WeftProcThread));
    append_threads(threads, pid);
    return threads;
}

GArray *weft_proc_all_threads(void)
{
    GArray *threads = g_array_new(FALSE, FALSE, sizeof(WeftProcThread));
    g_autoptr(GDir) folder = g_dir_open("/proc", 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        if (g_ascii_isdigit(name[0]))
            append_threads(threads, (int32_t)g_ascii_strtoll(name, NULL, 10));
    }
    return threads;
}

bool weft_proc_parse_syscall(const char *text, WeftProcSyscall *call)
{
    g_auto(GStrv) words = g_strsplit(text, " ", 0);
    const size_t count = g_strv_length(words);
    if (count != 3 && count != 3 + G_N_ELEMENTS(call->arguments))
        return false;
    *call = (WeftProcSyscall){
        .number = g_ascii_strtoll(words[0], NULL, 10),
        .sp = g_ascii_strtoull(words[count - 2], NULL, 16),
        .pc = g_ascii_strtoull(words[count - 1], NULL, 16),
    };
    for (size_t i = 0; i < count - 3; i++)
        call->arguments[i] = g_ascii_strtoull(words[i + 1], NULL, 16);
    return call->pc != 0;
}

GStrv weft_proc_parse_kernel_stack(const char *text)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    for (char **line = lines; *line; line++) {
        char *name = g_str_has_prefix(*line, "[<") ? strchr(*line, ' ') : *line;
        if (!name)
            continue;
        name += *name == ' ';
        name[strcspn(name, "+ ")] = '\0';
        if (*name && !g_ascii_isdigit(*name))
            g_strv_builder_add(names, name);
    }
    return g_strv_builder_end(names);
}

bool weft_proc_is_in_pid_namespace(void)
{
    struct stat status;
    return stat("/proc/self/ns/pid", &status) == 0 && status.st_ino != FIRST_PID_NAMESPACE;
}

bool weft_proc_ensure_own(GError **error)
{
    if (weft_proc_number(0, "/proc/self/stat") == getpid())
        return true;
    if (unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0 &&
        mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) == 0)
        return true;
    g_set_error(error, G_IO_ERROR, (int)g_io_error_from_errno(errno),
                "/proc does not show this PID namespace. Mount one that does, as "
                "`unshare --mount-proc` would.");
    return false;
}
