#include "capture/kernel/helper.h"

#include "capture/kernel/descriptor.h"
#include "capture/kernel/instance.h"
#include "capture/kernel/procfs.h"
#include "capture/kernel/tracepoint.h"
#include "capture/kernel/uprobes.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Without "weft" in it, so that `pkill -9 weft` spares the one process that can clean up. */
#define HELPER_NAME "tracefs-helper"

/* The recorder of a study that was killed keeps their instance until its command ends. These take
 * an hour. */
#define MAX_REMOVAL_TRIES 360

struct WeftHelper {
    GMutex lock; /* one request at a time */
    int socket;
    int32_t pid;
    uid_t uid;
    char *instance_name;
};

typedef enum {
    OPEN_FILE,
    OPEN_MAPPED,
    OPEN_TRACEPOINT,
    DESCRIBE,
    ADD_PROBE,
    HOLD,
    REMOVE_INSTANCE,
} Action;

typedef struct {
    Action action;
    WeftHelperFile file;
    int32_t pid, tid, fd;
    uint32_t cpu;
    uint64_t start;
    uint64_t end;
    struct perf_event_attr attributes;
    WeftHelperProbe probe;
} Request;

static const struct {
    const char *name;
    int flags;
    bool is_checked_on_read; /* so the helper must do the reading too */
} files[] = {
    [WEFT_HELPER_MAPS] = {"maps", O_RDONLY, false},
    [WEFT_HELPER_MEMORY] = {"mem", O_RDONLY, false},
    [WEFT_HELPER_ROOT] = {"root", O_PATH | O_DIRECTORY, false},
    [WEFT_HELPER_SYSCALL] = {"syscall", O_RDONLY, true},
    [WEFT_HELPER_KERNEL_STACK] = {"stack", O_RDONLY, true},
    [WEFT_HELPER_WAIT_CHANNEL] = {"wchan", O_RDONLY, true},
};

typedef union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
} Attachment;

/* Sends one message, with the descriptor `fd` unless that is -1. */
static bool send_message(int socket, const void *bytes, size_t size, int fd)
{
    struct iovec body = {(void *)bytes, size};
    struct msghdr message = {.msg_iov = &body, .msg_iovlen = 1};
    Attachment attachment = {.bytes = {0}};
    if (fd >= 0) {
        attachment.header.cmsg_len = CMSG_LEN(sizeof fd);
        attachment.header.cmsg_level = SOL_SOCKET;
        attachment.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&attachment.header), &fd, sizeof fd);
        message.msg_control = &attachment;
        message.msg_controllen = sizeof attachment;
    }
    return sendmsg(socket, &message, MSG_NOSIGNAL) == (ssize_t)size;
}

static bool receive_message(int socket, void *bytes, size_t size, int *fd)
{
    struct iovec body = {bytes, size};
    Attachment attachment;
    struct msghdr message = {
        .msg_iov = &body,
        .msg_iovlen = 1,
        .msg_control = &attachment,
        .msg_controllen = sizeof attachment,
    };
    *fd = -1;
    if (TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC)) != (ssize_t)size)
        return false;
    if (CMSG_FIRSTHDR(&message))
        memcpy(fd, CMSG_DATA(&attachment.header), sizeof *fd);
    return true;
}

/* Frees the text, which may be NULL, and returns a file in memory that holds it. */
static int hold_text(char *given)
{
    g_autofree char *text = given;
    const int copy = text ? memfd_create("text", MFD_CLOEXEC) : -1;
    if (copy < 0 || pwrite(copy, text, strlen(text), 0) >= 0)
        return copy;
    close(copy);
    return -1;
}

static int open_file(const Request *request, bool is_for_another)
{
    if ((size_t)request->file >= G_N_ELEMENTS(files))
        return -1;
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", request->tid, files[request->file].name);
    const int fd = open(path, files[request->file].flags | O_CLOEXEC);
    return is_for_another && files[request->file].is_checked_on_read
               ? hold_text(weft_proc_take_text(fd))
               : fd;
}

static int open_mapped(const Request *request)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, request->tid,
                                            request->start, request->end);
    /* Merely opening a device can have effects. */
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
}

static int open_requested(const Request *request, bool is_for_another)
{
    if (request->action == OPEN_FILE)
        return open_file(request, is_for_another);
    if (request->action == OPEN_MAPPED)
        return open_mapped(request);
    if (request->action == DESCRIBE)
        return hold_text(weft_descriptor_describe(request->pid, request->tid, request->fd));
    if (request->action == OPEN_TRACEPOINT && request->attributes.type == PERF_TYPE_TRACEPOINT)
        return weft_perf_event_open(&request->attributes, request->tid, (int)request->cpu);
    return -1;
}

static int open_task(int32_t tid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d", tid);
    return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static bool are_admitted(WeftConfinement *confinement, const int *tasks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!weft_confinement_admits(confinement, tasks[i]))
            return false;
    return true;
}

/* Checks before, so as not to touch any other task, and after, in case the id has changed hands. */
static int open_confined(const Request *request, WeftConfinement *confinement)
{
    if (request->action == OPEN_TRACEPOINT &&
        (request->tid == WEFT_EVERY_THREAD || request->tid == getpid()))
        return open_requested(request, true);
    const int tasks[] = {open_task(request->tid),
                         request->action == DESCRIBE ? open_task(request->pid) : -1};
    const size_t count = request->action == DESCRIBE ? 2 : 1;
    int fd = are_admitted(confinement, tasks, count) ? open_requested(request, true) : -1;
    if (fd >= 0 && !are_admitted(confinement, tasks, count))
        close(g_steal_fd(&fd));
    for (size_t i = 0; i < count; i++)
        close(tasks[i]);
    return fd;
}

/* Closes `fd`, and returns the format file of the probe's tracepoint. */
static int add_probe(const char *instance_name, WeftHelperProbe probe, int fd)
{
    g_autofree char *group = weft_uprobes_group(instance_name);
    g_autofree char *event = g_strdup_printf("late_%" PRIu32, probe.number);
    g_autofree char *path =
        g_build_filename(weft_tracefs_find(NULL), "events", group, event, "format", NULL);
    /* A second line would be a second command. */
    probe.arguments[sizeof probe.arguments - 1] = '\0';
    const bool is_added = !strchr(probe.arguments, '\n') &&
                          weft_uprobes_add(group, event, fd, probe.offset, probe.arguments);
    close(fd);
    return is_added ? open(path, O_RDONLY | O_CLOEXEC) : -1;
}

/* Leaves the terminal, its signals and every inherited pipe, so that nothing waits for the helper
 * and nothing aimed at the recorder hits it. Returns the socket's new number. */
static int detach(int socket)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setsid();
    prctl(PR_SET_NAME, HELPER_NAME);
    dup2(socket, 0);
    closefrom(1);
    return 0;
}

G_NORETURN static void serve(int socket, const char *instance_name, WeftConfinement *confinement)
{
    Request request;
    int held;
    while (receive_message(socket, &request, sizeof request, &held)) {
        const int fd = request.action == ADD_PROBE ? add_probe(instance_name, request.probe, held)
                                                   : open_confined(&request, confinement);
        const bool is_done =
            request.action != REMOVE_INSTANCE || weft_instance_remove(instance_name);
        send_message(socket, &is_done, sizeof is_done, fd);
        if (fd >= 0)
            close(fd);
    }
    for (int tries = 1; !weft_instance_remove(instance_name) && tries < MAX_REMOVAL_TRIES;)
        tries++;
    _exit(0);
}

WeftHelper *weft_helper_start(const char *instance_name, const WeftTargets *targets, GError **error)
{
    WeftConfinement *confinement = weft_confinement_create(targets);
    int sockets[2] = {-1, -1};
    long pid = -1;
    /* A fork, but with no signal at its end, which is what hides it from waitpid(). */
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) == 0)
        pid = syscall(SYS_clone, 0L, NULL, NULL, NULL, NULL);
    if (pid == 0)
        serve(detach(sockets[1]), instance_name, confinement);
    const int cause = errno;
    weft_confinement_destroy(confinement);
    close(sockets[1]);
    if (pid < 0) {
        close(sockets[0]);
        g_set_error(error, G_IO_ERROR, (int)g_io_error_from_errno(cause),
                    "Cannot start a helper process: %s. Check `ulimit -u` and `ulimit -n`.",
                    g_strerror(cause));
        return NULL;
    }
    WeftHelper *helper = g_new0(WeftHelper, 1);
    g_mutex_init(&helper->lock);
    helper->socket = sockets[0];
    helper->pid = (int32_t)pid;
    helper->uid = geteuid();
    helper->instance_name = g_strdup(instance_name);
    return helper;
}

void weft_helper_destroy(WeftHelper *helper)
{
    close(helper->socket);
    g_mutex_clear(&helper->lock);
    g_free(helper->instance_name);
    g_free(helper);
}

int32_t weft_helper_pid(const WeftHelper *helper)
{
    return helper->pid;
}

static bool ask(WeftHelper *helper, const Request *request, int sent_fd, int *received_fd)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&helper->lock);
    bool is_done = false;
    *received_fd = -1;
    return send_message(helper->socket, request, sizeof *request, sent_fd) &&
           receive_message(helper->socket, &is_done, sizeof is_done, received_fd) && is_done;
}

static int ask_to_open(WeftHelper *helper, const Request *request)
{
    /* With equal rights the recorder does better itself: Yama lets it inspect its descendants. */
    if (geteuid() == helper->uid)
        return open_requested(request, false);
    int fd;
    ask(helper, request, -1, &fd);
    /* The helper cannot tell whose orphan a daemon is, but the user may be allowed anyway. */
    return fd >= 0 || request->action == OPEN_TRACEPOINT ? fd : open_requested(request, false);
}

int weft_helper_open(WeftHelper *helper, WeftHelperFile file, int32_t tid)
{
    return ask_to_open(helper, &(Request){.action = OPEN_FILE, .file = file, .tid = tid});
}

char *weft_helper_read(WeftHelper *helper, WeftHelperFile file, int32_t tid)
{
    return weft_proc_take_text(weft_helper_open(helper, file, tid));
}

int weft_helper_open_mapped(WeftHelper *helper, int32_t pid, uint64_t start, uint64_t end)
{
    const Request request = {.action = OPEN_MAPPED, .tid = pid, .start = start, .end = end};
    return ask_to_open(helper, &request);
}

int weft_helper_open_tracepoint(WeftHelper *helper, const struct perf_event_attr *attributes,
                                uint32_t cpu)
{
    const Request request = {
        .action = OPEN_TRACEPOINT, .tid = WEFT_EVERY_THREAD, .cpu = cpu, .attributes = *attributes};
    return ask_to_open(helper, &request);
}

int weft_helper_open_own_tracepoint(WeftHelper *helper, const struct perf_event_attr *attributes,
                                    uint32_t cpu)
{
    const Request request = {
        .action = OPEN_TRACEPOINT, .tid = helper->pid, .cpu = cpu, .attributes = *attributes};
    return ask_to_open(helper, &request);
}

char *weft_helper_describe(WeftHelper *helper, int32_t pid, int32_t tid, int32_t fd)
{
    if (geteuid() == helper->uid)
        return weft_descriptor_describe(pid, tid, fd);
    return weft_proc_take_text(
        ask_to_open(helper, &(Request){.action = DESCRIBE, .pid = pid, .tid = tid, .fd = fd}));
}

char *weft_helper_add_probe(WeftHelper *helper, const WeftHelperProbe *probe, int fd)
{
    int format;
    ask(helper, &(Request){.action = ADD_PROBE, .probe = *probe}, fd, &format);
    return weft_proc_take_text(format);
}

void weft_helper_hold(WeftHelper *helper, int fd)
{
    int none;
    ask(helper, &(Request){.action = HOLD}, fd, &none);
}

bool weft_helper_remove_instance(WeftHelper *helper)
{
    int none;
    return ask(helper, &(Request){.action = REMOVE_INSTANCE}, -1, &none) ||
           weft_instance_remove(helper->instance_name);
}
