#include "analysis/export/report/json.h"

#include <inttypes.h>
#include <math.h>

JsonBuilder *weft_json_create(void)
{
    JsonBuilder *json = json_builder_begin_object(json_builder_new());
    weft_json_int(json, "schema", WEFT_JSON_SCHEMA);
    return json;
}

char *weft_json_finish(JsonBuilder *json)
{
    g_autoptr(JsonNode) root = json_builder_get_root(json_builder_end_object(json));
    g_autofree char *text = json_to_string(root, TRUE);
    return g_strconcat(text, "\n", NULL);
}

static JsonBuilder *at(JsonBuilder *json, const char *name)
{
    return name ? json_builder_set_member_name(json, name) : json;
}

void weft_json_object(JsonBuilder *json, const char *name)
{
    json_builder_begin_object(at(json, name));
}

void weft_json_array(JsonBuilder *json, const char *name)
{
    json_builder_begin_array(at(json, name));
}

void weft_json_null(JsonBuilder *json, const char *name)
{
    json_builder_add_null_value(at(json, name));
}

void weft_json_bool(JsonBuilder *json, const char *name, bool value)
{
    json_builder_add_boolean_value(at(json, name), value);
}

void weft_json_int(JsonBuilder *json, const char *name, int64_t value)
{
    json_builder_add_int_value(at(json, name), value);
}

void weft_json_count(JsonBuilder *json, const char *name, uint64_t value)
{
    weft_json_int(json, name, (int64_t)MIN(value, INT64_MAX));
}

void weft_json_int_if(JsonBuilder *json, const char *name, bool is_known, int64_t value)
{
    if (is_known)
        weft_json_int(json, name, value);
    else
        weft_json_null(json, name);
}

void weft_json_ratio(JsonBuilder *json, const char *name, double value)
{
    if (isfinite(value))
        json_builder_add_double_value(at(json, name), round(value * 1e4) / 1e4);
    else
        weft_json_null(json, name);
}

void weft_json_string(JsonBuilder *json, const char *name, const char *value)
{
    if (value)
        json_builder_add_string_value(at(json, name), value);
    else
        weft_json_null(json, name);
}

void weft_json_address(JsonBuilder *json, const char *name, uint64_t address)
{
    g_autofree char *text = address ? g_strdup_printf("0x%" PRIx64, address) : NULL;
    weft_json_string(json, name, text);
}

void weft_json_stack(JsonBuilder *json, const char *name, const WeftStacks *stacks, uint32_t stack)
{
    if (!weft_stack_has_frame(stack)) {
        weft_json_null(json, name);
        return;
    }
    weft_json_array(json, name);
    for (; weft_stack_has_frame(stack); stack = stacks->stacks[stack].caller)
        weft_json_string(json, NULL, weft_stack_function(stacks, stack)->name);
    json_builder_end_array(json);
}

void weft_json_rate(JsonBuilder *json, const char *name, double value)
{
    if (value <= 0) {
        weft_json_null(json, name);
        return;
    }
    if (name)
        json_builder_set_member_name(json, name);
    json_builder_add_double_value(json, value);
}
