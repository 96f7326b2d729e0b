#include "gui/widgets/labels.h"

char *weft_label_thread(const WeftTrace *trace, uint32_t thread)
{
    return g_strdup_printf("%s (%d)", trace->threads[thread].name, trace->threads[thread].tid);
}

char *weft_label_process(const WeftTrace *trace, uint32_t index)
{
    const WeftProcess *process = &trace->processes[index];
    return process->pid > 0 ? g_strdup_printf("%s (%d)", process->name, process->pid)
                            : g_strdup(process->name);
}

static char *describe_wait(const WeftTrace *trace, const WeftThread *thread, uint32_t interval)
{
    const WeftReason reason = thread->track.reason[interval];
    const uint32_t lock = weft_thread_wait(thread, interval)->lock;
    if (lock != WEFT_NONE && trace->locks[lock].name)
        return g_strdup_printf("Waiting for %s (%s)", trace->locks[lock].name,
                               weft_reason_label(reason));
    const char *object = weft_wait_object(thread, weft_thread_wait(thread, interval));
    if (object)
        return g_strdup_printf("Waiting for %s (%s)", object, weft_reason_label(reason));
    if (reason != WEFT_REASON_UNKNOWN)
        return g_strdup_printf("Waiting: %s", weft_reason_label(reason));
    return g_strdup(thread->track.state[interval] == WEFT_STATE_UNINTERRUPTIBLE
                        ? "Asleep, uninterruptibly"
                        : "Asleep");
}

char *weft_label_interval(const WeftTrace *trace, uint32_t index, uint32_t interval)
{
    const WeftThread *thread = &trace->threads[index];
    const WeftState state = thread->track.state[interval];
    const uint32_t cpu = thread->track.detail[interval];
    if (weft_state_is_blocked(state))
        return describe_wait(trace, thread, interval);
    if (state == WEFT_STATE_UNKNOWN)
        return g_strdup("No data");
    if (thread->track.reason[interval] == WEFT_REASON_THROTTLED)
        return g_strdup("Throttled by a CPU quota");
    if (state == WEFT_STATE_RUNNING)
        return cpu < trace->cpu_count ? g_strdup_printf("Running on CPU %u", cpu)
                                      : g_strdup("Running");
    return g_strdup_printf("%s, waiting for a CPU",
                           state == WEFT_STATE_WOKEN ? "Woken" : "Preempted");
}

char *weft_label_waker(const WeftTrace *trace, const WeftWait *wait)
{
    switch ((WeftWakerKind)wait->waker_kind) {
    case WEFT_WAKER_THREAD:
        return wait->waker != WEFT_NONE ? weft_label_thread(trace, wait->waker) : NULL;
    case WEFT_WAKER_TIMER:
        return g_strdup("a timer");
    case WEFT_WAKER_IRQ:
        if (wait->waker >= trace->devices->len)
            return g_strdup("an interrupt");
        return g_strdup_printf("an interrupt (%s)",
                               (const char *)g_ptr_array_index(trace->devices, wait->waker));
    default:
        return NULL;
    }
}

char *weft_label_count(uint64_t count, const char *noun)
{
    const char *ending = count != 1 && g_str_has_suffix(noun, "s") ? "es" : weft_plural(count);
    return g_strdup_printf("%s %s%s", weft_format_count(count).text, noun, ending);
}

char *weft_label_share(int64_t time, int64_t whole)
{
    return g_strdup_printf("%s  %s", weft_format_duration(time).text,
                           weft_format_whole_percent(time, whole).text);
}

char *weft_label_change(int64_t change)
{
    const char *sign = change < 0 ? "−" : "+";
    return g_strconcat(change != 0 ? sign : "", weft_format_duration(llabs(change)).text, NULL);
}

WeftFigure weft_label_instant(const WeftTrace *trace, int64_t time, int64_t resolution)
{
    return weft_format_seconds(time - trace->range.from, MAX(resolution, 1));
}

char *weft_label_place(const WeftStacks *stacks, uint32_t stack)
{
    const WeftFrame *frame = weft_stack_frame(stacks, stack);
    if (frame->line == 0)
        return g_strdup(stacks->modules[weft_stack_function(stacks, stack)->module].name);
    g_autofree char *file = g_path_get_basename(frame->file);
    return g_strdup_printf("%s:%u", file, frame->line);
}

char *weft_label_stack(const WeftStacks *stacks, uint32_t stack)
{
    GString *text = g_string_new(NULL);
    for (; weft_stack_has_frame(stack); stack = stacks->stacks[stack].caller) {
        g_autofree char *place = weft_label_place(stacks, stack);
        g_string_append_printf(text, "%s  %s\n", weft_stack_function(stacks, stack)->name, place);
    }
    if (stack == WEFT_STACK_CUT)
        g_string_append(text, "(the outer frames are missing)\n");
    return g_string_free(text, false);
}

char *weft_label_sentence(const char *sentence)
{
    g_autoptr(GRegex) command = g_regex_new("`([^`]*)`", 0, 0, NULL);
    g_autofree char *valid = g_utf8_make_valid(sentence, -1);
    return g_regex_replace(command, valid, -1, 0, "“\\1”", 0, NULL);
}

char *weft_label_shorten(const char *text, long length)
{
    if (g_utf8_strlen(text, -1) <= length)
        return g_strdup(text);
    g_autofree char *start = g_utf8_substring(text, 0, length - 1);
    return g_strconcat(start, "…", NULL);
}
