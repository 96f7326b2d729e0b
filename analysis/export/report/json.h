/* Writes JSON as it goes, since a tree of a large report takes several times the trace's memory.
 * Each function adds a member to the open object or, if `name` is NULL, an element to the open
 * array. */
#pragma once

#include "analysis/model/stacks.h"

#include <stdio.h>

#define WEFT_JSON_SCHEMA 1

typedef struct WeftJson WeftJson;

/* Opens the outermost object, with its `schema`. */
WeftJson *weft_json_create(void);
void weft_json_destroy(WeftJson *json);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftJson, weft_json_destroy)
/* From now on, the text goes to `out` whenever there is much of it. */
void weft_json_spill(WeftJson *json, FILE *out);
/* Closes the outermost object. Returns the text that was not spilled, which ends with a newline. */
char *weft_json_finish(WeftJson *json);

/* Closes the innermost open object or array. */
void weft_json_end(WeftJson *json);
void weft_json_object(WeftJson *json, const char *name);
void weft_json_array(WeftJson *json, const char *name);

void weft_json_null(WeftJson *json, const char *name);
void weft_json_bool(WeftJson *json, const char *name, bool value);
void weft_json_int(WeftJson *json, const char *name, int64_t value);
void weft_json_count(WeftJson *json, const char *name, uint64_t value);
void weft_json_int_if(WeftJson *json, const char *name, bool is_known, int64_t value);
/* Rounded to four decimals; null unless it is finite. */
void weft_json_ratio(WeftJson *json, const char *name, double value);
/* With all its digits; null unless it is above 0. */
void weft_json_rate(WeftJson *json, const char *name, double value);
/* Null if `value` is NULL. */
void weft_json_string(WeftJson *json, const char *name, const char *value);
/* In hex, as a string, since JavaScript's numbers cannot hold every address; null for 0. */
void weft_json_address(WeftJson *json, const char *name, uint64_t address);
/* Function names, leaf first; null with no frames. */
void weft_json_stack(WeftJson *json, const char *name, const WeftStacks *stacks, uint32_t stack);
