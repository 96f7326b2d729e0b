/* weft record */
#include "capture/recorder.h"
#include "cli/command.h"
#include "cli/counter_events.h"
#include "cli/record_display.h"
#include "cli/sudo.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEFAULT_OUTPUT "recording.weft"
#define NANOSECONDS_PER_SECOND 1e9
#define MAX_SECONDS 1e9

/* The command line, as typed. */
typedef struct {
    char *output, *frequency, *duration, *cgroup, *stack_kib, *buffer_kib;
    char *cpus, *directory, *environment_file;
    char *last, *slower_than, *max_files, *shared_setup;
    GStrv counter_events, pids, events, probes, frames;
    gboolean counters, all, jit, only_target, stop_on_eof, as_root, no_sudo, quiet, status_lines;
    gboolean system;
} Arguments;

static void clear_arguments(Arguments *arguments)
{
    g_free(arguments->output);
    g_free(arguments->frequency);
    g_free(arguments->duration);
    g_free(arguments->cgroup);
    g_free(arguments->stack_kib);
    g_free(arguments->buffer_kib);
    g_free(arguments->cpus);
    g_free(arguments->directory);
    g_free(arguments->environment_file);
    g_strfreev(arguments->counter_events);
    g_strfreev(arguments->pids);
    g_strfreev(arguments->events);
    g_strfreev(arguments->probes);
    g_strfreev(arguments->frames);
    g_free(arguments->last);
    g_free(arguments->slower_than);
    g_free(arguments->max_files);
    g_free(arguments->shared_setup);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, clear_arguments)

static GOptionContext *create_context(Arguments *into)
{
    const GOptionArg text = G_OPTION_ARG_FILENAME, list = G_OPTION_ARG_FILENAME_ARRAY;
    const GOptionArg flag = G_OPTION_ARG_NONE;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, text, &into->output, "Write to FILE (default: " DEFAULT_OUTPUT ")",
         "FILE"},
        {"pid", 'p', 0, list, &into->pids, "Record running processes and their children",
         "PID,..."},
        {"cgroup", 0, 0, text, &into->cgroup, "Record the processes of a cgroup", "PATH"},
        {"all", 'a', 0, flag, &into->all, "Sample every process", NULL},
        {"duration", 'd', 0, text, &into->duration, "Stop after this long", "SECONDS"},
        {"frequency", 'F', 0, text, &into->frequency,
         "Samples a second (default: " G_STRINGIFY(WEFT_DEFAULT_FREQUENCY) ", then fewer)", "HZ"},
        {"system", 0, 0, flag, &into->system, "Add interrupts, idle states, disks and the GPU",
         NULL},
        {"event", 'e', 0, list, &into->events, "Add tracepoints: SYSTEM:NAME, NAME or a glob",
         "EVENT"},
        {"counters", 0, 0, flag, &into->counters, "Sample cycles, instructions and cache misses",
         NULL},
        WEFT_COUNTER_EVENT_OPTION(&into->counter_events),
        {"probe", 0, 0, list, &into->probes, "Make each call a zone", "[FILE:]FUNCTION"},
        {"frame", 0, 0, list, &into->frames, "Make the time between calls a frame",
         "[FILE:]FUNCTION"},
        {"jit", 0, 0, flag, &into->jit, "Have Java and Node name the code they generate", NULL},
        {"last", 0, 0, text, &into->last, "Keep only this long; SIGUSR1 saves it", "SECONDS"},
        {"slower-than", 0, 0, text, &into->slower_than,
         "Also save it if a frame or zone takes longer", "[NAME=]MS"},
        {"max-files", 0, 0, text, &into->max_files,
         "Do that this often at most (default: " G_STRINGIFY(WEFT_DEFAULT_MOST_FILES) ")", "N"},
        {"only-target", 0, 0, flag, &into->only_target, "Leave out other processes' events", NULL},
        {"stack-size", 0, 0, text, &into->stack_kib,
         "Unwind through this much stack (default: " G_STRINGIFY(WEFT_DEFAULT_STACK_KIB) ")",
         "KIB"},
        {"buffer-size", 0, 0, text, &into->buffer_kib, "Buffer this much of each CPU's events",
         "KIB"},
        {"cpus", 0, 0, text, &into->cpus, "Confine the command to these CPUs", "LIST"},
        {"directory", 0, 0, text, &into->directory, "Run the command in this folder", "DIR"},
        {"env-file", 0, 0, text, &into->environment_file,
         "Give it this environment (/proc/PID/environ)", "FILE"},
        {"as-root", 0, 0, flag, &into->as_root, "Under sudo, run the command as root too", NULL},
        {"no-sudo", 0, 0, flag, &into->no_sudo, "Do not offer to go through sudo", NULL},
        {"stop-on-eof", 0, 0, flag, &into->stop_on_eof, "Stop when standard input ends", NULL},
        {"status-lines", 0, 0, flag, &into->status_lines, "Print the status for a program to read",
         NULL},
        {"quiet", 'q', 0, flag, &into->quiet, "Print only errors", NULL},
        /* Only `weft scale` gives this, to the recorders that it starts. */
        {"shared-setup", 0, G_OPTION_FLAG_HIDDEN, text, &into->shared_setup, NULL, NULL},
        G_OPTION_ENTRY_NULL,
    };
    GOptionContext *context = g_option_context_new("[-- COMMAND...]");
    g_option_context_set_strict_posix(context, TRUE);
    g_option_context_add_main_entries(context, entries, NULL);
    g_option_context_set_summary(
        context,
        "Records how the threads of a command, a running process or the whole machine run\n"
        "and wait. Under sudo, the command and the file belong to you and not to root.");
    g_option_context_set_description(
        context, "Examples:\n"
                 "  sudo weft record -o app.weft -- ./app --threads 4\n"
                 "  sudo weft record -p 1234 -d 10\n"
                 "  sudo weft record --frame draw --slower-than 40 -- ./game\n");
    return context;
}

static bool parse_duration(const char *option, const char *text, int64_t *duration)
{
    if (!text)
        return true;
    char *end;
    const double seconds = g_ascii_strtod(text, &end);
    if (*end || !(seconds > 0 && seconds <= MAX_SECONDS)) {
        weft_command_misuse("%s takes a number of seconds above 0, not `%s`.", option, text);
        return false;
    }
    *duration = MAX((int64_t)(seconds * NANOSECONDS_PER_SECOND), 1);
    return true;
}

/* Cuts the name off --slower-than, and lends it to the options. */
static bool parse_flight(Arguments *arguments, WeftFlightOptions *flight)
{
    char *limit = arguments->slower_than;
    char *equals = limit ? strrchr(limit, '=') : NULL;
    if (limit) {
        char *end;
        const double seconds = g_ascii_strtod(equals ? equals + 1 : limit, &end) / 1000;
        if ((*end && !g_str_equal(end, "ms")) || !(seconds > 0 && seconds <= MAX_SECONDS)) {
            weft_command_misuse("--slower-than takes milliseconds, as 40 or NAME=40, not `%s`.",
                                limit);
            return false;
        }
        flight->limit = MAX((int64_t)(seconds * NANOSECONDS_PER_SECOND), 1);
        flight->window =
            (int64_t)(MAX(WEFT_DEFAULT_WINDOW_SECONDS, 2 * seconds) * NANOSECONDS_PER_SECOND);
    }
    if (equals) {
        *equals = '\0';
        flight->limited_name = limit;
    }
    flight->most_files = WEFT_DEFAULT_MOST_FILES;
    return parse_duration("--last", arguments->last, &flight->window) &&
           weft_command_parse_count("--max-files", arguments->max_files, UINT32_MAX,
                                    &flight->most_files);
}

/* Splits every value at its commas, and at the white space that pgrep and pidof print. */
static GStrv split_all(GStrv values)
{
    g_autofree char *joined = values ? g_strjoinv(",", values) : NULL;
    return joined ? g_strsplit_set(joined, ", \n", 0) : NULL;
}

static bool parse_pids(GStrv values, GArray *pids)
{
    g_auto(GStrv) words = split_all(values);
    if (words && !words[0]) {
        weft_command_misuse("-p takes a process id, but was given nothing.");
        return false;
    }
    for (char **word = words; word && *word; word++) {
        uint32_t pid = 0;
        if (!weft_command_parse_count("-p", *word, INT32_MAX, &pid))
            return false;
        g_array_append_val(pids, pid);
    }
    return true;
}

static const char *find_conflict(const Arguments *arguments, bool has_command)
{
    const bool is_attaching = arguments->pids || arguments->cgroup;
    if (!has_command && !is_attaching && !arguments->all)
        return "Say what to record: `-- COMMAND`, -p PID, --cgroup PATH or -a.";
    if (g_strcmp0(arguments->output, "-") == 0)
        return "A recording cannot go to standard output. Name a file with -o.";
    if (arguments->all && is_attaching)
        return "-a samples every process, so it cannot go with -p or --cgroup.";
    if (arguments->all && arguments->only_target)
        return "-a samples every process, so it cannot go with --only-target.";
    if (arguments->system && arguments->only_target)
        return "--system needs the events of the whole machine, so it cannot go with "
               "--only-target.";
    if (!has_command && (arguments->cpus || arguments->directory || arguments->environment_file))
        return "--cpus, --directory and --env-file need a command to apply to.";
    if (arguments->jit && (!has_command || is_attaching))
        return "--jit sets up a command that Weft starts. For a JVM that is running, use `jcmd PID "
               "Compiler.perfmap` before recording it.";
    if (arguments->slower_than && !has_command && !arguments->probes && !arguments->frames)
        return "--slower-than needs frames or zones: add --frame or --probe.";
    if (arguments->max_files && !arguments->slower_than)
        return "--max-files goes with --slower-than.";
    return NULL;
}

/* sudo cleans the environment, so this process stays, and lends the command its own. */
static int record_through_sudo(char **typed, bool has_command)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *environment = g_strdup_printf("--env-file=/proc/%d/environ", getpid());
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "sudo", "--", self, "record", has_command ? environment : NULL,
                            NULL);
    g_strv_builder_addv(builder, (const char **)typed + 1);
    g_auto(GStrv) argv = g_strv_builder_end(builder);

    g_autoptr(GError) error = NULL;
    GPid pid;
    if (!g_spawn_async(NULL, argv, NULL,
                       G_SPAWN_SEARCH_PATH | G_SPAWN_CHILD_INHERITS_STDIN |
                           G_SPAWN_DO_NOT_REAP_CHILD,
                       NULL, NULL, &pid, &error))
        return weft_command_fail(error);
    signal(SIGINT, SIG_IGN);
    signal(SIGQUIT, SIG_IGN);
    int status = 0;
    waitpid(pid, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static int record(WeftRecordOptions *options, const Arguments *arguments)
{
    WeftRecordDisplay display = {.is_quiet = arguments->quiet,
                                 .is_for_program = arguments->status_lines};
    options->listener = weft_record_display_listener(&display);
    g_autoptr(GError) error = NULL;
    WeftRecordResult result;
    const bool is_whole = weft_record(options, &result, &error);
    weft_record_display_clear(&display);
    if (!is_whole)
        return weft_command_fail(error);
    weft_record_display_summarise(&display, options->output_path, &result.status);
    return result.exit_status;
}

int weft_command_record(int argc, char **argv)
{
    g_auto(GStrv) typed = g_strdupv(argv);
    g_auto(Arguments) arguments = {0};
    g_autoptr(GOptionContext) context = create_context(&arguments);
    if (!weft_command_parse(context, &argc, &argv))
        return WEFT_EXIT_USAGE;
    char **command = argv + 1 + (argc > 1 && g_str_equal(argv[1], "--"));
    const bool has_command = command < argv + argc;
    const char *conflict = find_conflict(&arguments, has_command);
    if (conflict)
        return weft_command_misuse("%s", conflict);

    g_autoptr(GArray) pids = g_array_new(FALSE, FALSE, sizeof(int32_t));
    g_auto(GStrv) events = split_all(arguments.events);
    WeftRecordOptions options = {
        .output_path = arguments.output ? arguments.output : DEFAULT_OUTPUT,
        .command = {has_command ? (const char *const *)command : NULL, arguments.directory,
                    arguments.environment_file, arguments.cpus, arguments.stop_on_eof, NULL},
        .cgroup = arguments.cgroup,
        .samples_everything = arguments.all,
        .keeps_only_target = arguments.only_target,
        .stack_kib = arguments.jit ? WEFT_MAX_STACK_KIB : WEFT_DEFAULT_STACK_KIB,
        .records_system = arguments.system,
        .events = (const char *const *)events,
        .probes = (const char *const *)arguments.probes,
        .frames = (const char *const *)arguments.frames,
        .has_counters = arguments.counters || arguments.counter_events,
        .stops_at_eof = arguments.stop_on_eof,
        .names_generated_code = arguments.jit,
        .stays_root = arguments.as_root,
        .shared_setup = arguments.shared_setup,
    };
    if (!parse_pids(arguments.pids, pids) ||
        !weft_counter_events_parse(arguments.counter_events, options.counter_events) ||
        !parse_duration("-d", arguments.duration, &options.duration) ||
        !parse_flight(&arguments, &options.flight) ||
        !weft_command_parse_count("-F", arguments.frequency, WEFT_MAX_FREQUENCY,
                                  &options.frequency) ||
        !weft_command_parse_count("--stack-size", arguments.stack_kib, WEFT_MAX_STACK_KIB,
                                  &options.stack_kib) ||
        !weft_command_parse_count("--buffer-size", arguments.buffer_kib, WEFT_MAX_BUFFER_KIB,
                                  &options.buffer_kib))
        return WEFT_EXIT_USAGE;
    options.pids = (const int32_t *)(void *)pids->data;
    options.pid_count = pids->len;

    if (!arguments.no_sudo && weft_sudo_offer())
        return record_through_sudo(typed, has_command);
    return record(&options, &arguments);
}
