/* Reads the arguments and the MPI rank of the target's processes, which tell namesakes apart. */
#include "capture/sources/source.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* A server's child gives itself a title soon after its fork, so each process is read in this many
 * rounds. */
#define READINGS 4
/* This keeps a round short among very many processes. */
#define READINGS_PER_ROUND 256

/* In bytes. A compiler's source file comes after all its options. */
#define MAX_ARGUMENTS_SIZE 16384
#define MAX_ENVIRONMENT_SIZE 65536

static const char *const rank_variables[] = {
    "OMPI_COMM_WORLD_RANK=", "PMIX_RANK=", "PMI_RANK=", "MV2_COMM_WORLD_RANK=", "SLURM_PROCID=",
};

/* A file of strings that each end in NUL, with tabs between them instead; empty if it is gone. */
static char *read_strings(int32_t pid, const char *name, size_t limit)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    char *text = g_malloc(limit + 1);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t size = fd < 0 ? 0 : read(fd, text, limit);
    if (fd >= 0)
        close(fd);
    for (ssize_t i = 0; i < size; i++) {
        if (text[i] == '\0')
            text[i] = '\t';
    }
    text[MAX(size, 0)] = '\0';
    return g_strchomp(text);
}

static int32_t read_rank(int32_t pid)
{
    g_autofree char *environment = read_strings(pid, "environ", MAX_ENVIRONMENT_SIZE);
    for (size_t i = 0; i < G_N_ELEMENTS(rank_variables); i++) {
        const char *setting = strstr(environment, rank_variables[i]);
        if (setting && (setting == environment || setting[-1] == '\t'))
            return (int32_t)MIN(g_ascii_strtoull(setting + strlen(rank_variables[i]), NULL, 10),
                                INT32_MAX);
    }
    return -1;
}

static void read_process(WeftCapture *capture, WeftTaskGroup *process)
{
    g_autofree char *arguments = read_strings(process->pid, "cmdline", MAX_ARGUMENTS_SIZE);
    const int32_t pid = weft_pid_map_kernel(capture->pid_map, process->pid);
    const bool is_first = process->argument_readings++ == 0;
    if (!*arguments || pid == 0 || (!is_first && g_str_hash(arguments) == process->arguments_hash))
        return;
    process->arguments_hash = g_str_hash(arguments);
    const WeftProcessRecord record = {weft_clock_now(), pid, arguments, read_rank(process->pid)};
    weft_output_add(capture->output, &(WeftRecord){WEFT_RECORD_PROCESS, .process = record});
}

static void drain(void *state, G_GNUC_UNUSED WeftRound *round)
{
    WeftCapture *capture = *(WeftCapture **)state;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, capture->tasks.processes);
    unsigned count = 0;
    for (void *value;
         count < READINGS_PER_ROUND && g_hash_table_iter_next(&iterator, NULL, &value);) {
        WeftTaskGroup *process = value;
        if (process->is_target && !process->is_held && process->live_threads > 0 &&
            process->argument_readings < READINGS) {
            read_process(capture, process);
            count++;
        }
    }
}

static void restate(void *state, G_GNUC_UNUSED int64_t now)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, (*(WeftCapture **)state)->tasks.processes);
    for (void *value; g_hash_table_iter_next(&iterator, NULL, &value);)
        ((WeftTaskGroup *)value)->argument_readings = 0;
}

const WeftSource weft_arguments_source = {
    .state_size = sizeof(WeftCapture *),
    .drain = drain,
    .restate = restate,
};
