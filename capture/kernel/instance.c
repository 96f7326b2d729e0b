#include "capture/kernel/instance.h"

#include "capture/kernel/uprobes.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <tracefs.h>
#include <unistd.h>

/* A killed recorder's files close within moments, unless it has much memory to give back. */
#define REMOVAL_PATIENCE_US (10 * G_USEC_PER_SEC)
#define REMOVAL_RETRY_US 5000

struct WeftInstance {
    struct tracefs_instance *handle;
    bool is_set_up; /* by an earlier run of a study */
    char *page_header;
    GArray *page_fds;
    int switch_fd;  /* tracing_on */
    int threads_fd; /* set_event_pid, once it is in use */
};

char *weft_instance_choose_name(void)
{
    return g_strdup_printf(WEFT_INSTANCE_PREFIX "%d-%08x", getpid(), g_random_int());
}

static bool fail(GError **error, const char *action)
{
    const int cause = errno;
    g_set_error(error, G_IO_ERROR, (int)g_io_error_from_errno(cause), "tracefs refuses to %s (%s)",
                action, g_strerror(cause));
    return false;
}

static bool write_file(WeftInstance *instance, const char *file, const char *text)
{
    return tracefs_instance_file_write(instance->handle, file, text) >= 0;
}

static bool has_text(WeftInstance *instance, const char *file, const char *text)
{
    char *found = tracefs_instance_file_read(instance->handle, file, NULL);
    const bool is_same = found && g_str_equal(g_strchomp(found), text);
    free(found);
    return is_same;
}

static int open_file(WeftInstance *instance, const char *file, int flags)
{
    return tracefs_instance_file_open(instance->handle, file, flags | O_CLOEXEC);
}

static bool configure(WeftInstance *instance, const GArray *cpus, size_t buffer_size,
                      GError **error)
{
    instance->switch_fd = open_file(instance, "tracing_on", O_WRONLY);
    if (instance->switch_fd < 0)
        return fail(error, "open an instance");
    weft_instance_set_tracing(instance, false);
    instance->is_set_up = has_text(instance, "events/sched/sched_switch/enable", "1");
    if (!instance->is_set_up && !write_file(instance, "trace_clock", "mono"))
        return fail(error, "use the monotonic clock");

    /* If the kernel has no room for this, its default size works too. */
    tracefs_instance_set_buffer_size(instance->handle, buffer_size / 1024, -1);

    /* Where system calls' events hold paths, this is the most of one that they can. */
    if (!instance->is_set_up)
        write_file(instance, "syscall_user_buf_size", "165");

    instance->page_header = tracefs_instance_file_read(NULL, "events/header_page", NULL);
    if (!instance->page_header)
        return fail(error, "describe its pages");
    for (guint i = 0; i < cpus->len; i++) {
        g_autofree char *file =
            g_strdup_printf("per_cpu/cpu%u/trace_pipe_raw", g_array_index(cpus, uint32_t, i));
        const int fd = open_file(instance, file, O_RDONLY | O_NONBLOCK);
        if (fd < 0)
            return fail(error, "open a ring buffer");
        g_array_append_val(instance->page_fds, fd);
    }
    return true;
}

static char *find_folder(const char *name)
{
    const char *tracefs = weft_tracefs_find(NULL);
    return tracefs ? g_build_filename(tracefs, "instances", name, NULL) : NULL;
}

bool weft_instance_reserve(const char *name)
{
    g_autofree char *folder = find_folder(name);
    return folder && mkdir(folder, 0750) == 0;
}

bool weft_instance_is_reserved(const char *name)
{
    g_autofree char *folder = find_folder(name);
    return g_str_has_prefix(name, WEFT_INSTANCE_PREFIX) && !strchr(name, '/') && folder &&
           access(folder, F_OK) == 0;
}

WeftInstance *weft_instance_create(const char *name, const GArray *cpus, size_t buffer_size,
                                   GError **error)
{
    if (!weft_tracefs_find(error))
        return NULL;
    struct tracefs_instance *handle = tracefs_instance_create(name);
    if (!handle) {
        fail(error, "create an instance");
        return NULL;
    }
    WeftInstance *instance = g_new(WeftInstance, 1);
    *instance = (WeftInstance){
        .handle = handle,
        .page_fds = g_array_new(FALSE, FALSE, sizeof(int)),
        .switch_fd = -1,
        .threads_fd = -1,
    };
    if (!configure(instance, cpus, buffer_size, error))
        g_clear_pointer(&instance, weft_instance_destroy);
    return instance;
}

void weft_instance_destroy(WeftInstance *instance)
{
    for (guint i = 0; i < instance->page_fds->len; i++)
        close(g_array_index(instance->page_fds, int, i));
    if (instance->switch_fd >= 0)
        close(instance->switch_fd);
    if (instance->threads_fd >= 0)
        close(instance->threads_fd);
    g_array_unref(instance->page_fds);
    free(instance->page_header);
    tracefs_instance_free(instance->handle);
    g_free(instance);
}

bool weft_instance_remove(const char *name)
{
    g_autofree char *folder = find_folder(name);
    if (!folder)
        return true;
    for (int waited = 0; rmdir(folder) != 0; waited += REMOVAL_RETRY_US) {
        if (errno != EBUSY || waited >= REMOVAL_PATIENCE_US)
            break;
        g_usleep(REMOVAL_RETRY_US);
    }
    /* The perf events of a recorder that was killed take a moment to let go of its probes. */
    for (int waited = 0; !weft_uprobes_remove(name); waited += REMOVAL_RETRY_US) {
        if (waited >= REMOVAL_PATIENCE_US)
            return false;
        g_usleep(REMOVAL_RETRY_US);
    }
    return access(folder, F_OK) != 0;
}

bool weft_instance_filter(WeftInstance *instance, const WeftTracefsEvent *tracepoint,
                          const char *filter)
{
    g_autofree char *file =
        g_strdup_printf("events/%s/%s/filter", tracepoint->system, tracepoint->name);
    /* Replacing a filter makes the kernel wait for every CPU. */
    return instance->is_set_up ? has_text(instance, file, filter)
                               : write_file(instance, file, filter);
}

bool weft_instance_enable(WeftInstance *instance, const WeftTracefsEvent *tracepoint,
                          GError **error)
{
    g_autofree char *file =
        g_strdup_printf("events/%s/%s/enable", tracepoint->system, tracepoint->name);
    g_autofree char *action = g_strdup_printf("enable %s:%s", tracepoint->system, tracepoint->name);
    return write_file(instance, file, "1") || fail(error, action);
}

int weft_instance_open_switch(WeftInstance *instance, const WeftTracefsEvent *tracepoint)
{
    g_autofree char *file =
        g_strdup_printf("events/%s/%s/enable", tracepoint->system, tracepoint->name);
    return open_file(instance, file, O_WRONLY);
}

bool weft_instance_keep_thread(WeftInstance *instance, int32_t tid)
{
    if (instance->threads_fd < 0 && write_file(instance, "options/event-fork", "1"))
        instance->threads_fd = open_file(instance, "set_event_pid", O_WRONLY | O_APPEND);
    return instance->threads_fd >= 0 && dprintf(instance->threads_fd, "%d\n", tid) > 0;
}

void weft_instance_set_tracing(WeftInstance *instance, bool is_on)
{
    if (is_on)
        tracefs_trace_on_fd(instance->switch_fd);
    else
        tracefs_trace_off_fd(instance->switch_fd);
}

size_t weft_instance_page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

const char *weft_instance_page_header(const WeftInstance *instance)
{
    return instance->page_header;
}

const GArray *weft_instance_page_fds(const WeftInstance *instance)
{
    return instance->page_fds;
}
