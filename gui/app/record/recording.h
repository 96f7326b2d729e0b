/* One run of `weft record` or `weft scale`, as root through pkexec where that is needed and there.
 */
#pragma once

#include "gui/app/record/transcript.h"

typedef struct {
    void (*progress)(void *owner); /* a few times a second, while the transcript grows; or NULL */
    void (*done)(void *owner, const char *problem); /* NULL if it went well */
    void *owner;
} WeftRecordingListener;

typedef struct WeftRecording WeftRecording;

/* Whether a recording will go through pkexec. */
bool weft_recording_asks_for_root(void);

/* `subject` holds the arguments that say what to record. The paths are absolute, and the
 * output of a study is a folder. */
WeftRecording *weft_recording_start(bool is_study, const char *const *subject, const char *folder,
                                    const char *output, WeftRecordingListener listener,
                                    GError **error);

const WeftTranscript *weft_recording_transcript(const WeftRecording *recording);

/* Whether there is something to open. A study that ended early may have left some runs. */
bool weft_recording_has_written(const WeftRecording *recording);

/* Ends it as Ctrl-C would. `done` follows when the files are whole. */
void weft_recording_stop(WeftRecording *recording);

/* Stops it, and tells the listener no more. */
void weft_recording_destroy(WeftRecording *recording);
