/* Finds the sound chunks of a .weft file in memory, and what is missing between them. */
#pragma once

#include "format/chunk.h"
#include "format/records.h"

typedef struct {
    WeftChunkHeader header;
    const uint8_t *packed; /* inside the file; its checksum is right */
    bool follows_gap;      /* the chunk before it in its stream is missing */
} WeftChunk;

typedef struct {
    GArray *chunks;         /* WeftChunk, in the file's order */
    uint64_t missing_count; /* chunks that are damaged or gone, before the last sound one */
    uint64_t skipped_size;  /* bytes of damaged or repeated chunks, or of something else */
    uint64_t damage_offset; /* where the first of either was noticed; 0 with neither */
    /* A stream whose last chunk has a number below this may have lost its end. */
    uint32_t doubtful_before;
} WeftReader;

/* Whether the bytes start as a .weft file does, however few they are. */
bool weft_reader_recognise(const void *data, size_t size);

/* `data` must outlive the reader. `name` is for messages. */
WeftReader *weft_reader_create(const void *data, size_t size, const char *name, GError **error);
void weft_reader_destroy(WeftReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftReader, weft_reader_destroy)

/* Replaces the contents of `bytes`. Returns false if the chunk does not unpack to its size. */
bool weft_chunk_unpack(const WeftChunk *chunk, GByteArray *bytes);

/* The record and its strings are valid only during the call. */
typedef void (*WeftRecordVisitor)(const WeftRecord *record, void *data);

/* Visits the records of a chunk of records. Returns false if the rest of it is malformed. */
bool weft_chunk_read_records(const WeftChunk *chunk, WeftRecordVisitor visit, void *data);
