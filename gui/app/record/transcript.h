/* What `weft` and the command that it runs have printed, to one pipe. Only the end is kept. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t elapsed; /* of a recording; 0 until it has begun */
    uint64_t samples;
    uint64_t bytes;
    uint32_t runs_done; /* of a study */
    uint32_t runs_planned;
} WeftProgress;

typedef struct {
    GString *bytes;
    size_t scanned; /* the lines before this have been searched for progress */
    bool is_cut;    /* its start has been dropped */
    WeftProgress progress;
} WeftTranscript;

void weft_transcript_init(WeftTranscript *transcript);
void weft_transcript_deinit(WeftTranscript *transcript);

void weft_transcript_add(WeftTranscript *transcript, const char *bytes, size_t size);

/* The caller frees these. */

/* The last lines as plain text, much as a terminal would leave them. */
char *weft_transcript_text(const WeftTranscript *transcript);
/* Weft's last message and what followed it; or NULL. */
char *weft_transcript_problem(const WeftTranscript *transcript);
