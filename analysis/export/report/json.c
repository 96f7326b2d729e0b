#include "analysis/export/report/json.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Bytes that are worth a write. */
#define SPILL_SIZE (1 << 16)
/* A ratio has four decimals. */
#define RATIO_STEPS 1e4

struct WeftJson {
    GString *text;
    GString *closers; /* of what is open, outermost first */
    bool is_empty;    /* the innermost of those */
    FILE *out;        /* or NULL */
};

static void start_line(WeftJson *json)
{
    const size_t start = g_string_append_c(json->text, '\n')->len;
    g_string_set_size(json->text, start + 2 * json->closers->len);
    memset(json->text->str + start, ' ', 2 * json->closers->len);
}

static void put_quoted(GString *text, const char *value)
{
    g_string_append_c(text, '"');
    for (const char *c = value; *c; c++) {
        if (*c == '"' || *c == '\\')
            g_string_append_c(text, '\\');
        if (g_ascii_iscntrl(*c))
            g_string_append_printf(text, "\\u%04x", (unsigned)*c);
        else
            g_string_append_c(text, *c);
    }
    g_string_append_c(text, '"');
}

/* Returns the text, ready for the value. */
static GString *at(WeftJson *json, const char *name)
{
    g_assert(!name == (json->closers->str[json->closers->len - 1] == ']'));
    if (json->out && json->text->len >= SPILL_SIZE) {
        fwrite(json->text->str, 1, json->text->len, json->out);
        g_string_truncate(json->text, 0);
    }
    if (!json->is_empty)
        g_string_append_c(json->text, ',');
    json->is_empty = false;
    start_line(json);
    if (name) {
        put_quoted(json->text, name);
        g_string_append(json->text, " : ");
    }
    return json->text;
}

WeftJson *weft_json_create(void)
{
    WeftJson *json = g_new(WeftJson, 1);
    *json = (WeftJson){g_string_new("{"), g_string_new("}"), .is_empty = true};
    weft_json_int(json, "schema", WEFT_JSON_SCHEMA);
    return json;
}

void weft_json_destroy(WeftJson *json)
{
    if (json->text)
        g_string_free(json->text, TRUE);
    g_string_free(json->closers, TRUE);
    g_free(json);
}

void weft_json_spill(WeftJson *json, FILE *out)
{
    json->out = out;
}

char *weft_json_finish(WeftJson *json)
{
    weft_json_end(json);
    g_assert(json->closers->len == 0);
    return g_string_free(g_string_append_c(g_steal_pointer(&json->text), '\n'), FALSE);
}

void weft_json_end(WeftJson *json)
{
    const char closer = json->closers->str[json->closers->len - 1];
    g_string_truncate(json->closers, json->closers->len - 1);
    if (!json->is_empty)
        start_line(json);
    g_string_append_c(json->text, closer);
    json->is_empty = false;
}

static void open_container(WeftJson *json, const char *name, const char brackets[2])
{
    GString *text = at(json, name);
    g_string_append_c(text, brackets[0]);
    g_string_append_c(json->closers, brackets[1]);
    json->is_empty = true;
}

void weft_json_object(WeftJson *json, const char *name)
{
    open_container(json, name, "{}");
}

void weft_json_array(WeftJson *json, const char *name)
{
    open_container(json, name, "[]");
}

void weft_json_null(WeftJson *json, const char *name)
{
    g_string_append(at(json, name), "null");
}

void weft_json_bool(WeftJson *json, const char *name, bool value)
{
    g_string_append(at(json, name), value ? "true" : "false");
}

void weft_json_int(WeftJson *json, const char *name, int64_t value)
{
    char digits[sizeof "-9223372036854775808"];
    snprintf(digits, sizeof digits, "%" PRId64, value);
    g_string_append(at(json, name), digits);
}

/* Always with a point or an exponent, so that a field keeps its type for readers that have two. */
static void put_real(WeftJson *json, const char *name, double value)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(digits, sizeof digits, "%.15g", value);
    g_string_append(at(json, name), isfinite(value) ? digits : "null");
    if (isfinite(value) && !strpbrk(digits, ".e"))
        g_string_append(json->text, ".0");
}

void weft_json_count(WeftJson *json, const char *name, uint64_t value)
{
    weft_json_int(json, name, (int64_t)MIN(value, INT64_MAX));
}

void weft_json_int_if(WeftJson *json, const char *name, bool is_known, int64_t value)
{
    if (is_known)
        weft_json_int(json, name, value);
    else
        weft_json_null(json, name);
}

void weft_json_ratio(WeftJson *json, const char *name, double value)
{
    put_real(json, name, round(value * RATIO_STEPS) / RATIO_STEPS);
}

void weft_json_string(WeftJson *json, const char *name, const char *value)
{
    if (value)
        put_quoted(at(json, name), value);
    else
        weft_json_null(json, name);
}

void weft_json_address(WeftJson *json, const char *name, uint64_t address)
{
    g_autofree char *text = address ? g_strdup_printf("0x%" PRIx64, address) : NULL;
    weft_json_string(json, name, text);
}

void weft_json_stack(WeftJson *json, const char *name, const WeftStacks *stacks, uint32_t stack)
{
    if (!weft_stack_has_frame(stack)) {
        weft_json_null(json, name);
        return;
    }
    weft_json_array(json, name);
    for (; weft_stack_has_frame(stack); stack = stacks->stacks[stack].caller)
        weft_json_string(json, NULL, weft_stack_function(stacks, stack)->name);
    weft_json_end(json);
}

void weft_json_rate(WeftJson *json, const char *name, double value)
{
    put_real(json, name, value > 0 ? value : (double)NAN);
}
