#include "gui/state/session_private.h"

#include "analysis/model/index/search.h"

typedef struct {
    WeftRange view;
    WeftRange selection;
    WeftSpan span;
    GArray *threads;
    char *threads_cpus;
} Place;

static void clear_place(void *data)
{
    Place *place = data;
    g_array_unref(place->threads);
    g_free(place->threads_cpus);
}

G_DEFINE_FINAL_TYPE(WeftSession, weft_session, G_TYPE_OBJECT)

static unsigned changed_signal;

void weft_session_announce(WeftSession *self, WeftSessionChange changes)
{
    if (changes & WEFT_CHANGE_SCOPE)
        weft_session_find_path(self);
    g_signal_emit(self, changed_signal, 0, changes);
}

static void weft_session_finalize(GObject *object)
{
    WeftSession *self = WEFT_SESSION(object);
    weft_session_deinit_jobs(self);
    g_array_unref(self->history[WEFT_HISTORY_BACK]);
    g_array_unref(self->history[WEFT_HISTORY_FORWARD]);
    g_array_unref(self->state.threads);
    g_free(self->state.threads_cpus);
    g_free(self->state.sought);
    g_free((char *)self->state.sought_subject.name);
    weft_document_unref(self->state.document);
    G_OBJECT_CLASS(weft_session_parent_class)->finalize(object);
}

static void weft_session_class_init(WeftSessionClass *class)
{
    G_OBJECT_CLASS(class)->finalize = weft_session_finalize;
    changed_signal = g_signal_new("changed", WEFT_TYPE_SESSION, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                  NULL, G_TYPE_NONE, 1, G_TYPE_UINT);
}

static void weft_session_init(WeftSession *self)
{
    self->state = (WeftSessionState){
        .threads = g_array_new(false, false, sizeof(uint32_t)),
        .span = WEFT_NO_SPAN,
        .pointer = WEFT_NO_TIME,
        .markers = {WEFT_NO_TIME, WEFT_NO_TIME},
        .function = WEFT_NONE,
        .overlays = WEFT_OVERLAY_HOTSPOTS | WEFT_OVERLAY_WAKEUPS,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(self->history); i++) {
        self->history[i] = g_array_new(false, false, sizeof(Place));
        g_array_set_clear_func(self->history[i], clear_place);
    }
    weft_session_init_jobs(self);
}

WeftSession *weft_session_new(WeftDocument *document)
{
    WeftSession *self = g_object_new(WEFT_TYPE_SESSION, NULL);
    self->state.document = weft_document_ref(document);
    self->state.trace = document->trace;
    weft_session_set_extent(self, weft_range_length(document->target->range));
    return self;
}

const WeftSessionState *weft_session_state(WeftSession *self)
{
    return &self->state;
}

void weft_session_follow(WeftSession *self, GCallback follow, void *follower)
{
    g_signal_connect_object(self, "changed", follow, follower, G_CONNECT_SWAPPED);
}

WeftScope *weft_session_create_scope(WeftSession *self)
{
    const WeftSessionState *state = &self->state;
    WeftScope *scope = weft_scope_copy(state->document->target);
    if (weft_range_length(state->selection) > 0)
        scope->range = state->selection;
    if (state->threads->len > 0)
        weft_scope_set_threads(scope, &g_array_index(state->threads, uint32_t, 0),
                               state->threads->len);
    return scope;
}

/* Where `thread` is, or belongs, among the selected ones. */
static uint32_t place_of_thread(const GArray *threads, uint32_t thread)
{
    return WEFT_BISECT(i, threads->len, g_array_index(threads, uint32_t, i) < thread);
}

bool weft_session_has_thread(WeftSession *self, uint32_t thread)
{
    const GArray *threads = self->state.threads;
    const uint32_t place = place_of_thread(threads, thread);
    return place < threads->len && g_array_index(threads, uint32_t, place) == thread;
}

void weft_session_set_extent(WeftSession *self, int64_t length)
{
    const int64_t start = self->state.document->target->range.from;
    self->state.extent = (WeftRange){start, start + MAX(length, WEFT_SHORTEST_VIEW_NS)};
    weft_session_set_view(self, self->state.extent);
}

void weft_session_set_view(WeftSession *self, WeftRange view)
{
    const WeftRange extent = self->state.extent;
    const int64_t length =
        CLAMP(weft_range_length(view), WEFT_SHORTEST_VIEW_NS, weft_range_length(extent));
    const int64_t from = CLAMP(view.from, extent.from, extent.to - length);
    if (from == self->state.view.from && from + length == self->state.view.to)
        return;
    self->state.view = (WeftRange){from, from + length};
    weft_session_announce(self, WEFT_CHANGE_VIEW);
}

void weft_session_set_selection(WeftSession *self, WeftRange selection)
{
    selection = weft_range_intersect(selection, self->state.document->target->range);
    if (weft_range_length(selection) == 0)
        selection = (WeftRange){0};
    if (selection.from == self->state.selection.from && selection.to == self->state.selection.to)
        return;
    self->state.selection = selection;
    weft_session_announce(self, WEFT_CHANGE_SCOPE);
}

void weft_session_set_threads(WeftSession *self, const uint32_t *threads, uint32_t count)
{
    weft_session_set_threads_of(self, threads, count, NULL);
}

void weft_session_set_threads_of(WeftSession *self, const uint32_t *threads, uint32_t count,
                                 const char *cpus)
{
    GArray *selected = self->state.threads;
    if (count == selected->len && g_strcmp0(cpus, self->state.threads_cpus) == 0 &&
        (count == 0 || memcmp(threads, selected->data, count * sizeof *threads) == 0))
        return;
    g_free(self->state.threads_cpus);
    self->state.threads_cpus = count > 0 ? g_strdup(cpus) : NULL;
    g_array_set_size(selected, 0);
    for (uint32_t i = 0; i < count; i++) {
        if (!weft_session_has_thread(self, threads[i]))
            g_array_insert_val(selected, place_of_thread(selected, threads[i]), threads[i]);
    }
    weft_session_announce(self, WEFT_CHANGE_SCOPE);
}

void weft_session_toggle_thread(WeftSession *self, uint32_t thread)
{
    GArray *selected = self->state.threads;
    g_clear_pointer(&self->state.threads_cpus, g_free);
    if (weft_session_has_thread(self, thread))
        g_array_remove_index(selected, place_of_thread(selected, thread));
    else
        g_array_insert_val(selected, place_of_thread(selected, thread), thread);
    weft_session_announce(self, WEFT_CHANGE_SCOPE);
}

void weft_session_set_span(WeftSession *self, WeftSpan span)
{
    if (span.thread == self->state.span.thread && span.interval == self->state.span.interval)
        return;
    self->state.span = span;
    weft_session_announce(self, WEFT_CHANGE_SPAN);
}

void weft_session_set_pointer(WeftSession *self, int64_t time)
{
    self->state.pointer = time;
}

void weft_session_set_marker(WeftSession *self, uint32_t marker, int64_t time)
{
    self->state.markers[marker] = time;
    weft_session_announce(self, WEFT_CHANGE_MARKERS);
}

void weft_session_set_profile(WeftSession *self, WeftProfileKind kind)
{
    if (kind == self->state.profile)
        return;
    self->state.profile = kind;
    weft_session_announce(self, WEFT_CHANGE_PROFILE);
    if (self->state.highlight.kind == WEFT_HIGHLIGHT_FUNCTION)
        weft_session_find_marks(self);
}

void weft_session_set_overlays(WeftSession *self, WeftOverlay overlays)
{
    self->state.overlays = overlays;
    weft_session_find_path(self);
    weft_session_announce(self, WEFT_CHANGE_OVERLAYS);
}

void weft_session_set_function(WeftSession *self, uint32_t function)
{
    if (function == self->state.function)
        return;
    self->state.function = function;
    self->state.frame = 0;
    weft_session_announce(self, WEFT_CHANGE_FUNCTION);
}

void weft_session_set_frame(WeftSession *self, uint32_t frame)
{
    self->state.function = self->state.trace->stacks.frames[frame].function;
    self->state.frame = frame;
    weft_session_announce(self, WEFT_CHANGE_FUNCTION);
}

void weft_session_set_highlight(WeftSession *self, WeftHighlight highlight)
{
    if (highlight.kind == WEFT_HIGHLIGHT_FUNCTION) {
        if (weft_profile_is_placeholder(&self->state.trace->stacks, highlight.index))
            highlight.kind = WEFT_HIGHLIGHT_NONE;
        else
            weft_session_set_function(self, highlight.index);
    }
    self->state.highlight = highlight;
    weft_session_find_marks(self);
}

void weft_session_search(WeftSession *self, const char *text, WeftSubject only)
{
    g_autofree char *last_text G_GNUC_UNUSED = self->state.sought;
    g_autofree char *last_name G_GNUC_UNUSED = (char *)self->state.sought_subject.name;
    self->state.sought = g_strdup(text);
    self->state.sought_subject = (WeftSubject){only.kind, g_strdup(only.name)};
    weft_session_set_highlight(
        self, (WeftHighlight){*text ? WEFT_HIGHLIGHT_SEARCH : WEFT_HIGHLIGHT_NONE, 0});
}

void weft_session_reveal(WeftSession *self)
{
    weft_session_announce(self, WEFT_CHANGE_REVEAL);
}

uint32_t weft_session_lock(const WeftSessionState *state)
{
    const WeftLockTracks *locks = state->document->locks;
    const WeftWait *wait = weft_span_wait(state->trace, state->span);
    if (wait && wait->interval == state->span.interval && weft_lock_tracks_find(locks, wait->lock))
        return wait->lock;
    const bool is_highlighted = state->highlight.kind == WEFT_HIGHLIGHT_LOCK &&
                                weft_lock_tracks_find(locks, state->highlight.index);
    return is_highlighted ? state->highlight.index : WEFT_NONE;
}

void weft_session_show_lock(WeftSession *self, uint32_t lock)
{
    weft_session_set_highlight(self, (WeftHighlight){WEFT_HIGHLIGHT_LOCK, lock});
    weft_session_announce(self, WEFT_CHANGE_LOCK_LANE);
}

static void push_place(WeftSession *self, WeftHistoryDirection direction)
{
    const WeftSessionState *state = &self->state;
    const Place here = {state->view, state->selection, state->span, g_array_copy(state->threads),
                        g_strdup(state->threads_cpus)};
    g_array_append_val(self->history[direction], here);
}

void weft_session_remember(WeftSession *self)
{
    push_place(self, WEFT_HISTORY_BACK);
    g_array_set_size(self->history[WEFT_HISTORY_FORWARD], 0);
    weft_session_announce(self, WEFT_CHANGE_HISTORY);
}

uint32_t weft_session_history_depth(WeftSession *self)
{
    return self->history[WEFT_HISTORY_BACK]->len;
}

bool weft_session_can_navigate(WeftSession *self, WeftHistoryDirection direction)
{
    return self->history[direction]->len > 0;
}

void weft_session_navigate(WeftSession *self, WeftHistoryDirection direction)
{
    GArray *places = self->history[direction];
    if (places->len == 0)
        return;
    push_place(self, direction == WEFT_HISTORY_BACK ? WEFT_HISTORY_FORWARD : WEFT_HISTORY_BACK);
    const Place place = g_array_index(places, Place, places->len - 1);
    weft_session_set_threads_of(self, (const uint32_t *)place.threads->data, place.threads->len,
                                place.threads_cpus);
    g_array_set_size(places, places->len - 1);
    weft_session_set_view(self, place.view);
    weft_session_set_selection(self, place.selection);
    weft_session_set_span(self, place.span);
    weft_session_announce(self, WEFT_CHANGE_HISTORY | WEFT_CHANGE_REVEAL);
}
