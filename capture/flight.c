#include "capture/flight.h"

#include "capture/kernel/clock.h"

#include <signal.h>

/* A file is longer than asked for by up to one segment. Each new one reads the target's threads
 * afresh, so they are not too short. */
#define SEGMENTS_IN_WINDOW 8
#define MIN_SEGMENT (250 * WEFT_CLOCK_MILLISECOND)

/* A file goes on for this long after what caused it, or for a quarter of the window. */
#define MAX_AFTERMATH (250 * WEFT_CLOCK_MILLISECOND)
/* The stacks of the latest moments are still being unwound. */
#define UNWINDING_LAG (100 * WEFT_CLOCK_MILLISECOND)

struct WeftFlight {
    const WeftRecordOptions *options;
    sigset_t signals;
    int64_t segment_start;
    int64_t save_end; /* of the file that is due; or 0 */
    const char *cause;
    uint32_t file_count;
    uint32_t slow_count; /* of the files, those that the limit caused */
    bool has_told_of_size;
};

WeftFlight *weft_flight_create(const WeftRecordOptions *options)
{
    WeftFlight *flight = g_new0(WeftFlight, 1);
    flight->options = options;
    sigemptyset(&flight->signals);
    sigaddset(&flight->signals, SIGUSR1);
    sigprocmask(SIG_BLOCK, &flight->signals, NULL);
    return flight;
}

void weft_flight_destroy(WeftFlight *flight)
{
    g_free(flight);
}

/* "game.weft" gives "game-1.weft", or the next number that no file has. */
static char *choose_path(WeftFlight *flight)
{
    const char *path = flight->options->output_path;
    const size_t stem = strlen(path) - (g_str_has_suffix(path, ".weft") ? strlen(".weft") : 0);
    for (;;) {
        char *numbered = g_strdup_printf("%.*s-%u.weft", (int)stem, path, ++flight->file_count);
        if (!g_file_test(numbered, G_FILE_TEST_EXISTS))
            return numbered;
        g_free(numbered);
    }
}

/* A failure does not end the recording, whose later files may still be written. */
static void save(WeftFlight *flight, WeftOutput *output)
{
    g_autofree char *path = choose_path(flight);
    g_autoptr(GError) error = NULL;
    const WeftEndRecord end = {.time = flight->save_end, .exit_status = -1};
    g_autofree char *notice = weft_output_save_window(output, path, &end, &error)
                                  ? g_strdup_printf("%s: wrote %s.", flight->cause, path)
                                  : g_strdup(error->message);
    const WeftRecordListener *listener = &flight->options->listener;
    if (listener->show_notice)
        listener->show_notice(notice, listener->data);
    flight->save_end = 0;
}

static void advance(WeftFlight *flight, const WeftCapture *capture, WeftSources *sources)
{
    const int64_t now = weft_clock_now();
    flight->segment_start = now;
    if (!weft_output_advance_window(capture->output, now, now - flight->options->flight.window) &&
        !flight->has_told_of_size) {
        flight->has_told_of_size = true;
        weft_output_warn(capture->output,
                         "Events came so fast that less time was kept than --last asks for. "
                         "--only-target or a lower -F makes room.");
    }
    weft_sources_restate(sources, now);
}

void weft_flight_step(WeftFlight *flight, const WeftCapture *capture, WeftSources *sources,
                      const WeftRound *round)
{
    const int64_t drained = round->time;
    const WeftFlightOptions *options = &flight->options->flight;
    if (flight->save_end == 0 && sigtimedwait(&flight->signals, NULL, &(struct timespec){0}) > 0) {
        flight->save_end = drained;
        flight->cause = "Asked by a signal";
    }
    /* One that ends after the file which is due extends that file. */
    if (round->is_over_limit && flight->save_end != 0) {
        flight->save_end = MAX(flight->save_end, drained);
    } else if (round->is_over_limit && flight->slow_count < options->most_files) {
        flight->save_end = drained + MIN(MAX_AFTERMATH, options->window / 4);
        flight->cause = ++flight->slow_count < options->most_files
                            ? "Over the limit"
                            : "Over the limit, for the last time that --max-files allows";
    }
    const int64_t segment = MAX(options->window / SEGMENTS_IN_WINDOW, MIN_SEGMENT);
    const bool is_full = weft_output_is_segment_full(capture->output);
    flight->segment_start = MAX(flight->segment_start, capture->session.start);
    /* While a file is due, its start stays where it is. */
    if (flight->save_end != 0 && (drained >= flight->save_end + UNWINDING_LAG || is_full ||
                                  drained - flight->segment_start > segment + options->window)) {
        flight->save_end = MIN(flight->save_end, drained);
        save(flight, capture->output);
    }
    if (flight->save_end == 0 && (is_full || drained - flight->segment_start >= segment))
        advance(flight, capture, sources);
}
