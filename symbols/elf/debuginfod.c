#include "symbols/elf/debuginfod.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>

/* Seconds without a byte. A server may need a few to unpack a file from its package. The library's
 * own limit is 90, for each of three tries at each file. */
#define DEFAULT_PATIENCE 15

typedef int ProgressFunction(void *client, long done, long size);

typedef struct {
    WeftDebuginfod *debuginfod;
    const char *name;
    int64_t patience; /* microseconds */
    int64_t deadline;
    int64_t done;       /* bytes */
    int64_t last_count; /* of those, or of steps */
    bool has_begun;
    bool has_timed_out;
} Download;

#define LIBRARY "libdebuginfod.so.1"

static int note_progress(void *client, long done, long size)
{
    void *library = dlopen(LIBRARY, RTLD_LAZY | RTLD_NOLOAD);
    void *(*get_data)(void *) = dlsym(library, "debuginfod_get_user_data");
    Download *download = get_data(client);
    dlclose(library);
    WeftDebuginfod *debuginfod = download->debuginfod;
    const int64_t now = g_get_monotonic_time();
    /* Without a size, `done` counts the library's own steps, one by one, until bytes arrive. */
    if (size > 0 ? done != download->done : done > download->last_count + 1) {
        download->done = done;
        download->deadline = now + download->patience;
    }
    download->last_count = done;
    download->has_begun = true;
    download->has_timed_out |= now > download->deadline;
    debuginfod->has_given_up |=
        download->has_timed_out ||
        !debuginfod->watch(debuginfod->data, download->name, WEFT_DOWNLOAD_RUNNING, download->done,
                           MAX(size, 0));
    return debuginfod->has_given_up;
}

/* The client library brings in an HTTP stack, so it is loaded only for those who use it. */
static int fetch(Download *download, const char *build_id)
{
    void *library = dlopen(LIBRARY, RTLD_LAZY | RTLD_NODELETE);
    if (!library)
        return -1;
    void *(*begin)(void) = dlsym(library, "debuginfod_begin");
    void (*watch)(void *, ProgressFunction *) = dlsym(library, "debuginfod_set_progressfn");
    int (*find)(void *, const char *, int, char **) = dlsym(library, "debuginfod_find_debuginfo");
    void (*set_data)(void *, void *) = dlsym(library, "debuginfod_set_user_data");
    void (*end)(void *) = dlsym(library, "debuginfod_end");
    void *client = begin && watch && set_data && find && end ? begin() : NULL;
    int fd = -1;
    if (client) {
        set_data(client, download);
        watch(client, note_progress);
        fd = find(client, build_id, 0, NULL);
        end(client);
    }
    dlclose(library);
    return MAX(fd, -1);
}

static int open_cached(const char *build_id)
{
    const char *chosen = g_getenv("DEBUGINFOD_CACHE_PATH");
    g_autofree char *path = chosen ? g_build_filename(chosen, build_id, "debuginfo", NULL)
                                   : g_build_filename(g_get_user_cache_dir(), "debuginfod_client",
                                                      build_id, "debuginfo", NULL);
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

int weft_debuginfod_open(WeftDebuginfod *debuginfod, const char *name, const char *build_id)
{
    const char *servers = g_getenv("DEBUGINFOD_URLS");
    if (!servers || !*servers || !*build_id || build_id[strspn(build_id, "0123456789abcdef")])
        return -1;
    if (!debuginfod->watch || debuginfod->has_given_up)
        return open_cached(build_id);

    const char *timeout = g_getenv("DEBUGINFOD_TIMEOUT");
    gint64 seconds = DEFAULT_PATIENCE;
    if (timeout && g_ascii_string_to_signed(timeout, 10, INT32_MIN, INT32_MAX, &seconds, NULL) &&
        seconds <= 0)
        seconds = INT32_MAX;
    Download download = {debuginfod, name, .patience = seconds * G_USEC_PER_SEC};
    download.deadline = g_get_monotonic_time() + download.patience;
    const int fd = fetch(&download, build_id);
    /* With DEBUGINFOD_TIMEOUT, the library may be the first to notice. */
    download.has_timed_out |= fd < 0 && g_get_monotonic_time() > download.deadline;
    debuginfod->has_given_up |= download.has_timed_out;
    if (download.has_begun)
        debuginfod->watch(debuginfod->data, name,
                          download.has_timed_out ? WEFT_DOWNLOAD_TIMED_OUT : WEFT_DOWNLOAD_ENDED,
                          download.done, download.done);
    return fd;
}
