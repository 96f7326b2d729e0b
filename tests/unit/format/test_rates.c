/* A recording whose sampling rate fell opens as if it had had the last rate throughout. */
#include "analysis/import/load.h"
#include "format/writer.h"

#include <sys/mman.h>
#include <unistd.h>

#define PERIOD INT64_C(1000000)
/* Periods of the first rate, for which each rate lasts. */
#define PHASE 400

/* Two threads run throughout, each on its own CPU, and their samples take turns in the file. */
static WeftTrace *load_phases(uint32_t phase_count)
{
    const int fd = memfd_create("rates", 0);
    g_autoptr(WeftWriter) writer = weft_writer_create(fd, "memory");
    weft_writer_add_record(
        writer,
        &(WeftRecord){WEFT_RECORD_SESSION,
                      .session = {.start = PERIOD, .cpu_count = 2, .sample_period = PERIOD}});
    int64_t time = PERIOD;
    for (uint32_t halvings = 0; halvings < phase_count; halvings++) {
        for (int i = 0; i < PHASE >> halvings; i++) {
            time += PERIOD << halvings;
            for (uint32_t cpu = 0; cpu < 2; cpu++) {
                const WeftSampleRecord sample = {time, cpu, 10 + (int32_t)cpu, 10,
                                                 .halvings = halvings};
                weft_writer_add_record(writer, &(WeftRecord){WEFT_RECORD_SAMPLE, .sample = sample});
            }
        }
        g_assert_true(weft_writer_flush(writer, NULL));
    }
    weft_writer_add_record(writer, &(WeftRecord){WEFT_RECORD_END, .end = {.time = time + 1}});
    g_assert_true(weft_writer_flush(writer, NULL));

    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, FALSE, NULL);
    g_autoptr(GBytes) bytes = g_mapped_file_get_bytes(file);
    close(fd);
    return weft_trace_load_bytes(bytes, "memory", NULL, NULL);
}

static void test_samples_are_evenly_spaced(void)
{
    for (uint32_t phase_count = 1; phase_count <= 3; phase_count++) {
        g_autoptr(WeftTrace) trace = load_phases(phase_count);
        g_assert_cmpint(trace->sample_period, ==, PERIOD << (phase_count - 1));
        g_assert_cmpuint(trace->thread_count, ==, 2);
        for (const WeftThread *thread = trace->threads; thread < trace->threads + 2; thread++) {
            g_assert_cmpint(thread->sample_count * trace->sample_period, ==,
                            PERIOD * PHASE * phase_count);
            for (uint32_t i = 1; i < thread->sample_count; i++)
                g_assert_cmpint(thread->samples[i].time - thread->samples[i - 1].time, ==,
                                trace->sample_period);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/rates/samples-are-evenly-spaced", test_samples_are_evenly_spaced);
    return g_test_run();
}
