#include "analysis/diagnose/run/cache_line_table.h"

/* A line that passes from one thread to another once or twice is a hand-over, not a fight. */
#define MIN_CROSSINGS 3

/* This many repeats tell false from true sharing; a line with fewer goes by its function's. */
#define MIN_REPEATS 6

/* Under false sharing no repeat is foreign. Under true sharing half are, or where one thread wins
 * the line most of the time, nearly all of the crossings. */
#define MIN_FOREIGN_SHARE 0.2

/* A line is a spin lock's if several of its samples, over this share, are in a wait loop. */
#define MIN_SPIN_SHARE 0.2

static Line key_of(const WeftCacheLines *lines, uint32_t thread, const WeftSample *sample)
{
    return (Line){.address = sample->access_address / WEFT_LINE_SIZE * WEFT_LINE_SIZE,
                  .process = lines->trace->threads[thread].process};
}

static int compare_accesses(gconstpointer a, gconstpointer b)
{
    const Access *left = a;
    const Access *right = b;
    if (left->line != right->line)
        return left->line < right->line ? -1 : 1;
    return (left->sample->time > right->sample->time) - (left->sample->time < right->sample->time);
}

static void collect(WeftCacheLines *lines, const WeftScope *scope)
{
    for (uint32_t i = 0; i < scope->thread_count; i++) {
        const WeftThread *thread = &scope->trace->threads[scope->threads[i]];
        const WeftSlice slice = weft_thread_samples(thread, scope->range);
        for (uint32_t k = slice.first; k < slice.end; k++) {
            const WeftSample *sample = &thread->samples[k];
            if (!sample->access_address)
                continue;
            const Line key = key_of(lines, scope->threads[i], sample);
            const Access access = {weft_row_set_add(&lines->lines, &key), scope->threads[i],
                                   sample};
            g_array_append_val(lines->accesses, access);
        }
    }
    g_array_sort(lines->accesses, compare_accesses);
    for (guint i = 0; i < lines->accesses->len; i++) {
        Line *line =
            &g_array_index(lines->lines.rows, Line, g_array_index(lines->accesses, Access, i).line);
        line->accesses = (WeftSlice){line->accesses.end ? line->accesses.first : i, i + 1};
    }
}

static bool is_running(const WeftTrace *trace, uint32_t thread, int64_t time)
{
    const WeftTrack *track = &trace->threads[thread].track;
    const uint32_t index = weft_track_find(track, time);
    return index != WEFT_NONE && track->state[index] == WEFT_STATE_RUNNING;
}

static void examine(const WeftCacheLines *lines, Line *line)
{
    const Access *accesses = (const Access *)lines->accesses->data;
    uint64_t written = 0;
    uint32_t crossings = 0;
    uint32_t spins = 0;
    for (uint32_t i = line->accesses.first; i < line->accesses.end; i++) {
        const Access *access = &accesses[i];
        written |= (uint64_t)access_is_write(access)
                   << access->sample->access_address % WEFT_LINE_SIZE;
        spins += (access->sample->access & WEFT_ACCESS_WAIT_LOOP) != 0;
        crossings += i > line->accesses.first && access[-1].thread != access->thread &&
                     is_running(lines->trace, access[-1].thread, access->sample->time);
    }
    line->is_contended = written && crossings >= MIN_CROSSINGS;
    line->repeats.crossings = line->is_contended ? crossings : 0;
    if (spins > MIN_SPIN_SHARE * (line->accesses.end - line->accesses.first) && spins > 1)
        line->sharing = WEFT_SHARING_SPIN;

    const Access *last[WEFT_LINE_SIZE] = {NULL};
    for (uint32_t i = line->accesses.first; line->is_contended && i < line->accesses.end; i++) {
        const uint64_t offset = accesses[i].sample->access_address % WEFT_LINE_SIZE;
        /* A thread that takes over the memory of one that has ended does not share it. */
        if (last[offset] && (written >> offset & 1) &&
            weft_thread_life(&lines->trace->threads[last[offset]->thread]).to >
                accesses[i].sample->time)
            *(last[offset]->thread == accesses[i].thread ? &line->repeats.own
                                                         : &line->repeats.foreign) += 1;
        last[offset] = &accesses[i];
    }
}

static uint32_t function_of(const WeftCacheLines *lines, const Line *line)
{
    const WeftStacks *stacks = &lines->trace->stacks;
    const uint32_t stack =
        g_array_index(lines->accesses, Access, line->accesses.first).sample->stack;
    return weft_stack_frame(stacks, weft_stack_inner_part(stacks, stack))->function;
}

static WeftSharing judge(Repeats repeats)
{
    const uint32_t count = repeats.own + repeats.foreign;
    if (count < MIN_REPEATS)
        return WEFT_SHARING_NONE;
    return repeats.foreign >= MIN_FOREIGN_SHARE * MIN(count, MAX(repeats.crossings, MIN_REPEATS))
               ? WEFT_SHARING_TRUE
               : WEFT_SHARING_FALSE;
}

WeftCacheLines *weft_cache_lines_create(const WeftScope *scope)
{
    WeftCacheLines *lines = g_new0(WeftCacheLines, 1);
    lines->trace = scope->trace;
    lines->accesses = g_array_new(FALSE, FALSE, sizeof(Access));
    weft_row_set_init(&lines->lines, sizeof(Line), offsetof(Line, accesses));
    collect(lines, scope);

    Line *rows = (Line *)lines->lines.rows->data;
    g_autofree Repeats *by_function = g_new0(Repeats, scope->trace->stacks.function_count);
    for (guint i = 0; i < lines->lines.rows->len; i++) {
        examine(lines, &rows[i]);
        Repeats *repeats = &by_function[function_of(lines, &rows[i])];
        repeats->own += rows[i].repeats.own;
        repeats->crossings += rows[i].repeats.crossings;
        repeats->foreign += rows[i].repeats.foreign;
    }
    for (guint i = 0; i < lines->lines.rows->len; i++) {
        if (rows[i].is_contended && rows[i].sharing == WEFT_SHARING_NONE)
            rows[i].sharing = judge(rows[i].repeats);
        if (!rows[i].is_contended || rows[i].sharing != WEFT_SHARING_NONE)
            continue;
        rows[i].sharing = judge(by_function[function_of(lines, &rows[i])]);
        /* However its function's other lines are used, no byte of this one was seen shared. */
        if (rows[i].sharing == WEFT_SHARING_TRUE && rows[i].repeats.foreign == 0)
            rows[i].sharing = WEFT_SHARING_NONE;
    }
    return lines;
}

void weft_cache_lines_destroy(WeftCacheLines *lines)
{
    weft_row_set_deinit(&lines->lines);
    g_array_unref(lines->accesses);
    g_free(lines);
}

uint32_t weft_cache_lines_find(const WeftCacheLines *lines, uint32_t thread,
                               const WeftSample *sample)
{
    const Line key = key_of(lines, thread, sample);
    return sample->access_address ? weft_row_set_find(&lines->lines, &key) : WEFT_NONE;
}

WeftSharing weft_cache_line_sharing(const WeftCacheLines *lines, uint32_t line)
{
    return line == WEFT_NONE ? WEFT_SHARING_NONE
                             : g_array_index(lines->lines.rows, Line, line).sharing;
}
