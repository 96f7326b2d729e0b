/* Reads perf.data: plays its records to the machine in time order. */
#include "analysis/import/events/task_states.h"
#include "analysis/import/perf/common.h"
#include "analysis/import/perf/data_events.h"
#include "analysis/import/perf/data_stacks.h"
#include "analysis/import/perf/readers.h"

#include <inttypes.h>

#define NANOSECONDS_PER_SECOND 1000000000
/* Records between two reports of progress: a few milliseconds' worth. */
#define PROGRESS_STEP 4096
/* Records between two times that memory is given back, each of which is a system call. */
#define RELEASE_STEP (64 * PROGRESS_STEP)
/* Records: far enough ahead to hide a read from memory. */
#define READ_AHEAD 16

static const char *const info_keys[] = {
    [WEFT_PERF_HOST] = "host",
    [WEFT_PERF_KERNEL] = "kernel",
    [WEFT_PERF_ARCHITECTURE] = "architecture",
    [WEFT_PERF_CPU_MODEL] = "cpu_model",
    [WEFT_PERF_COMMAND] = "command",
};

typedef struct {
    WeftPerfFile *file;
    WeftMachine *machine;
    WeftPerfStacks *stacks;
    WeftPerfSwitches switches;
    bool is_timeless;
    WeftPerfSampling usual;
    WeftStretch stretch;
    WeftTargetRecord command;
    int64_t sample_count;
    uint64_t undecoded_count;
} Player;

bool weft_perf_data_recognise(const WeftInput *input)
{
    WeftCursor cursor = weft_cursor(input->data, input->size);
    return weft_cursor_accept(&cursor, WEFT_PERF_MAGIC, strlen(WEFT_PERF_MAGIC));
}

static bool is_clock(const struct perf_event_attr *settings)
{
    return settings->type == PERF_TYPE_SOFTWARE && (settings->config == PERF_COUNT_SW_CPU_CLOCK ||
                                                    settings->config == PERF_COUNT_SW_TASK_CLOCK);
}

/* On a CPU with two kinds of core, the upper half of the setting says which one counts. */
static bool is_same_event(const struct perf_event_attr *a, const struct perf_event_attr *b)
{
    return a->type == b->type && (uint32_t)a->config == (uint32_t)b->config;
}

/* Or else each kind has a type of its own, and only the names show that the event is the same. */
static bool is_same_but_for_unit(const char *a, const char *b)
{
    if (!a || !b)
        return false;
    const WeftName left = weft_perf_event_without_unit((WeftName){a, (uint32_t)strlen(a)});
    const WeftName right = weft_perf_event_without_unit((WeftName){b, (uint32_t)strlen(b)});
    return left.size == right.size && memcmp(left.text, right.text, left.size) == 0;
}

static bool measures_time(const WeftPerfAttribute *attribute)
{
    const struct perf_event_attr cycles = {PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES};
    return is_clock(&attribute->settings) || is_same_event(&attribute->settings, &cycles) ||
           (attribute->name && weft_perf_event_measures_time(attribute->name));
}

/* Samples of several events would not add up, so the profile is of one: of time if possible. */
static const WeftPerfAttribute *choose_profiled(const WeftPerfFile *file)
{
    const WeftPerfAttribute *chosen = NULL;
    for (guint i = 0; i < file->attributes->len; i++) {
        const WeftPerfAttribute *attribute = file->attributes->pdata[i];
        if (attribute->sample_count > 0 && attribute->settings.type != PERF_TYPE_TRACEPOINT &&
            (!chosen || (!measures_time(chosen) && measures_time(attribute))))
            chosen = attribute;
    }
    for (guint i = 0; chosen && i < file->attributes->len; i++) {
        WeftPerfAttribute *attribute = file->attributes->pdata[i];
        attribute->is_profiled = is_same_event(&attribute->settings, &chosen->settings) ||
                                 is_same_but_for_unit(attribute->name, chosen->name);
    }
    return chosen;
}

static bool parse_entry(const WeftPerfFile *file, guint index, WeftPerfRecord *record)
{
    const WeftPerfEntry *entry = &g_array_index(file->entries, WeftPerfEntry, index);
    bool is_whole = weft_perf_file_parse(file, entry->bytes, record);
    record->time = entry->time;
    return is_whole;
}

static WeftPerfSampling find_sampling(const WeftPerfFile *file,
                                      const struct perf_event_attr *settings)
{
    const bool is_sane =
        settings->sample_period > 0 && settings->sample_period <= WEFT_PERF_MAX_PERIOD;
    const int64_t period = is_sane && settings->freq
                               ? NANOSECONDS_PER_SECOND / (int64_t)settings->sample_freq
                               : (int64_t)settings->sample_period;
    if (is_sane && is_clock(settings))
        return (WeftPerfSampling){period, (uint64_t)period};
    WeftPeriodEstimate estimate;
    weft_period_estimate_init(&estimate);
    WeftPerfRecord record;
    for (guint i = 0; i < file->entries->len; i++)
        if (parse_entry(file, i, &record) && record.type == PERF_RECORD_SAMPLE &&
            weft_perf_attribute_of(&record)->is_profiled && weft_perf_record_parse_body(&record))
            weft_period_estimate_add(&estimate, record.tid, record.time, record.sample.period);
    WeftPerfSampling usual = weft_period_estimate_finish(&estimate);
    if (is_sane && settings->freq)
        usual.period = period;
    return usual;
}

static bool is_tracepoint(const WeftPerfRecord *record)
{
    return record->type == PERF_RECORD_SAMPLE && record->settings->type == PERF_TYPE_TRACEPOINT;
}

/* Looks at the first tracepoints for switches, and for the way that they number task states. */
static WeftPerfSwitches find_switches(const WeftPerfFile *file)
{
    bool has_tracepoint = false;
    bool is_shifted = false;
    for (guint i = 0, seen = 0;
         file->tracepoints && i < file->entries->len && seen < WEFT_SHIFT_SEARCH_LIMIT; i++) {
        WeftPerfRecord record;
        WeftSchedEvent event;
        if (!parse_entry(file, i, &record) || !is_tracepoint(&record) ||
            !weft_perf_record_parse_body(&record))
            continue;
        weft_perf_event_decode(file, &record, &event);
        has_tracepoint |= event.kind == WEFT_SCHED_SWITCH;
        seen += has_tracepoint;
        if (weft_task_states_look_shifted(&event, &is_shifted))
            break;
    }
    if (is_shifted)
        weft_tracepoints_unshift_states(file->tracepoints);
    if (file->has_task_switches)
        return WEFT_PERF_TASK_SWITCH_RECORDS;
    if (has_tracepoint)
        return WEFT_PERF_SWITCH_TRACEPOINT;
    return file->has_cpu_switches ? WEFT_PERF_CPU_SWITCH_RECORDS : WEFT_PERF_NO_SWITCHES;
}

static void start_session(Player *player)
{
    const WeftPerfFile *file = player->file;
    const WeftPerfAttribute *profiled = choose_profiled(file);
    WeftSessionRecord session = {.cpu_count = file->cpu_count};
    if (profiled) {
        player->is_timeless = !(profiled->settings.sample_type & PERF_SAMPLE_TIME);
        player->usual = find_sampling(file, &profiled->settings);
        session.sample_period = player->usual.period;
        session.flags |= player->is_timeless ? WEFT_SESSION_TIMELESS : 0;
        session.flags |= profiled->settings.exclude_kernel ? WEFT_SESSION_USER_ONLY : 0;
        if (!(profiled->settings.sample_type & PERF_SAMPLE_CPU))
            weft_perf_target_all(player->machine);
        if (!measures_time(profiled))
            weft_perf_warn_of_event(player->machine, profiled->name ? profiled->name : "a counter");
    }
    weft_machine_add(player->machine, &(WeftRecord){WEFT_RECORD_SESSION, .session = session});
    for (size_t i = 0; i < WEFT_PERF_TEXT_COUNT; i++)
        if (file->texts[i])
            weft_machine_add(
                player->machine,
                &(WeftRecord){WEFT_RECORD_INFO, .info = {info_keys[i], file->texts[i]}});
    player->switches = find_switches(file);
}

/* Tracepoints tell of threads' lives themselves. What perf makes up for the threads that it found
 * running has no time. */
static void add_task(Player *player, WeftTaskRecord task)
{
    weft_machine_suggest_process(player->machine, task.tid, task.pid);
    if (task.name)
        weft_machine_suggest_name(player->machine, task.tid,
                                  (WeftName){task.name, (uint32_t)strlen(task.name)});
    if (task.time > 0 && !player->is_timeless && player->switches != WEFT_PERF_SWITCH_TRACEPOINT)
        weft_machine_add(player->machine, &(WeftRecord){WEFT_RECORD_TASK, .task = task});
}

static void play_name(Player *player, const WeftPerfRecord *record)
{
    bool is_exec = record->misc & PERF_RECORD_MISC_COMM_EXEC;
    if (is_exec)
        weft_perf_stacks_exec(player->stacks, record->pid);
    add_task(player, (WeftTaskRecord){record->time, is_exec ? WEFT_TASK_EXEC : WEFT_TASK_RENAME,
                                      .cpu = record->cpu, .tid = record->tid, .pid = record->pid,
                                      .name = record->name});
    const WeftName name = {record->name, (uint32_t)strlen(record->name)};
    weft_perf_note_name(player->machine, &player->command, record->time, record->tid, name);
    if (player->is_timeless)
        weft_perf_rename(player->machine, record->time, record->tid, name);
}

static void play_fork_or_exit(Player *player, const WeftPerfRecord *record)
{
    bool is_fork = record->type == PERF_RECORD_FORK;
    if (is_fork && !(record->misc & PERF_RECORD_MISC_FORK_EXEC))
        weft_perf_stacks_fork(player->stacks, record->parent.pid, record->pid);
    add_task(player, (WeftTaskRecord){record->time, is_fork ? WEFT_TASK_FORK : WEFT_TASK_EXIT,
                                      .cpu = record->cpu, .tid = record->tid, .pid = record->pid,
                                      .parent_tid = record->parent.tid});
}

/* Returns whether it was an event. */
static bool play_event(Player *player, const WeftPerfRecord *record)
{
    WeftSchedEvent event;
    if (weft_perf_event_decode(player->file, record, &event) != WEFT_DECODED_EVENT) {
        player->undecoded_count++;
        return false;
    }
    weft_perf_feed(player->machine, player->switches, &event);
    weft_perf_stacks_add_wait(player->stacks, record, &event);
    return true;
}

/* Returns whether the record belongs in the list of events. */
static bool play(Player *player, WeftPerfRecord *record)
{
    if (!weft_perf_record_parse_body(record) && record->type != PERF_RECORD_LOST) {
        player->undecoded_count += record->type == PERF_RECORD_SAMPLE;
        return false;
    }
    switch (record->type) {
    case PERF_RECORD_SAMPLE:
        if (is_tracepoint(record)) {
            return play_event(player, record);
        } else if (weft_perf_attribute_of(record)->is_profiled) {
            if (player->is_timeless)
                record->time = ++player->sample_count * player->usual.period;
            if (weft_stretch_needs(&player->stretch, record->time))
                weft_perf_stacks_add_sample(player->stacks, record,
                                            weft_perf_weigh(player->usual, record->sample.period));
        }
        break;
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        return play_event(player, record);
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        weft_perf_stacks_map(player->stacks, record);
        break;
    case PERF_RECORD_COMM:
        play_name(player, record);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        play_fork_or_exit(player, record);
        break;
    case PERF_RECORD_LOST:
        weft_perf_lose(player->machine, player->switches, record->time, record->cpu,
                       record->lost.count);
        break;
    default:
        break;
    }
    return false;
}

bool weft_perf_data_read(const WeftInput *input, GError **error)
{
    g_autoptr(WeftPerfFile) file = weft_perf_file_read(input, error);
    if (!file)
        return false;
    g_autoptr(WeftPerfStacks) stacks = weft_perf_stacks_create(file, input);
    Player player = {.file = file, .machine = input->machine, .stacks = stacks};
    weft_machine_start_jobs(input->machine, MIN(weft_input_threads(input, input->size), 2));
    start_session(&player);
    if (!player.is_timeless)
        player.stretch = weft_input_stretch(input, MAX(input->size, file->unpacked->len));

    WeftPerfEntry *entries = (WeftPerfEntry *)file->entries->data;
    guint event_count = 0;
    for (guint i = 0; i < file->entries->len; i++) {
        if (i % PROGRESS_STEP == 0 &&
            !weft_input_advance(input, (double)i / file->entries->len, error))
            return false;
        if (i % PROGRESS_STEP == 0 && !weft_machine_keep_stretch(input->machine, &player.stretch))
            break;
        if (i % RELEASE_STEP == 0)
            weft_input_release(input, input->data, input->size);
        if (file->entries->len - i > READ_AHEAD) {
            __builtin_prefetch(entries[i + READ_AHEAD].bytes);
            __builtin_prefetch(entries[i + READ_AHEAD].bytes + 64);
        }
        WeftPerfRecord record;
        if (parse_entry(file, i, &record) && play(&player, &record))
            entries[event_count++] = entries[i];
    }
    weft_perf_settle_command(input->machine, &player.command);
    if (player.undecoded_count > 0)
        weft_machine_warn_damaged(
            input->machine,
            "Samples that are damaged, or are of tracepoints whose format the file "
            "lacks, were left out: %" PRIu64 " of them.",
            player.undecoded_count);
    weft_machine_set_events(input->machine,
                            weft_perf_data_events_create(g_steal_pointer(&file), event_count));
    return true;
}
