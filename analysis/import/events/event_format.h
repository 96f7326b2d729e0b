/* One tracepoint's `format` file, whose fields libtraceevent parses when they are first needed. */
#pragma once

#include <event-parse.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    char *system;
    char *name;
    char *text;
    uint16_t id;

    gsize is_parsed;
    struct tep_event *event; /* NULL if the fields are malformed */
    uint64_t size;           /* that an event needs to hold them all */
} WeftEventFormat;

/* Returns NULL if the text does not start with a name and an id. */
WeftEventFormat *weft_event_format_create(const char *system, const char *text, size_t size);
void weft_event_format_destroy(WeftEventFormat *format);

/* Fills in and returns `event`, which `tep` owns. Any thread may call it. */
struct tep_event *weft_event_format_parse(WeftEventFormat *format, struct tep_handle *tep);
