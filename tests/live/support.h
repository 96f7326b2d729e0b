/* What the tests that record on the real kernel share. Whatever goes wrong fails the test. */
#pragma once

#include "analysis/import/load.h"
#include "tests/support/run.h"

/* The path of a program that tests/workloads builds. */
#define WORKLOAD(name) (WEFT_BUILD_DIR "/tests/workloads/" name)

#define LIVE_MILLISECOND INT64_C(1000000)

/* Adds a test that is skipped, with the reason, unless it is root and can record everything. */
void live_add_test(const char *path, GTestFunc test);
/* The same check, for a test that was added otherwise: on false it must return. */
bool live_can_record(void);

typedef struct {
    TestFolder *folder;
    const char *path; /* of the recording, in that folder */
    TestRun *run;     /* of the recorder */
    WeftTrace *trace;
} LiveRecording;

/* Runs `weft record -o FILE ARGUMENTS...`, which must exit with 0, and loads the file. */
LiveRecording *live_record(const char *const *arguments);

/* The same in steps, for a test that runs the recorder in its own way. */
LiveRecording *live_recording_create(void);
/* Takes `run`, which must have ended with `status`, and loads the file. */
void live_recording_load(LiveRecording *recording, TestRun *run, int status);
void live_recording_destroy(LiveRecording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LiveRecording, live_recording_destroy)

/* What `weft report --json` makes of it. */
JsonObject *live_report(const LiveRecording *recording);

/* The one thread of the target that has this name. */
const WeftThread *live_thread(const WeftTrace *trace, const char *name);
/* Whether the trace has its exit. It may lack its last switch: a preemptible kernel lets the
 * recorder run, and finish, as soon as it is told of that exit. */
bool live_has_exited(const WeftTrace *trace, const char *name);
WeftShares live_shares(const WeftThread *thread);
unsigned live_count_target_threads(const WeftTrace *trace);

/* Whether a stack has these functions, from the outside in, with any others between them.
 * Each may be a pattern with * in it. */
bool live_stack_has(const WeftTrace *trace, uint32_t stack, const char *const *functions);
/* How many of the target's samples have such a stack. */
unsigned live_count_samples(const WeftTrace *trace, const char *const *functions);
/* The longest of a thread's waits, of which it must have one. */
const WeftWait *live_longest_wait(const WeftThread *thread);

/* A program that runs while the test goes on, in a session of its own. Its output and its errors
 * are read as one text. */
typedef struct {
    GPid pid; /* 0 once it has been waited for */
    int input;
    int output;
    GString *text;
} LiveProcess;

LiveProcess *live_start(const char *const *argv);
LiveProcess *live_start_on_terminal(const char *const *argv);
/* Reads until the text has `part` `count` times. */
void live_await(LiveProcess *process, const char *part, unsigned count);
void live_type(LiveProcess *process, const char *text);
/* Waits until it has ended and nothing writes to its output; `out` and `err` both get the text. */
TestRun *live_finish(LiveProcess *process);
/* Kills its process group, if it was not waited for. */
void live_process_destroy(LiveProcess *process);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LiveProcess, live_process_destroy)

/* Whether the recorder with this pid has a tracefs instance. */
bool live_has_instance(GPid recorder);

/* An ordinary user who needs no account, and the words that run a command as that user. */
#define LIVE_USER 65534
#define AS_USER "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"
/* The words that run a command as sudo would for that user. */
#define AS_IF_BY_SUDO "env", "SUDO_UID=65534", "SUDO_GID=65534"

/* Gives the folder to that user, and returns the path of a copy of `program` in it. The build
 * folder may be one that only root can enter. */
const char *live_lend(TestFolder *folder, const char *program);

/* The folder of a new cgroup that may use a fifth of a CPU. On NULL the test has been skipped. */
char *live_create_limited_cgroup(void);
bool live_write_setting(const char *folder, const char *file, const char *text);
