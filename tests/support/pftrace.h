/* Makes Perfetto traces. Fields are given by their numbers, and not by the names that the reader
 * has for them, so that a wrong number there shows. */
#pragma once

#include "analysis/model/trace.h"

/* One packet from each line of `text`, in which a field is `8:-5`, `2:'string'`, `1[3 4]` for a
 * packed array, or `66{...}` for a message. */
GBytes *pftrace_from_text(const char *text);

typedef enum {
    PFTRACE_PLAIN,     /* a message for each event, as Android 10 writes */
    PFTRACE_COMPACT,   /* packed arrays of switches and wakings, as traced writes today */
    PFTRACE_SPLIT,     /* for each CPU one bundle of those and one of the rest, as systing writes */
    PFTRACE_UNORDERED, /* plain, with wakings written some events late, as wprof writes */
    PFTRACE_FORM_COUNT,
} PftraceForm;

/* The raw events of a trace that was read from a binary file, but for kernel stacks. A bundle has
 * up to `bundle_size` of them. */
GBytes *pftrace_from_events(const WeftTrace *trace, PftraceForm form, uint32_t bundle_size);

/* The same packets inside compressed ones of about `size` bytes each. */
GBytes *pftrace_compress(GBytes *trace, bool is_zstd, size_t size);
