/* Small Perfetto traces for pftrace_from_text(), each in the manner of one kind of writer. */
#pragma once

/* traced on a phone: a process tree, atrace's marks, a blocked reason, and the machine's events. */
extern const char perfetto_android_example[];
/* traced_perf: samples on another clock, state that is cleared and lost, and symbols at the end. */
extern const char perfetto_samples_example[];
/* The SDK: a clock that counts from event to event, and slices and counters on several tracks. */
extern const char perfetto_tracks_example[];
/* wprof: a schedule made of track events alone. */
extern const char perfetto_wprof_example[];
