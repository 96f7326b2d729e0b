/* What the live tests of waits share. */
#pragma once

#include "tests/live/support.h"

#define WAITS(name) WORKLOAD("waits/" name)

/* Ahead of whatever else the machine is doing. */
#define URGENTLY "nice", "-n", "-19"

/* Records as on a machine with no debug packages, where libc has only its exported names. */
static inline LiveRecording *record_without_debug_files(const char *program, const char *argument)
{
    LiveRecording *recording = live_recording_create();
    const char *script =
        "[ ! -d /usr/lib/debug ] || mount -t tmpfs none /usr/lib/debug; exec \"$@\"";
    live_recording_load(
        recording,
        test_run(ARGS("unshare", "--mount", "sh", "-c", script, "sh", WEFT_PROGRAM, "record", "-o",
                      recording->path, "--", URGENTLY, program, argument)),
        0);
    return recording;
}

static inline const char *blamed_name(const WeftTrace *trace, uint32_t stack)
{
    return weft_stack_function(&trace->stacks, weft_stack_blamed_part(&trace->stacks, stack))->name;
}
