/* The user's named notes on a trace. A list of them is a GArray in order of time, without repeats.
 * A note has no identity apart from its value, so renaming is removing one and adding another. */
#pragma once

#include "analysis/model/trace.h"

#define WEFT_NO_NOTE_TID (-1)

typedef struct {
    char *name;    /* as weft_text_clean() leaves it */
    int64_t start; /* nanoseconds from the start of the trace */
    int64_t end;   /* the same for an instant */
    int32_t tid;   /* of the thread whose span it is on; or WEFT_NO_NOTE_TID */
} WeftNote;

GArray *weft_notes_create(void);
GArray *weft_notes_copy(const GArray *notes);
/* Copies the note, unless the list has it. */
void weft_notes_add(GArray *notes, const WeftNote *note);
/* Takes away the notes of one list, and then adds those of another. Either may be NULL. */
void weft_notes_change(GArray *notes, const GArray *removed, const GArray *added);
/* Its index, or WEFT_NONE. `notes` may be NULL. */
uint32_t weft_notes_find(const GArray *notes, const WeftNote *note);

/* A new list of those within `range`, on the trace's clock, cut to fit it. */
GArray *weft_notes_crop(const GArray *notes, const WeftTrace *trace, WeftRange range);

/* Gives each note the first row in which it overlaps no other. The caller frees the result. */
uint32_t *weft_notes_stack(const GArray *notes);

/* On the trace's clock. */
WeftRange weft_note_range(const WeftNote *note, const WeftTrace *trace);
/* Whether some of it lies in `range`, whose ends count for an instant. */
bool weft_note_is_within(const WeftNote *note, const WeftTrace *trace, WeftRange range);
/* The thread that had its tid at the time, or WEFT_NONE. */
uint32_t weft_note_thread(const WeftNote *note, const WeftTrace *trace);
