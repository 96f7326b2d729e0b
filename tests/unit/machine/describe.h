/* Tracks as short text, to compare with what a test expects. */
#pragma once

#include "tests/support/scenario.h"

#include <inttypes.h>

/* Such as "running 0-10, sleeping 10-30", in a scenario's microseconds. */
static inline char *describe_track(const WeftThread *thread)
{
    const WeftTrack *track = &thread->track;
    GString *text = g_string_new(NULL);
    for (uint32_t i = 0; i < track->count; i++)
        g_string_append_printf(text, "%s%s %" PRId64 "-%" PRId64, i ? ", " : "",
                               track->reason[i] == WEFT_REASON_THROTTLED
                                   ? "throttled"
                                   : weft_state_name(track->state[i]),
                               (weft_track_time(track, i) - SCENARIO_START) / US(1),
                               (weft_track_time(track, i + 1) - SCENARIO_START) / US(1));
    return g_string_free(text, FALSE);
}

#define assert_track(thread, expected)                                                             \
    do {                                                                                           \
        g_autofree char *described = describe_track(thread);                                       \
        g_assert_cmpstr(described, ==, expected);                                                  \
    } while (0)
