/* The parts of a trace.dat. Version 6 has them in a row and version 7 in sections, but inside they
 * are the same. A function that takes a cursor fails it if the part is malformed. */
#pragma once

#include "analysis/import/input.h"
#include "analysis/import/pages/page_set.h"
#include "format/cursor.h"

typedef enum {
    WEFT_DAT_DONE = 0,
    WEFT_DAT_DATE = 1,
    WEFT_DAT_BUFFER = 3,
    WEFT_DAT_TRACE_CLOCK = 4,
    WEFT_DAT_UNAME = 5,
    WEFT_DAT_OFFSET = 7,
    WEFT_DAT_CPU_COUNT = 8,
    WEFT_DAT_TSC_TO_NS = 14,
    WEFT_DAT_HEADERS = 16,
    WEFT_DAT_FTRACE_FORMATS = 17,
    WEFT_DAT_EVENT_FORMATS = 18,
    WEFT_DAT_KALLSYMS = 19,
    WEFT_DAT_COMMANDS = 21,
    WEFT_DAT_BUFFER_TEXT = 22,
} WeftDatOption;

/* Streams, each of one CPU in one instance. */
#define WEFT_DAT_MAX_STREAMS 65536

typedef struct WeftDat {
    const WeftInput *input;
    uint32_t page_size;
    uint32_t long_size; /* of user space, until the page header tells the kernel's */
    WeftCodec codec;
    uint32_t cpu_count;
    WeftPageSet *pages; /* from the headers on */
    uint32_t buffer_count;
    uint64_t claimed_size; /* of all the streams */

    WeftClock clock;
    char *clock_name; /* of the first buffer with data */
    bool has_mixed_clocks;
    bool is_latency_text;
    bool is_cut;
    bool has_guessed_cpus;
    uint32_t bad_format_count;
    GBytes *(*read_kallsyms)(const struct WeftDat *dat); /* or NULL; it starts with the size */
    uint64_t kallsyms_offset;
} WeftDat;

/* Each reads what follows the file's first header, and sets `error` if it returns false. */
bool weft_dat_read_version_6(WeftDat *dat, WeftCursor *file, GError **error);
bool weft_dat_read_version_7(WeftDat *dat, WeftCursor *file, GError **error);

/* Sets `error` for a flaw in `part` at `offset`, and returns false. */
bool weft_dat_fail(const WeftDat *dat, const char *part, uint64_t offset, GError **error);

void weft_dat_read_headers(WeftDat *dat, WeftCursor *cursor);
void weft_dat_read_ftrace_formats(WeftDat *dat, WeftCursor *cursor);
void weft_dat_read_event_formats(WeftDat *dat, WeftCursor *cursor);
void weft_dat_read_commands(WeftDat *dat, WeftCursor *cursor);

/* Takes in the options that mean the same in both versions, and ignores any other. */
void weft_dat_read_option(WeftDat *dat, uint16_t id, WeftCursor option);

/* `text` is one clock's name, or tracefs's list with the chosen one in brackets. */
void weft_dat_note_clock(WeftDat *dat, const char *text, size_t size);

/* Adds the data of one CPU, as far as the file has it. `stream` gives the CPU, buffer, page size
 * and codec. Returns where the data ends, or 0 if it is past the limits. */
uint64_t weft_dat_add_stream(WeftDat *dat, const WeftPageStream *stream, uint64_t offset,
                             uint64_t size);
