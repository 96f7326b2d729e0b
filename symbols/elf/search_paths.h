/* Where an unwinder looks for binaries, debug files and JIT maps. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int32_t pid;      /* which may have ended by now */
    const char *path; /* in that process's mount namespace, without " (deleted)" */
    uint64_t start;   /* where the process maps the file, which names it in /proc/PID/map_files; */
    uint64_t end;     /* both are 0 for a file that it does not map, such as a debug file */
    uint64_t inode;   /* if not 0, what tells the file from others where there is no build id */
} WeftFileRequest;

typedef enum {
    WEFT_DOWNLOAD_RUNNING,
    WEFT_DOWNLOAD_ENDED,
    WEFT_DOWNLOAD_TIMED_OUT, /* and no other will be tried */
} WeftDownloadStage;

/* Told often of the debug file for `name` while it is fetched, and once at the end. The sizes are
 * bytes, and 0 until the server answers. Returns whether to go on. */
typedef bool WeftDownloadWatch(void *data, const char *name, WeftDownloadStage stage, int64_t done,
                               int64_t size);

typedef struct {
    /* Opens a process's file for reading, or returns -1; the unwinder closes it. If this is NULL,
     * fails or gives a file with another build id, the path is tried as it stands. */
    int (*open_file)(void *data, const WeftFileRequest *request);
    /* The same for the process's /tmp/perf-PID.map, whose name has the pid that it knows itself
     * by. If this is NULL, that path is opened with `pid` in it. */
    int (*open_jit_map)(void *data, int32_t pid);
    WeftDownloadWatch *watch_download; /* if this is NULL, nothing is downloaded */
    void *data;
    const char *const *symbol_paths; /* more binaries, debug files or folders of them; or NULL */
    /* The processes are running here and now. Their vDSO is then this process's, and their files
     * are opened as soon as they are mapped, before they can be deleted. */
    bool is_live;
} WeftFileSources;
