/* Opens a trace of any format that Weft reads, which it recognises by content. */
#pragma once

#include "analysis/model/trace.h"

#include <gio/gio.h>

/* When to ask the servers in DEBUGINFOD_URLS for debug files. */
typedef enum {
    WEFT_DOWNLOAD_TO_NAME, /* where code is being named: for other tools' files, and with symbol
                              paths */
    WEFT_DOWNLOAD_ALWAYS,  /* also for the unnamed frames of a recording */
    WEFT_DOWNLOAD_NEVER,
} WeftDownloadPolicy;

typedef struct {
    const char *const *symbol_paths; /* binaries, debug files or folders of them; or NULL */
    GCancellable *cancellable;       /* or NULL */
    void (*progress)(double fraction, void *data); /* called on the loading thread; or NULL */
    void *progress_data;
    const char *const *own_patterns; /* of code to blame ahead of any other; or NULL */
    const char *primitives;          /* the path of the user's declarations; or NULL */
    WeftDownloadPolicy downloads;
    /* Called like `progress`, with bytes that are 0 until a server answers. `name` is safe to show,
     * and NULL once its download has ended. May be NULL. */
    void (*show_download)(const char *name, int64_t done, int64_t size, void *data);
    /* Unless it is empty, the only part that is needed, in nanoseconds from the trace's start. The
     * rest is left out of a file whose binary events take at least `min_stretch_size` bytes. */
    WeftRange stretch;
    uint64_t min_stretch_size;
    uint32_t threads; /* that read the events; with 0, as many as pay. The trace is the same. */
} WeftLoadOptions;

/* "-" is standard input, and `options` may be NULL. A file that is cut or damaged opens as far as
 * it can be trusted, with a warning. */
WeftTrace *weft_trace_load(const char *path, const WeftLoadOptions *options, GError **error);

/* The same from memory. `name` is for messages. */
WeftTrace *weft_trace_load_bytes(GBytes *bytes, const char *name, const WeftLoadOptions *options,
                                 GError **error);
