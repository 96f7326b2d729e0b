/* The fields of a raw event. The bytes of strings are left as they are: clean the text before
 * showing it. A field that lies outside its event has the value "?". */
#pragma once

#include "analysis/model/events.h"

#include <stdbool.h>

typedef struct {
    const char *name;
    const char *value;
    bool is_string; /* even if it looks like a number */
    bool is_array;  /* of numbers, as in [1,2,0x7f0000000000] */
} WeftEventField;

typedef void WeftFieldVisitor(const WeftEventField *field, void *data);

/* In a text trace, the fields are those that it writes as name=value. */
void weft_event_visit_fields(const WeftEvent *event, WeftFieldVisitor *visit, void *data);

/* Appends the value of one field. Returns false if the event has no such field. */
bool weft_event_print_field(const WeftEvent *event, const char *name, GString *text);

/* Appends "name=value name=value", or what a text trace has in its place. What a task's state, a
 * softirq's number or a function's address means follows it in brackets. `names` may be NULL. */
void weft_event_print_fields(const WeftEvent *event, WeftKernelNames *names, GString *text);

/* The same, but for a switch only "worker:12 [120] sleeping → swapper/0:0 [120]". */
void weft_event_print_brief(const WeftEvent *event, WeftKernelNames *names, GString *text);
