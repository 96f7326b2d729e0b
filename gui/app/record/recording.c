#include "gui/app/record/recording.h"

#include "analysis/model/text.h"
#include "gui/app/application.h"

#include <glib/gstdio.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define STATUS_MARK "weft-status: "

enum {
    PKEXEC_DISMISSED = 126,
    PKEXEC_REFUSED = 127
};

struct WeftRecording {
    WeftRecordingListener listener; /* zeroed once it has heard the end */
    GSubprocess *process;
    GDataInputStream *messages;
    char *output;
    GStatBuf earlier; /* of a file that was there before; else zeros */
    GString *problem; /* the recorder's last message, and what followed it */
    bool uses_pkexec;
    bool has_exited;
    bool has_fallen_silent;
};

static void clear(void *data)
{
    WeftRecording *self = data;
    g_object_unref(self->messages);
    g_object_unref(self->process);
    g_string_free(self->problem, true);
    g_free(self->output);
}

/* The exit status is the recorded command's, so only the file tells whether recording worked. */
static bool has_written(const WeftRecording *self)
{
    GStatBuf now;
    return g_stat(self->output, &now) == 0 &&
           (now.st_ino != self->earlier.st_ino || now.st_mtime != self->earlier.st_mtime);
}

static const char *explain_failure(const WeftRecording *self)
{
    if (self->problem->len > 0)
        return self->problem->str;
    const int status =
        g_subprocess_get_if_exited(self->process) ? g_subprocess_get_exit_status(self->process) : 0;
    if (self->uses_pkexec && (status == PKEXEC_DISMISSED || status == PKEXEC_REFUSED))
        return "Recording needs an administrator's permission, which was not given. "
               "In a terminal, “sudo weft record” does the same.";
    return "The recorder ended without writing a file. “weft doctor” checks what this machine "
           "permits.";
}

/* The command's children may hold standard error open for long, so success does not wait for it. */
static void finish_if_over(WeftRecording *self)
{
    const WeftRecordingListener listener = self->listener;
    if (!listener.done || !self->has_exited)
        return;
    const bool is_written = has_written(self);
    if (!is_written && !self->has_fallen_silent)
        return;
    self->listener = (WeftRecordingListener){0};
    listener.done(listener.owner, is_written ? NULL : explain_failure(self));
}

static void on_exit_of_process(GObject *process, GAsyncResult *result, void *data)
{
    WeftRecording *self = data;
    g_subprocess_wait_finish(G_SUBPROCESS(process), result, NULL);
    self->has_exited = true;
    finish_if_over(self);
    g_rc_box_release_full(self, clear);
}

static uint64_t read_figure(const char *line, const char *key)
{
    const char *found = strstr(line, key);
    return found ? g_ascii_strtoull(found + strlen(key), NULL, 10) : 0;
}

static void take_line(WeftRecording *self, const char *line)
{
    const char *status = strstr(line, STATUS_MARK);
    if (status && self->listener.progress)
        self->listener.progress(self->listener.owner, (int64_t)read_figure(status, " elapsed_ns="),
                                read_figure(status, " samples="), read_figure(status, " bytes="));
    if (status)
        return;
    fprintf(stderr, "%s\n", line);
    g_autofree char *text = weft_text_clean(line, -1);
    if (g_str_has_prefix(text, "weft: ") && !g_str_has_prefix(text, "weft: Warning"))
        g_string_assign(self->problem, text + strlen("weft: "));
    else if (self->problem->len > 0 && self->problem->len < BUFSIZ)
        g_string_append_printf(self->problem, "\n%s", text);
}

static void on_line(GObject *stream G_GNUC_UNUSED, GAsyncResult *result, void *data)
{
    WeftRecording *self = data;
    g_autofree char *line =
        g_data_input_stream_read_line_finish(self->messages, result, NULL, NULL);
    if (line) {
        take_line(self, line);
        g_data_input_stream_read_line_async(self->messages, G_PRIORITY_DEFAULT_IDLE, NULL, on_line,
                                            self);
        return;
    }
    self->has_fallen_silent = true;
    finish_if_over(self);
    g_rc_box_release_full(self, clear);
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

WeftRecording *weft_recording_start(const char *const *subject, const char *folder,
                                    const char *output, WeftRecordingListener listener,
                                    GError **error)
{
    g_autofree char *weft = find_weft();
    if (!weft) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                    "Cannot find the weft command beside the viewer or on PATH. Install it.");
        return NULL;
    }
    const bool uses_pkexec = weft_recording_asks_for_root();
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (uses_pkexec)
        g_strv_builder_add_many(builder, "pkexec", "--disable-internal-agent", NULL);
    g_strv_builder_add_many(builder, weft, "record", "-o", output, "--no-sudo", "--status-lines",
                            "--stop-on-eof", NULL);
    if (g_str_equal(subject[0], "--")) {
        /* pkexec clears the folder and the environment, which the command is to have. */
        g_autofree char *environment = g_strdup_printf("/proc/%d/environ", getpid());
        g_strv_builder_add_many(builder, "--directory", folder, "--env-file", environment, NULL);
    }
    g_strv_builder_addv(builder, (const char **)subject);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);

    WeftRecording recording = {.listener = listener, .uses_pkexec = uses_pkexec};
    g_stat(output, &recording.earlier);
    recording.process =
        g_subprocess_newv((const char *const *)arguments,
                          G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDERR_PIPE, error);
    if (!recording.process)
        return NULL;
    recording.messages = g_data_input_stream_new(g_subprocess_get_stderr_pipe(recording.process));
    recording.output = g_strdup(output);
    recording.problem = g_string_new(NULL);
    WeftRecording *self = g_rc_box_dup(sizeof recording, &recording);
    g_subprocess_wait_async(self->process, NULL, on_exit_of_process, g_rc_box_acquire(self));
    g_data_input_stream_read_line_async(self->messages, G_PRIORITY_DEFAULT_IDLE, NULL, on_line,
                                        g_rc_box_acquire(self));
    return self;
}

/* A process that runs as root cannot be signalled from here, but it can see its input end. */
void weft_recording_stop(WeftRecording *self)
{
    g_output_stream_close(g_subprocess_get_stdin_pipe(self->process), NULL, NULL);
}

void weft_recording_destroy(WeftRecording *self)
{
    self->listener = (WeftRecordingListener){0};
    weft_recording_stop(self);
    g_rc_box_release_full(self, clear);
}
