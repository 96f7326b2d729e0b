#include "analysis/notes/notes.h"

#include <string.h>

static void clear_note(void *note)
{
    g_free(((WeftNote *)note)->name);
}

GArray *weft_notes_create(void)
{
    GArray *notes = g_array_new(false, false, sizeof(WeftNote));
    g_array_set_clear_func(notes, clear_note);
    return notes;
}

/* Of those that start together, the longest comes first. */
static int compare_notes(const void *first, const void *second)
{
    const WeftNote *a = first;
    const WeftNote *b = second;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    if (a->end != b->end)
        return a->end > b->end ? -1 : 1;
    if (a->tid != b->tid)
        return a->tid < b->tid ? -1 : 1;
    return strcmp(a->name, b->name);
}

uint32_t weft_notes_find(const GArray *notes, const WeftNote *note)
{
    guint index = 0;
    return notes && g_array_binary_search((GArray *)notes, note, compare_notes, &index) ? index
                                                                                        : WEFT_NONE;
}

void weft_notes_add(GArray *notes, const WeftNote *note)
{
    if (weft_notes_find(notes, note) != WEFT_NONE)
        return;
    guint place = notes->len;
    while (place > 0 && compare_notes(&g_array_index(notes, WeftNote, place - 1), note) > 0)
        place--;
    const WeftNote copy = {g_strdup(note->name), note->start, note->end, note->tid};
    g_array_insert_val(notes, place, copy);
}

void weft_notes_change(GArray *notes, const GArray *removed, const GArray *added)
{
    for (guint i = notes->len; i-- > 0;) {
        if (weft_notes_find(removed, &g_array_index(notes, WeftNote, i)) != WEFT_NONE)
            g_array_remove_index(notes, i);
    }
    for (guint i = 0; added && i < added->len; i++)
        weft_notes_add(notes, &g_array_index(added, WeftNote, i));
}

GArray *weft_notes_copy(const GArray *notes)
{
    GArray *copy = weft_notes_create();
    weft_notes_change(copy, NULL, notes);
    return copy;
}

WeftRange weft_note_range(const WeftNote *note, const WeftTrace *trace)
{
    const int64_t origin = trace->range.from;
    const int64_t latest = INT64_MAX - MAX(origin, 0);
    return (WeftRange){origin + MIN(note->start, latest), origin + MIN(note->end, latest)};
}

bool weft_note_is_within(const WeftNote *note, const WeftTrace *trace, WeftRange range)
{
    const WeftRange own = weft_note_range(note, trace);
    return own.from == own.to ? own.from >= range.from && own.from <= range.to
                              : own.from < range.to && own.to > range.from;
}

GArray *weft_notes_crop(const GArray *notes, const WeftTrace *trace, WeftRange range)
{
    GArray *cropped = weft_notes_create();
    for (guint i = 0; i < notes->len; i++) {
        WeftNote note = g_array_index(notes, WeftNote, i);
        if (!weft_note_is_within(&note, trace, range))
            continue;
        note.start = MAX(note.start, range.from - trace->range.from);
        note.end = MIN(note.end, range.to - trace->range.from);
        weft_notes_add(cropped, &note);
    }
    return cropped;
}

uint32_t *weft_notes_stack(const GArray *notes)
{
    uint32_t *rows = g_new0(uint32_t, notes->len + 1);
    g_autofree int64_t *free_from = g_new0(int64_t, notes->len + 1);
    for (guint i = 0; i < notes->len; i++) {
        const WeftNote *note = &g_array_index(notes, WeftNote, i);
        while (free_from[rows[i]] > note->start)
            rows[i]++;
        free_from[rows[i]] = MAX(note->end, note->start + 1);
    }
    return rows;
}

uint32_t weft_note_thread(const WeftNote *note, const WeftTrace *trace)
{
    for (uint32_t i = 0; note->tid != WEFT_NO_NOTE_TID && i < trace->thread_count; i++) {
        const WeftThread *thread = &trace->threads[i];
        if (thread->tid == note->tid && weft_note_is_within(note, trace, weft_thread_life(thread)))
            return i;
    }
    return WEFT_NONE;
}
