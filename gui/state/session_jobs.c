/* The parts of a session that take long to compute, and so arrive later. */
#include "gui/state/session_private.h"

typedef struct {
    WeftJob job;
    uint32_t process;
    WeftDocument *retargeted;
} TargetJob;

static void run_target(WeftJob *job)
{
    TargetJob *target = (TargetJob *)job;
    target->retargeted = weft_document_retarget(job->document, target->process);
}

static void show_target(void *owner, WeftJob *job)
{
    WeftSession *self = owner;
    weft_document_unref(self->state.document);
    self->state.document = g_steal_pointer(&((TargetJob *)job)->retargeted);
    g_array_set_size(self->state.threads, 0);
    g_clear_pointer(&self->state.threads_cpus, g_free);
    self->state.function = WEFT_NONE;
    self->state.frame = 0;
    weft_session_announce(self, WEFT_CHANGE_TARGET | WEFT_CHANGE_SCOPE | WEFT_CHANGE_FUNCTION);
}

static void clear_target(WeftJob *job)
{
    g_clear_pointer(&((TargetJob *)job)->retargeted, weft_document_unref);
}

typedef struct {
    WeftJob job;
    WeftHighlight highlight;
    WeftProfileKind profile;
    char *sought;
    WeftSubject subject;
    WeftMarks *marks;
    WeftSearch *search;
} MarksJob;

static void run_highlight(WeftJob *job)
{
    static const WeftMarksStates states[WEFT_PROFILE_KIND_COUNT] = {
        [WEFT_PROFILE_CPU] = WEFT_MARKS_RUNNING,
        [WEFT_PROFILE_WAITING] = WEFT_MARKS_BLOCKED,
        [WEFT_PROFILE_WALL] = WEFT_MARKS_RUNNING | WEFT_MARKS_BLOCKED,
    };
    MarksJob *marks = (MarksJob *)job;
    const WeftTrace *trace = job->document->trace;
    const uint32_t index = marks->highlight.index;
    if (marks->highlight.kind == WEFT_HIGHLIGHT_SEARCH) {
        marks->search = weft_search_create(trace, marks->sought, marks->subject, job->cancellable);
        weft_search_narrow(marks->search, job->document->target->range);
    } else if (marks->highlight.kind == WEFT_HIGHLIGHT_LOCK) {
        marks->marks = weft_marks_of_lock(trace, index);
    } else if (marks->highlight.kind == WEFT_HIGHLIGHT_FUNCTION) {
        marks->marks = weft_marks_of_function(trace, index, states[marks->profile]);
    } else {
        marks->marks = weft_marks_create(trace, WEFT_MARKS_ANY);
        weft_marks_add_range(marks->marks, index, trace->range);
    }
}

static void show_highlight(void *owner, WeftJob *job)
{
    WeftSession *self = owner;
    const WeftSearch *search = self->state.search = ((MarksJob *)job)->search;
    /* A search that finds nothing fades nothing. */
    self->state.marks =
        search && search->matches->len > 0 ? search->marks : ((MarksJob *)job)->marks;
    weft_session_announce(self, WEFT_CHANGE_HIGHLIGHT);
}

static void run_path(WeftJob *job)
{
    ((MarksJob *)job)->marks = weft_marks_of_critical_path(job->scope);
}

static void show_path(void *owner, WeftJob *job)
{
    WeftSession *self = owner;
    self->state.critical_path = ((MarksJob *)job)->marks;
    weft_session_announce(self, WEFT_CHANGE_OVERLAYS);
}

static void clear_marks(WeftJob *job)
{
    MarksJob *marks = (MarksJob *)job;
    g_clear_pointer(&marks->marks, weft_marks_destroy);
    g_clear_pointer(&marks->search, weft_search_destroy);
    g_free(marks->sought);
    g_free((char *)marks->subject.name);
}

static WeftJob *prepare(WeftSession *self, const WeftWorker *worker)
{
    return weft_worker_prepare(worker, self->state.document, weft_session_create_scope(self));
}

void weft_session_find_path(WeftSession *self)
{
    if (self->state.overlays & WEFT_OVERLAY_CRITICAL_PATH) {
        weft_worker_start(self->path_finder, prepare(self, self->path_finder));
    } else {
        weft_worker_cancel(self->path_finder);
        self->state.critical_path = NULL;
    }
}

void weft_session_set_target(WeftSession *self, uint32_t process)
{
    WeftJob *job = prepare(self, self->targeter);
    ((TargetJob *)job)->process = process;
    weft_worker_start(self->targeter, job);
}

void weft_session_find_marks(WeftSession *self)
{
    self->state.search = NULL;
    if (self->state.highlight.kind == WEFT_HIGHLIGHT_NONE) {
        weft_worker_cancel(self->highlighter);
        self->state.marks = NULL;
        weft_session_announce(self, WEFT_CHANGE_HIGHLIGHT);
        return;
    }
    MarksJob *job = (MarksJob *)prepare(self, self->highlighter);
    job->highlight = self->state.highlight;
    job->profile = self->state.profile;
    job->sought = g_strdup(self->state.sought);
    job->subject = self->state.sought_subject;
    job->subject.name = g_strdup(job->subject.name);
    weft_worker_start(self->highlighter, &job->job);
}

void weft_session_init_jobs(WeftSession *self)
{
    static const WeftJobKind target = {sizeof(TargetJob), run_target, show_target, clear_target};
    static const WeftJobKind marks = {sizeof(MarksJob), run_highlight, show_highlight, clear_marks};
    static const WeftJobKind path = {sizeof(MarksJob), run_path, show_path, clear_marks};
    self->targeter = weft_worker_create(&target, self);
    self->highlighter = weft_worker_create(&marks, self);
    self->path_finder = weft_worker_create(&path, self);
}

void weft_session_deinit_jobs(WeftSession *self)
{
    weft_worker_destroy(self->targeter);
    weft_worker_destroy(self->highlighter);
    weft_worker_destroy(self->path_finder);
}
