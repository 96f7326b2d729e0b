/* Shorthands for JsonBuilder. Each adds a member to the open object or, if `name` is NULL, an
 * element to the open array. */
#pragma once

#include "analysis/model/stacks.h"

#include <json-glib/json-glib.h>

#define WEFT_JSON_SCHEMA 1

/* Opens the outermost object, with its `schema`. */
JsonBuilder *weft_json_create(void);
/* Closes it and returns the text, which ends with a newline. */
char *weft_json_finish(JsonBuilder *json);

/* Close these with json_builder_end_object() and json_builder_end_array(). */
void weft_json_object(JsonBuilder *json, const char *name);
void weft_json_array(JsonBuilder *json, const char *name);

void weft_json_null(JsonBuilder *json, const char *name);
void weft_json_bool(JsonBuilder *json, const char *name, bool value);
void weft_json_int(JsonBuilder *json, const char *name, int64_t value);
void weft_json_count(JsonBuilder *json, const char *name, uint64_t value);
void weft_json_int_if(JsonBuilder *json, const char *name, bool is_known, int64_t value);
/* Rounded to four decimals; null unless it is finite. */
void weft_json_ratio(JsonBuilder *json, const char *name, double value);
/* With all its digits; null unless it is above 0. */
void weft_json_rate(JsonBuilder *json, const char *name, double value);
/* Null if `value` is NULL. */
void weft_json_string(JsonBuilder *json, const char *name, const char *value);
/* In hex, as a string, since JavaScript's numbers cannot hold every address; null for 0. */
void weft_json_address(JsonBuilder *json, const char *name, uint64_t address);
/* Function names, leaf first; null with no frames. */
void weft_json_stack(JsonBuilder *json, const char *name, const WeftStacks *stacks, uint32_t stack);
