/* One run of `weft record`, as root through pkexec where that is needed and there. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    void (*progress)(void *owner, int64_t elapsed, uint64_t samples, uint64_t bytes);
    void (*done)(void *owner, const char *problem); /* NULL if the file was written */
    void *owner;
} WeftRecordingListener;

typedef struct WeftRecording WeftRecording;

/* Whether a recording will go through pkexec. */
bool weft_recording_asks_for_root(void);

/* `subject` holds the arguments that say what to record. The paths are absolute. */
WeftRecording *weft_recording_start(const char *const *subject, const char *folder,
                                    const char *output, WeftRecordingListener listener,
                                    GError **error);

/* Ends it as Ctrl-C would. `done` follows when the file is whole. */
void weft_recording_stop(WeftRecording *recording);

/* Stops it, and tells the listener no more. */
void weft_recording_destroy(WeftRecording *recording);
