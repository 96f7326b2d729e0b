/* Tables that are described once, and written as text that fits the terminal or as JSON.
 *
 *     static void describe_counter(WeftRow *row, const void *item)
 *     {
 *         const Counter *counter = item;
 *         WEFT_FIELD(row, NAME, "counter", "name", .text = counter->name);
 *         WEFT_FIELD(row, COUNT, "points", "count", .count = counter->count);
 *     } */
#pragma once

#include "analysis/export/report/json.h"
#include "analysis/export/report/text/terminal.h"

typedef enum {
    WEFT_FIELD_NAME,     /* `text`, aligned left and shortened where space is short */
    WEFT_FIELD_FIGURE,   /* `text`, aligned right and never shortened, as the next four are */
    WEFT_FIELD_NUMBER,   /* `number` */
    WEFT_FIELD_DURATION, /* `number`, in nanoseconds */
    WEFT_FIELD_COUNT,    /* `count` */
    WEFT_FIELD_FACTOR,   /* `factor`: "1.88x" */
    WEFT_FIELD_PICTURE,  /* drawn by `paint` in the space that the others leave; it has no key */
} WeftFieldKind;

typedef struct {
    WeftFieldKind kind;
    const char *heading; /* NULL leaves it out of the text; it must outlive the table */
    const char *key;     /* NULL leaves it out of the JSON */
    const char *text;    /* beside a numeric value, the text shows this in its place */
    int64_t number;
    uint64_t count;
    double factor;
    /* Must fill exactly `width`. `item` is NULL in the line of headings. */
    void (*paint)(WeftTerminal *terminal, const void *item, int width, void *data);
    void *paint_data;
    bool is_unknown;  /* "-" in the text, and null in JSON */
    bool is_optional; /* dropped, last first, before names get too short to read */
    int order;        /* the text has its columns by this, and then as they were added */
} WeftField;

typedef struct {
    const void *context;
    WeftJson *json;  /* the row's open object, for members that are no fields; NULL for text */
    GArray *columns; /* private, as is the next */
    guint column;
} WeftRow;

/* Adds the fields of one item. Every row must have the same headings. */
typedef void WeftRowDescriber(WeftRow *row, const void *item);

void weft_row_add(WeftRow *row, const WeftField *field);
#define WEFT_FIELD(row, kind, heading, key, ...)                                                   \
    weft_row_add(row, &(const WeftField){WEFT_FIELD_##kind, heading, key, __VA_ARGS__})

/* At most `limit` of the items. A column whose cells are all empty is left out. */
void weft_rows_write(WeftTerminal *terminal, WeftRowDescriber *describe, const void *context,
                     const GArray *items, guint limit);
/* Appends the same as a Markdown table. */
void weft_rows_write_markdown(GString *text, WeftRowDescriber *describe, const void *context,
                              const GArray *items, guint limit);
/* Appends text so that nothing in it is taken for markup, a link or a mention. */
void weft_markdown_append(GString *text, const char *plain);
/* An array with an object for each item. */
void weft_rows_add(WeftJson *json, const char *name, WeftRowDescriber *describe,
                   const void *context, const GArray *items);
