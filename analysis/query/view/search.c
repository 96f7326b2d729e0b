#include "analysis/query/view/search.h"

#include "analysis/model/index/search.h"
#include "analysis/query/locks.h"

#include <string.h>

typedef enum {
    NOT_JUDGED,
    UNWANTED,
    WANTED,
} Verdict;

typedef struct {
    const WeftTrace *trace;
    WeftSearch *search;
    char *text; /* with its case folded */
    WeftSubject only;
    GHashTable *verdicts[WEFT_SUBJECT_SOURCE + 1]; /* by kind, and then by name */
    bool *has_stack;
    bool *has_lock;
} Searcher;

const char *weft_subject_kind_label(WeftSubjectKind kind)
{
    static const char *const labels[] = {
        [WEFT_SUBJECT_ANY] = "anything",       [WEFT_SUBJECT_FUNCTION] = "function",
        [WEFT_SUBJECT_ZONE] = "zone",          [WEFT_SUBJECT_THREAD] = "thread",
        [WEFT_SUBJECT_LOCK] = "lock",          [WEFT_SUBJECT_OBJECT] = "file or socket",
        [WEFT_SUBJECT_SOURCE] = "source file",
    };
    return labels[kind];
}

/* A name that has the text becomes a subject when it is first met. */
static bool is_wanted(Searcher *searcher, WeftSubjectKind kind, const char *name)
{
    Verdict verdict = GPOINTER_TO_UINT(g_hash_table_lookup(searcher->verdicts[kind], name));
    if (verdict != NOT_JUDGED)
        return verdict == WANTED;
    const WeftSubject subject = {kind, g_string_chunk_insert(searcher->search->names, name)};
    const WeftSubject only = searcher->only;
    g_autofree char *folded = g_utf8_casefold(name, -1);
    verdict = UNWANTED;
    if (*name && strstr(folded, searcher->text)) {
        g_array_append_val(searcher->search->subjects, subject);
        if (only.kind == WEFT_SUBJECT_ANY || (only.kind == kind && g_str_equal(only.name, name)))
            verdict = WANTED;
    }
    g_hash_table_insert(searcher->verdicts[kind], (char *)subject.name, GUINT_TO_POINTER(verdict));
    return verdict == WANTED;
}

/* A function that only wakers' stacks have would be a subject with no match. */
static bool *find_used_stacks(const WeftTrace *trace)
{
    bool *is_used = g_new0(bool, trace->stacks.stack_count);
    for (const WeftThread *t = trace->threads; t < trace->threads + trace->thread_count; t++) {
        for (uint32_t i = 0; i < t->sample_count; i++)
            is_used[t->samples[i].stack] = true;
        for (uint32_t i = 0; i < t->wait_count; i++)
            is_used[t->waits[i].stack] = true;
    }
    for (uint32_t s = trace->stacks.stack_count - 1; weft_stack_has_frame(s); s--)
        is_used[trace->stacks.stacks[s].caller] |= is_used[s];
    return is_used;
}

static void judge_stacks(Searcher *searcher)
{
    const WeftStacks *stacks = &searcher->trace->stacks;
    g_autofree bool *is_used = find_used_stacks(searcher->trace);
    for (uint32_t s = WEFT_STACK_CUT + 1; s < stacks->stack_count; s++) {
        if (!is_used[s])
            continue;
        const bool has_function =
            is_wanted(searcher, WEFT_SUBJECT_FUNCTION, weft_stack_function(stacks, s)->name);
        const bool has_file =
            is_wanted(searcher, WEFT_SUBJECT_SOURCE, weft_stack_frame(stacks, s)->file);
        searcher->has_stack[s] =
            has_function || has_file || searcher->has_stack[stacks->stacks[s].caller];
    }
}

static void add_match(Searcher *searcher, uint32_t thread, WeftRange range)
{
    g_array_append_val(searcher->search->matches, ((WeftMatch){range, thread}));
}

/* Starts a match, or lengthens the last one. */
static void add_piece(Searcher *searcher, uint32_t thread, WeftRange range, bool continues)
{
    GArray *matches = searcher->search->matches;
    if (!continues) {
        add_match(searcher, thread, range);
        return;
    }
    WeftRange *last = &g_array_index(matches, WeftMatch, matches->len - 1).range;
    last->to = MAX(last->to, range.to);
}

static void search_stacks(Searcher *searcher, uint32_t index)
{
    const WeftThread *thread = &searcher->trace->threads[index];
    bool was_inside = false;
    for (uint32_t s = 0, w = 0; s < thread->sample_count || w < thread->wait_count;) {
        const bool is_sample =
            w == thread->wait_count ||
            (s < thread->sample_count &&
             thread->samples[s].time < weft_track_time(&thread->track, thread->waits[w].interval));
        const bool is_inside =
            searcher->has_stack[is_sample ? thread->samples[s].stack : thread->waits[w].stack];
        if (is_inside)
            add_piece(searcher, index,
                      is_sample ? weft_sample_range(searcher->trace, thread, &thread->samples[s])
                                : weft_track_interval(&thread->track, thread->waits[w].interval),
                      was_inside);
        was_inside = is_inside;
        (*(is_sample ? &s : &w))++;
    }
}

static void search_waits(Searcher *searcher, uint32_t index)
{
    const WeftThread *thread = &searcher->trace->threads[index];
    for (const WeftWait *wait = thread->waits; wait < thread->waits + thread->wait_count; wait++) {
        const char *object = weft_wait_object(thread, wait);
        if ((object && is_wanted(searcher, WEFT_SUBJECT_OBJECT, object)) ||
            (wait->lock != WEFT_NONE && searcher->has_lock[wait->lock]))
            add_match(searcher, index, weft_track_interval(&thread->track, wait->interval));
    }
}

static void search_thread(Searcher *searcher, uint32_t index)
{
    const WeftThread *thread = &searcher->trace->threads[index];
    g_autofree char *name = g_strdup_printf("%s (%d)", thread->name, thread->tid);
    if (is_wanted(searcher, WEFT_SUBJECT_THREAD, name))
        add_match(searcher, index, weft_thread_life(thread));
    search_stacks(searcher, index);
    search_waits(searcher, index);
}

static void search_zones(Searcher *searcher)
{
    const WeftZones *zones = &searcher->trace->zones;
    for (guint i = 0; i < zones->zones->len; i++) {
        const WeftZone *zone = &g_array_index(zones->zones, WeftZone, i);
        if (is_wanted(searcher, WEFT_SUBJECT_ZONE, weft_zones_name(zones, zone->name)))
            add_match(searcher, zone->thread, zone->range);
    }
}

static int compare_matches(const void *a, const void *b)
{
    return weft_compare_times(&((const WeftMatch *)a)->range.from,
                              &((const WeftMatch *)b)->range.from);
}

/* The shorter a name, the more of it the text is. */
static int compare_subjects(const void *left, const void *right)
{
    const WeftSubject *a = left, *b = right;
    const int order = WEFT_COMPARE(strlen(a->name), strlen(b->name));
    return order ? order : strcmp(a->name, b->name);
}

static void find_matches(Searcher *searcher, GCancellable *cancellable)
{
    const WeftTrace *trace = searcher->trace;
    judge_stacks(searcher);
    for (uint32_t i = 0; i < trace->lock_count; i++) {
        g_autofree char *label = weft_lock_label(&trace->locks[i]);
        searcher->has_lock[i] = is_wanted(searcher, WEFT_SUBJECT_LOCK, label);
    }
    search_zones(searcher);
    for (uint32_t i = 0; i < trace->thread_count && !g_cancellable_is_cancelled(cancellable); i++)
        search_thread(searcher, i);
}

WeftSearch *weft_search_create(const WeftTrace *trace, const char *text, WeftSubject only,
                               GCancellable *cancellable)
{
    WeftSearch *search = g_new(WeftSearch, 1);
    *search = (WeftSearch){g_array_new(FALSE, FALSE, sizeof(WeftSubject)),
                           g_array_new(FALSE, FALSE, sizeof(WeftMatch)),
                           weft_marks_create(trace, WEFT_MARKS_ANY), g_string_chunk_new(4096)};
    g_autofree char *folded = g_utf8_casefold(text, -1);
    g_autofree bool *has_stack = g_new0(bool, trace->stacks.stack_count);
    g_autofree bool *has_lock = g_new0(bool, trace->lock_count + 1);
    Searcher searcher = {trace, search, folded, only, .has_stack = has_stack, .has_lock = has_lock};
    for (size_t i = 0; i < G_N_ELEMENTS(searcher.verdicts); i++)
        searcher.verdicts[i] = g_hash_table_new(g_str_hash, g_str_equal);
    find_matches(&searcher, cancellable);
    for (size_t i = 0; i < G_N_ELEMENTS(searcher.verdicts); i++)
        g_hash_table_unref(searcher.verdicts[i]);

    g_array_sort(search->subjects, compare_subjects);
    g_array_sort(search->matches, compare_matches);
    for (guint i = 0; i < search->matches->len; i++) {
        const WeftMatch *match = &g_array_index(search->matches, WeftMatch, i);
        weft_marks_add_range(search->marks, match->thread, match->range);
    }
    return search;
}

void weft_search_narrow(WeftSearch *search, WeftRange range)
{
    WeftMatch *matches = (WeftMatch *)search->matches->data;
    guint count = 0;
    for (guint i = 0; i < search->matches->len; i++) {
        if (matches[i].range.from <= range.to && matches[i].range.to >= range.from)
            matches[count++] = matches[i];
    }
    g_array_set_size(search->matches, count);
}

void weft_search_destroy(WeftSearch *search)
{
    g_array_unref(search->subjects);
    g_array_unref(search->matches);
    weft_marks_destroy(search->marks);
    g_string_chunk_free(search->names);
    g_free(search);
}
