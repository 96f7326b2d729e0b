#include "analysis/import/events/event_format.h"

#include "analysis/import/text/scan.h"

/* Bytes. The kernel's longest formats have about 20 KiB. */
#define MAX_FORMAT_SIZE (1 << 20)
#define ATTRIBUTE "__attribute__("

/* libtraceevent keeps its tokenizer's state in globals of its own. */
G_LOCK_DEFINE_STATIC(libtraceevent);

/* A kernel built with clang writes `u32 __attribute__((btf_type_tag("user"))) * uaddr`. */
static char *copy_without_attributes(const char *text, size_t size)
{
    char *copy = g_strndup(text, size);
    char *out = copy;
    const char *in = copy;
    for (const char *start; (start = strstr(in, ATTRIBUTE));) {
        out = (char *)memmove(out, in, (size_t)(start - in)) + (start - in);
        in = start + strlen(ATTRIBUTE);
        for (unsigned depth = 1; depth > 0 && *in && *in != '\n'; in++)
            depth += *in == '(' ? 1 : *in == ')' ? -1U : 0;
        in += *in == ' ' && out > copy && (out[-1] == ' ' || out[-1] == ':');
    }
    memmove(out, in, strlen(in) + 1);
    return copy;
}

WeftEventFormat *weft_event_format_create(const char *system, const char *text, size_t size)
{
    WeftScan scan = weft_scan(text, size);
    WeftScan name;
    int32_t id;
    if (size > MAX_FORMAT_SIZE || !weft_scan_literal(&scan, "name: ") ||
        !weft_scan_line(&scan, &name) || !weft_scan_literal(&scan, "ID: ") ||
        !weft_scan_id(&scan, &id) || id > UINT16_MAX)
        return NULL;

    WeftEventFormat *format = g_new(WeftEventFormat, 1);
    *format = (WeftEventFormat){
        .system = g_strdup(system),
        .name = g_strndup(name.next, weft_scan_left(&name)),
        .text = copy_without_attributes(text, size),
        .id = (uint16_t)id,
    };
    return format;
}

void weft_event_format_destroy(WeftEventFormat *format)
{
    g_free(format->system);
    g_free(format->name);
    g_free(format->text);
    g_free(format);
}

/* libtraceevent trusts its input, and evaluates the expressions in a print format as it parses.
 * So it is given only the well-formed field lines, in ASCII. */
static char *fields_only(const WeftEventFormat *format)
{
    g_autoptr(GRegex) field =
        g_regex_new("^\tfield:(?=[\t -~]*$)(?!.*__attribute__)"
                    "(?:[a-zA-Z_]\\w* )+(?:\\* ?(?:const ?)?)*"
                    "(?:[a-zA-Z_]\\w*(?:\\[\\] [a-zA-Z_]\\w*|\\[[\\w +*()]*\\])?);"
                    "\toffset:\\d{1,6};\tsize:\\d{1,6};(?:\tsigned:[01];)?$",
                    G_REGEX_RAW, 0, NULL);
    g_autofree char *name =
        g_strcanon(g_strdup(format->name), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
    GString *common = g_string_new(NULL);
    g_autoptr(GString) own = g_string_new(NULL);
    g_string_printf(common, "name: %s\nID: %u\nformat:\n", name, format->id);

    WeftScan scan = weft_scan(format->text, strlen(format->text));
    GString *section = common;
    for (WeftScan line; weft_scan_line(&scan, &line);) {
        gssize size = (gssize)weft_scan_left(&line);
        if (size == 0)
            section = own;
        else if (g_regex_match_full(field, line.next, size, 0, 0, NULL, NULL))
            g_string_append_c(g_string_append_len(section, line.next, size), '\n');
    }
    g_string_append_printf(common, "\n%s\nprint fmt: \"\"\n", own->str);
    return g_string_free(common, false);
}

static uint64_t end_of_fields(const struct tep_format_field *field)
{
    uint64_t end = 0;
    for (; field; field = field->next) {
        /* An array at the end is often stored only as far as it is used. */
        bool may_be_short = !field->next && (field->flags & TEP_FIELD_IS_ARRAY) &&
                            !(field->flags & (TEP_FIELD_IS_DYNAMIC | TEP_FIELD_IS_STRING));
        end = MAX(end, (uint64_t)field->offset + (may_be_short ? 0 : (uint64_t)field->size));
    }
    return end;
}

struct tep_event *weft_event_format_parse(WeftEventFormat *format, struct tep_handle *tep)
{
    if (g_once_init_enter(&format->is_parsed)) {
        g_autofree char *text = fields_only(format);
        struct tep_event *event = NULL;
        G_LOCK(libtraceevent);
        enum tep_errno status = tep_parse_format(tep, &event, text, strlen(text), format->system);
        G_UNLOCK(libtraceevent);
        if (status == 0) {
            format->event = event;
            format->size = MAX(end_of_fields(event->format.common_fields),
                               end_of_fields(event->format.fields));
        }
        g_once_init_leave(&format->is_parsed, 1);
    }
    return format->event;
}
