#include "gui/app/record/recording.h"

#include "analysis/import/runs/index.h"
#include "gui/app/application.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gunixinputstream.h>
#include <glib-unix.h>
#include <glib/gstdio.h>
#include <unistd.h>

#define PROGRESS_PERIOD_MS 250

/* Bytes. A large pipe keeps a talkative command from waiting while the window draws. */
#define PIPE_SIZE (1 << 20)
#define READ_SIZE (1 << 16)

enum {
    PKEXEC_DISMISSED = 126,
    PKEXEC_REFUSED = 127
};

struct WeftRecording {
    WeftRecordingListener listener; /* zeroed once it has heard the end */
    GSubprocess *process;
    WeftTranscript transcript;
    char *result;     /* the recording, or the study's index */
    char *new_folder; /* the study's, if it was not there before; or NULL */
    GStatBuf earlier; /* of a result that was there before; else zeros */
    unsigned progress_timer;
    bool is_study;
    bool is_stopped;
    bool uses_pkexec;
};

static void clear(void *data)
{
    WeftRecording *self = data;
    g_clear_object(&self->process);
    weft_transcript_deinit(&self->transcript);
    g_free(self->result);
    g_free(self->new_folder);
}

static void release(void *self)
{
    g_rc_box_release_full(self, clear);
}

const WeftTranscript *weft_recording_transcript(const WeftRecording *self)
{
    return &self->transcript;
}

bool weft_recording_has_written(const WeftRecording *self)
{
    GStatBuf now;
    return g_stat(self->result, &now) == 0 &&
           (now.st_ino != self->earlier.st_ino || now.st_mtime != self->earlier.st_mtime ||
            now.st_mtim.tv_nsec != self->earlier.st_mtim.tv_nsec);
}

/* The recorder's exit status is the command's, so only the file tells whether recording worked. */
static char *explain_failure(const WeftRecording *self)
{
    const int status = g_subprocess_get_if_exited(self->process)
                           ? g_subprocess_get_exit_status(self->process)
                           : -1;
    if (self->is_study ? status == 0 : weft_recording_has_written(self))
        return NULL;
    if (self->is_study && self->is_stopped)
        return g_strdup("The study was cancelled.");
    char *problem = weft_transcript_problem(&self->transcript);
    if (problem)
        return problem;
    if (self->uses_pkexec && (status == PKEXEC_DISMISSED || status == PKEXEC_REFUSED))
        return g_strdup_printf(
            "Recording needs an administrator's permission, which was not given. "
            "In a terminal, “sudo weft %s” does the same.",
            self->is_study ? "scale" : "record");
    return g_strdup(
        "Weft ended before it was done. “weft doctor” checks what this machine permits.");
}

static int output_fd(const WeftRecording *self)
{
    return g_unix_input_stream_get_fd(
        G_UNIX_INPUT_STREAM(g_subprocess_get_stdout_pipe(self->process)));
}

/* Takes what the pipe can hold. Returns whether more may come. */
static bool read_output(WeftRecording *self)
{
    char bytes[READ_SIZE];
    for (size_t total = 0; total < PIPE_SIZE;) {
        const ssize_t size = TEMP_FAILURE_RETRY(read(output_fd(self), bytes, sizeof bytes));
        if (size <= 0)
            return size < 0 && errno == EAGAIN;
        weft_transcript_add(&self->transcript, bytes, (size_t)size);
        total += (size_t)size;
    }
    return true;
}

static void tell_progress(void *data)
{
    WeftRecording *self = data;
    self->progress_timer = 0;
    self->listener.progress(self->listener.owner);
}

/* It goes on after the end, since the command's children may still write. */
static gboolean on_output(int fd G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED, void *data)
{
    WeftRecording *self = data;
    if (self->listener.progress && !self->progress_timer)
        self->progress_timer = g_timeout_add_once(PROGRESS_PERIOD_MS, tell_progress, self);
    return read_output(self);
}

static void silence(WeftRecording *self)
{
    self->listener = (WeftRecordingListener){0};
    g_clear_handle_id(&self->progress_timer, g_source_remove);
}

static void on_exit_of_process(GObject *process, GAsyncResult *result, void *data)
{
    WeftRecording *self = data;
    const WeftRecordingListener listener = self->listener;
    g_subprocess_wait_finish(G_SUBPROCESS(process), result, NULL);
    read_output(self);
    silence(self);
    /* This removes it only if it is empty. */
    if (self->new_folder)
        g_rmdir(self->new_folder);
    g_autofree char *problem = explain_failure(self);
    if (listener.done)
        listener.done(listener.owner, problem);
    release(self);
}

static char *find_weft(void)
{
    g_autofree char *beside = weft_application_path_beside("weft");
    char *found = g_find_program_in_path(beside);
    return found ? found : g_find_program_in_path("weft");
}

bool weft_recording_asks_for_root(void)
{
    g_autofree char *pkexec = g_find_program_in_path("pkexec");
    return pkexec && geteuid() != 0;
}

static GStrv build_arguments(const WeftRecording *self, const char *weft,
                             const char *const *subject, const char *folder, const char *output)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (self->uses_pkexec)
        g_strv_builder_add_many(builder, "pkexec", "--disable-internal-agent", NULL);
    g_strv_builder_add_many(builder, weft, self->is_study ? "scale" : "record", "-o", output,
                            "--stop-on-eof", NULL);
    if (!self->is_study)
        g_strv_builder_add_many(builder, "--no-sudo", "--status-lines", "--quiet", NULL);
    if (g_strv_contains(subject, "--")) {
        /* pkexec clears the folder and the environment, which the command is to have. */
        g_autofree char *environment = g_strdup_printf("/proc/%d/environ", getpid());
        g_strv_builder_add_many(builder, "--directory", folder, "--env-file", environment, NULL);
    }
    g_strv_builder_addv(builder, (const char **)subject);
    return g_strv_builder_end(builder);
}

WeftRecording *weft_recording_start(bool is_study, const char *const *subject, const char *folder,
                                    const char *output, WeftRecordingListener listener,
                                    GError **error)
{
    g_autofree char *weft = find_weft();
    if (!weft) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                    "Cannot find the weft command beside the viewer or on PATH. Install it.");
        return NULL;
    }
    WeftRecording *self = g_rc_box_new(WeftRecording);
    *self = (WeftRecording){
        .listener = listener,
        .result = g_build_filename(output, is_study ? WEFT_RUNS_INDEX : NULL, NULL),
        .new_folder =
            is_study && !g_file_test(output, G_FILE_TEST_EXISTS) ? g_strdup(output) : NULL,
        .is_study = is_study,
        .uses_pkexec = weft_recording_asks_for_root(),
    };
    weft_transcript_init(&self->transcript);
    g_stat(self->result, &self->earlier);
    g_auto(GStrv) arguments = build_arguments(self, weft, subject, folder, output);
    self->process =
        g_subprocess_newv((const char *const *)arguments,
                          G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE |
                              G_SUBPROCESS_FLAGS_STDERR_MERGE,
                          error);
    if (!self->process) {
        release(self);
        return NULL;
    }
    fcntl(output_fd(self), F_SETPIPE_SZ, PIPE_SIZE);
    g_unix_set_fd_nonblocking(output_fd(self), true, NULL);
    g_unix_fd_add_full(G_PRIORITY_DEFAULT_IDLE, output_fd(self), G_IO_IN | G_IO_HUP, on_output,
                       g_rc_box_acquire(self), release);
    g_subprocess_wait_async(self->process, NULL, on_exit_of_process, g_rc_box_acquire(self));
    return self;
}

/* A process that runs as root cannot be signalled from here, but it can see its input end. */
void weft_recording_stop(WeftRecording *self)
{
    self->is_stopped = true;
    g_output_stream_close(g_subprocess_get_stdin_pipe(self->process), NULL, NULL);
}

void weft_recording_destroy(WeftRecording *self)
{
    silence(self);
    weft_recording_stop(self);
    release(self);
}
