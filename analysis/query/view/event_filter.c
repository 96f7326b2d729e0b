#include "analysis/query/view/event_filter.h"

#include "analysis/query/view/event_fields.h"
#include "format/error.h"

#include <fnmatch.h>
#include <string.h>

/* Cheapest to test first. */
typedef enum {
    ON_CPU,
    ON_EVENT,
    ON_TASK,
    ON_FIELD,
    ON_ANYTHING
} Subject;

typedef struct {
    Subject subject;
    char *name;    /* of a field; or the word to find */
    char relation; /* the first character of the operator */
    GStrv values;
} Term;

struct WeftEventFilter {
    GArray *terms;
    GString *fields; /* of the event at hand; empty until needed */
    GString *value;
};

static void clear_term(void *data)
{
    Term *term = data;
    g_free(term->name);
    g_strfreev(term->values);
}

static int compare_terms(const void *a, const void *b)
{
    return (int)((const Term *)a)->subject - (int)((const Term *)b)->subject;
}

static bool read_number(const char *text, double *number)
{
    char *end = NULL;
    *number = g_ascii_strtod(text, &end);
    return end != text && *end == '\0';
}

static bool parse_term(const char *word, Term *term, GError **error)
{
    static const char *const names[] = {[ON_CPU] = "cpu", [ON_EVENT] = "event", [ON_TASK] = "task"};
    const size_t length = strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
    const char *rest = word + length;
    const size_t operator_length = rest[0] && strchr("=!", rest[0]) && rest[1] == '=' ? 2
                                   : rest[0] && strchr("=<>", rest[0])                ? 1
                                                                                      : 0;
    if (length == 0 || operator_length == 0) {
        *term = (Term){ON_ANYTHING, g_strdup(word), 0, NULL};
        return true;
    }
    const char *value = rest + operator_length;
    double number = 0;
    if (*value == '\0' || (strchr("<>", rest[0]) && !read_number(value, &number))) {
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_FAILED, "Put a %s after “%.*s”.",
                    strchr("<>", rest[0]) ? "number" : "value", (int)(value - word), word);
        return false;
    }
    *term = (Term){ON_FIELD, g_strndup(word, length), rest[0], g_strsplit(value, ",", -1)};
    for (Subject subject = 0; subject < G_N_ELEMENTS(names); subject++) {
        if (g_str_equal(term->name, names[subject]))
            term->subject = subject;
    }
    return true;
}

WeftEventFilter *weft_event_filter_parse(const char *text, GError **error)
{
    g_autoptr(WeftEventFilter) filter = g_new(WeftEventFilter, 1);
    *filter = (WeftEventFilter){g_array_new(false, false, sizeof(Term)), g_string_new(NULL),
                                g_string_new(NULL)};
    g_array_set_clear_func(filter->terms, clear_term);
    g_auto(GStrv) words = NULL;
    if (text[strspn(text, " \t\n")] != '\0' && !g_shell_parse_argv(text, NULL, &words, NULL)) {
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_FAILED,
                    "Close every quote, and put a term that starts with # in quotes.");
        return NULL;
    }
    for (char **word = words; word && *word; word++) {
        Term term;
        if (!parse_term(*word, &term, error))
            return NULL;
        g_array_append_val(filter->terms, term);
    }
    g_array_sort(filter->terms, compare_terms);
    return g_steal_pointer(&filter);
}

void weft_event_filter_destroy(WeftEventFilter *filter)
{
    g_array_unref(filter->terms);
    g_string_free(filter->fields, true);
    g_string_free(filter->value, true);
    g_free(filter);
}

bool weft_event_filter_is_empty(const WeftEventFilter *filter)
{
    return filter->terms->len == 0;
}

const char *weft_event_task_name(const WeftTrace *trace, const WeftEvent *event)
{
    if (event->sched.tid == 0)
        return "idle";
    const uint32_t thread = weft_trace_find_thread(trace, event->sched.tid, event->sched.time);
    return thread != WEFT_NONE ? trace->threads[thread].name : "";
}

/* Whether the term's relation holds, taking != for =. */
static bool relates(const Term *term, const char *actual)
{
    if (term->relation == '<' || term->relation == '>') {
        double left = 0;
        double right = 0;
        return read_number(actual, &left) && read_number(term->values[0], &right) &&
               (term->relation == '<' ? left < right : left > right);
    }
    for (char **value = term->values; *value; value++) {
        if (strpbrk(*value, "*?") ? fnmatch(*value, actual, FNM_NOESCAPE) == 0
                                  : g_str_equal(*value, actual))
            return true;
    }
    return false;
}

static bool relates_number(const Term *term, int64_t number)
{
    char text[24];
    g_snprintf(text, sizeof text, "%" G_GINT64_FORMAT, number);
    return relates(term, text);
}

static const char *fields_of(WeftEventFilter *filter, const WeftTrace *trace,
                             const WeftEvent *event)
{
    if (filter->fields->len == 0)
        weft_event_print_fields(event, trace->events->kernel_names, filter->fields);
    return filter->fields->str;
}

static bool meets(WeftEventFilter *filter, const Term *term, const WeftTrace *trace,
                  const WeftEvent *event)
{
    const bool wanted = term->relation != '!';
    switch (term->subject) {
    case ON_CPU:
        return relates_number(term, event->sched.cpu) == wanted;
    case ON_EVENT:
        return relates(term, event->name) == wanted;
    case ON_TASK:
        return (relates_number(term, event->sched.tid) ||
                relates(term, weft_event_task_name(trace, event))) == wanted;
    case ON_FIELD:
        return weft_event_print_field(event, term->name, g_string_truncate(filter->value, 0)) &&
               relates(term, filter->value->str) == wanted;
    default:
        return strcasestr(event->name, term->name) ||
               strcasestr(weft_event_task_name(trace, event), term->name) ||
               strcasestr(fields_of(filter, trace, event), term->name);
    }
}

bool weft_event_filter_passes(WeftEventFilter *filter, const WeftTrace *trace,
                              const WeftEvent *event)
{
    g_string_truncate(filter->fields, 0);
    for (guint i = 0; i < filter->terms->len; i++) {
        if (!meets(filter, &g_array_index(filter->terms, Term, i), trace, event))
            return false;
    }
    return true;
}
