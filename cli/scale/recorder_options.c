#include "cli/scale/recorder_options.h"

#include "capture/recorder.h"
#include "cli/command.h"
#include "cli/counter_events.h"

#include <string.h>
#include <unistd.h>

void weft_recorder_options_init(WeftRecorderOptions *options, GOptionContext *context)
{
    const GOptionArg text = G_OPTION_ARG_FILENAME, flag = G_OPTION_ARG_NONE;
    const GOptionEntry entries[] = {
        {"pid", 'p', 0, G_OPTION_ARG_FILENAME_ARRAY, &options->pids,
         "Explain this server, with the command as its load", "PID,..."},
        {"cgroup", 0, 0, text, &options->cgroup, "The same for the processes of a cgroup", "PATH"},
        {"frequency", 'F', 0, text, &options->frequency,
         "Samples a second (default: " G_STRINGIFY(WEFT_DEFAULT_FREQUENCY) ")", "HZ"},
        {"stack-size", 0, 0, text, &options->stack_kib,
         "Unwind through this much stack (default: " G_STRINGIFY(WEFT_DEFAULT_STACK_KIB) ")",
         "KIB"},
        {"buffer-size", 0, 0, text, &options->buffer_kib, "Buffer this much of each CPU's events",
         "KIB"},
        {"no-counters", 0, 0, flag, &options->omits_counters, "Do not sample the hardware counters",
         NULL},
        WEFT_COUNTER_EVENT_OPTION(&options->counter_events),
        {"jit", 0, 0, flag, &options->jit, "Have Java and Node name the code they generate", NULL},
        {"env-file", 0, 0, text, &options->environment_file, "Give the command this environment",
         "FILE"},
        {"as-root", 0, 0, flag, &options->as_root, "Under sudo, run the command as root too", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_option_context_add_main_entries(context, entries, NULL);
}

void weft_recorder_options_deinit(WeftRecorderOptions *options)
{
    g_strfreev(options->counter_events);
    g_strfreev(options->pids);
    g_free(options->cgroup);
    g_free(options->frequency);
    g_free(options->stack_kib);
    g_free(options->buffer_kib);
    g_free(options->environment_file);
    g_strfreev(options->words);
}

static const char *find_conflict(const WeftRecorderOptions *options, const WeftLauncher *launcher)
{
    if (options->as_root && geteuid() != 0)
        return "--as-root needs root for every run. Start the study with `sudo weft scale`.";
    if (options->omits_counters && options->counter_events)
        return "--counter-event cannot go with --no-counters.";
    if (!launcher->has_server)
        return NULL;
    if (launcher->sweeps_cpus)
        return "--cpus confines a command that Weft starts, and not a running server. Vary the "
               "load with --threads instead.";
    if (options->jit)
        return "--jit sets up a command that Weft starts. For a JVM that is running, use `jcmd PID "
               "Compiler.perfmap` before the study.";
    g_autofree char *line = g_strjoinv(" ", (char **)launcher->command);
    if (!strstr(line, "{threads}") &&
        !(launcher->prepare && strstr(launcher->prepare, "{threads}")))
        return "Every run would put the same load on the server. Put {threads} where the command "
               "takes its number of clients.";
    return NULL;
}

static void add_option(GStrvBuilder *words, const char *name, const char *value)
{
    if (value)
        g_strv_builder_add_many(words, name, value, NULL);
}

bool weft_recorder_options_apply(WeftRecorderOptions *options, WeftLauncher *launcher,
                                 uint32_t most_threads)
{
    launcher->has_server = options->pids || options->cgroup;
    launcher->stays_root = options->as_root;
    launcher->environment_file = options->environment_file;
    const char *conflict = find_conflict(options, launcher);
    if (conflict) {
        weft_command_misuse("%s", conflict);
        return false;
    }
    uint32_t number = 0;
    WeftCounterEvent events[WEFT_COUNTER_KINDS];
    if (!weft_counter_events_parse(options->counter_events, events) ||
        !weft_command_parse_count("-F", options->frequency, WEFT_MAX_FREQUENCY, &number) ||
        !weft_command_parse_count("--stack-size", options->stack_kib, WEFT_MAX_STACK_KIB,
                                  &number) ||
        !weft_command_parse_count("--buffer-size", options->buffer_kib, WEFT_MAX_BUFFER_KIB,
                                  &number))
        return false;

    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    /* A stated rate holds for the whole run, so every run has the same evidence. */
    g_autofree char *usual =
        g_strdup_printf("%u", weft_shared_frequency(MIN(most_threads, launcher->cpus->len)));
    add_option(words, "-F", options->frequency ? options->frequency : usual);
    for (char **pids = options->pids; pids && *pids; pids++)
        add_option(words, "-p", *pids);
    add_option(words, "--cgroup", options->cgroup);
    add_option(words, "--stack-size", options->stack_kib);
    add_option(words, "--buffer-size", options->buffer_kib);
    for (char **event = options->counter_events; event && *event; event++)
        add_option(words, "--counter-event", *event);
    if (!options->omits_counters && weft_recorder_has_counters())
        g_strv_builder_add(words, "--counters");
    if (options->jit)
        g_strv_builder_add(words, "--jit");
    if (options->as_root)
        g_strv_builder_add(words, "--as-root");
    options->words = g_strv_builder_end(words);
    launcher->recorder_options = (const char *const *)options->words;
    return true;
}
