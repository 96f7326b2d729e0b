#include "analysis/notes/store.h"

#include "analysis/model/text.h"
#include "analysis/notes/file.h"
#include "format/file/output.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define ENDING ".notes"

/* A fingerprint covers the file's size, and this many bytes at its start, middle and end. Two
 * recordings may share their headers, but not the times of their events. */
#define SAMPLE_SIZE (64 << 10)
#define FINGERPRINT_DIGITS 32

/* Microseconds. A change holds the lock for milliseconds, so any longer holder is not Weft. */
#define LOCK_PATIENCE (INT64_C(5) * G_USEC_PER_SEC)
#define LOCK_INTERVAL 2000

static char *digest(const void *bytes, size_t size)
{
    char *digits = g_compute_checksum_for_data(G_CHECKSUM_SHA256, bytes, size);
    digits[FINGERPRINT_DIGITS] = '\0';
    return digits;
}

static char *fingerprint_file(const char *path)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    const off_t size = MAX(lseek(fd, 0, SEEK_END), 0);
    g_autoptr(GString) taken = g_string_new(NULL);
    g_autofree char *sample = g_malloc(SAMPLE_SIZE);
    g_string_printf(taken, "%" PRId64 "\n", (int64_t)size);
    for (int half = 0; half <= 2; half++) {
        const ssize_t count = pread(fd, sample, SAMPLE_SIZE, MAX(size - SAMPLE_SIZE, 0) * half / 2);
        g_string_append_len(taken, sample, MAX(count, 0));
    }
    if (fd >= 0)
        close(fd);
    return digest(taken->str, taken->len);
}

/* A pipe cannot be read again. These facts do not depend on how much of it was loaded. */
static char *fingerprint_trace(const WeftTrace *trace)
{
    g_autofree char *facts =
        g_strdup_printf("%s %" PRId64 " %u %d %" PRIu64, trace->format, trace->range.from,
                        trace->cpu_count, trace->thread_count > 0 ? trace->threads[0].tid : 0,
                        trace->contents & WEFT_HAS_SWITCHES ? 0 : trace->counters.samples);
    return digest(facts, strlen(facts));
}

WeftNoteStore *weft_note_store_create(const char *path, const WeftTrace *trace)
{
    WeftNoteStore *store = g_new0(WeftNoteStore, 1);
    if (path && !g_str_equal(path, "-") && g_file_test(path, G_FILE_TEST_IS_REGULAR))
        store->trace_path = realpath(path, NULL);
    const char *file = store->trace_path;
    store->path = file ? g_strconcat(file, ENDING, NULL) : NULL;
    store->fingerprint = file ? fingerprint_file(file) : fingerprint_trace(trace);
    store->is_private = !file || weft_file_is_private(file);
    g_autofree char *key = file ? digest(file, strlen(file)) : g_strdup(store->fingerprint);
    store->spare_path = g_strconcat(g_get_user_data_dir(), "/weft/notes/", key, ENDING, NULL);
    return store;
}

void weft_note_store_destroy(WeftNoteStore *store)
{
    free(store->trace_path);
    g_free(store->path);
    g_free(store->spare_path);
    g_free(store->fingerprint);
    g_free(store);
}

bool weft_note_store_is_private(const WeftNoteStore *store)
{
    return store->is_private || weft_file_is_private(store->trace_path);
}

/* Applies a file's lists to the notes found so far. Returns how many entries it had. */
static guint read_file(const WeftNoteStore *store, const char *path, WeftNotesFound *found)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(JsonObject) file = weft_note_file_read(path, &error);
    g_autoptr(GArray) added = weft_notes_create();
    g_autoptr(GArray) removed = weft_notes_create();
    const uint32_t invalid =
        weft_note_file_list(file, store->fingerprint, WEFT_NOTES_PRESENT, added);
    weft_note_file_list(file, store->fingerprint, WEFT_NOTES_DELETED, removed);
    weft_note_file_list_earlier(file, store->fingerprint, found->earlier);
    weft_notes_change(found->notes, removed, added);
    if (error && !found->problem) {
        found->problem = g_strdup(error->message);
    } else if (invalid > 0 && !found->problem) {
        g_autofree char *name = weft_text_clean(path, -1);
        found->problem = g_strdup_printf(
            "%u of the notes in %s cannot be shown. Each needs a name and a start_ns, and may have "
            "a later end_ns and a tid.",
            invalid, name);
    }
    return added->len + removed->len;
}

void weft_note_store_read(const WeftNoteStore *store, WeftNotesFound *found)
{
    *found = (WeftNotesFound){weft_notes_create(), weft_notes_create(), NULL, false, false};
    if (store->path)
        found->is_private =
            read_file(store, store->path, found) > 0 && weft_file_is_private(store->path);
    found->has_spare = read_file(store, store->spare_path, found) > 0;
}

void weft_notes_found_deinit(WeftNotesFound *found)
{
    g_clear_pointer(&found->notes, g_array_unref);
    g_clear_pointer(&found->earlier, g_array_unref);
    g_clear_pointer(&found->problem, g_free);
}

/* The files are replaced as they change, so the lock is on the folder. Closing the result, which
 * may be -1, releases it. */
static int lock_folder_of(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    const int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const int64_t deadline = g_get_monotonic_time() + LOCK_PATIENCE;
    while (flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK &&
           g_get_monotonic_time() < deadline)
        g_usleep(LOCK_INTERVAL);
    return fd;
}

/* Writes the changes that `spare` holds beside the trace. */
static bool move_over(const WeftNoteStore *store, JsonObject *spare)
{
    g_autoptr(JsonObject) file = store->path ? weft_note_file_read(store->path, NULL) : NULL;
    if (!file)
        return false;
    g_autoptr(GArray) added = weft_notes_create();
    g_autoptr(GArray) removed = weft_notes_create();
    weft_note_file_list(spare, store->fingerprint, WEFT_NOTES_PRESENT, added);
    weft_note_file_list(spare, store->fingerprint, WEFT_NOTES_DELETED, removed);
    weft_note_file_change(file, store->fingerprint, WEFT_NOTES_PRESENT, removed, added);
    return weft_note_file_write(file, store->path, weft_note_store_is_private(store), NULL);
}

static bool write_spare(const WeftNoteStore *store, JsonObject *spare, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(store->spare_path);
    g_mkdir_with_parents(folder, 0700);
    /* For whoever finds the file. */
    g_autofree char *name = weft_text_clean(store->trace_path ? store->trace_path : "-", -1);
    json_object_set_string_member(spare, "trace", name);
    return weft_note_file_write(spare, store->spare_path, true, error);
}

static bool change_locked(const WeftNoteStore *store, const GArray *removed, const GArray *added,
                          GError **error)
{
    g_autoptr(GError) damage = NULL;
    g_autoptr(JsonObject) spare = weft_note_file_read(store->spare_path, &damage);
    if (!spare)
        spare = weft_note_file_create();
    weft_note_file_change(spare, store->fingerprint, WEFT_NOTES_PRESENT, removed, added);
    weft_note_file_change(spare, store->fingerprint, WEFT_NOTES_DELETED, NULL, removed);
    weft_note_file_change(spare, store->fingerprint, WEFT_NOTES_DELETED, added, NULL);
    const bool is_moved = move_over(store, spare);
    if (damage) {
        if (!is_moved)
            g_propagate_error(error, g_steal_pointer(&damage));
        return is_moved;
    }
    if (is_moved && !weft_note_file_forget(spare, store->fingerprint)) {
        g_unlink(store->spare_path);
        return true;
    }
    return write_spare(store, spare, error);
}

bool weft_note_store_change(const WeftNoteStore *store, const GArray *removed, const GArray *added,
                            GError **error)
{
    const int lock = lock_folder_of(store->path ? store->path : store->spare_path);
    const bool is_saved = change_locked(store, removed, added, error);
    if (lock >= 0)
        close(lock);
    return is_saved;
}
