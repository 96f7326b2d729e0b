#include "symbols/jit/names.h"

#include <string.h>

static const char *const v8_kinds[] = {
    "JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:",
};
#define V8_TIER_MARKS "~^+*'"
static const char *const webassembly_tiers[] = {"-liftoff", "-turbofan"};
/* Both a function's name and its script's may hold spaces, so look for how a script's begins. */
static const char *const script_starts[] = {" /", " file://", " node:"};

#define DIGITS "0123456789"

/* Cuts `separator` and a decimal number off the end of `text`, if it ends so. */
static bool cut_number(char *text, char separator, uint32_t *number)
{
    char *last = strrchr(text, separator);
    guint64 value;
    if (!last || !g_ascii_string_to_unsigned(last + 1, 10, 0, UINT32_MAX, &value, NULL))
        return false;
    *last = '\0';
    *number = (uint32_t)value;
    return true;
}

static bool cut_webassembly_tier(char *text)
{
    for (size_t i = 0; i < G_N_ELEMENTS(webassembly_tiers); i++) {
        if (g_str_has_suffix(text, webassembly_tiers[i])) {
            text[strlen(text) - strlen(webassembly_tiers[i])] = '\0';
            cut_number(text, '-', &(uint32_t){0});
            return true;
        }
    }
    return false;
}

static char *find_script(char *text)
{
    char *space = strrchr(text, ' ');
    for (size_t i = 0; i < G_N_ELEMENTS(script_starts); i++) {
        char *start = strstr(text, script_starts[i]);
        space = start && start < space ? start : space;
    }
    return space;
}

/* `text` is a tier's mark, and then NAME SCRIPT:LINE:COLUMN. Old versions give no column. */
static void parse_v8(const char *text, GStringChunk *strings, WeftJitFunction *function)
{
    /* An o before the mark stands for code that was entered in the middle of a loop. */
    text += text[0] == 'o' && strspn(text + 1, V8_TIER_MARKS) > 0;
    g_autofree char *name = g_strdup(text + strspn(text, V8_TIER_MARKS));
    char *space = cut_webassembly_tier(name) ? NULL : find_script(name);
    uint32_t column = 0;
    if (space) {
        *space = '\0';
        char *script = space + 1;
        if (cut_number(script, ':', &column) && !cut_number(script, ':', &function->line))
            function->line = column;
        g_autofree char *path = g_filename_from_uri(script, NULL, NULL);
        function->file = g_string_chunk_insert_const(strings, path ? path : script);
        function->module = *script ? function->file : WEFT_JIT_MODULE;
    }
    g_autofree char *anonymous = function->line <= 1 && column <= 1
                                     ? g_strdup("(top level)")
                                     : g_strdup_printf("(anonymous:%u)", function->line);
    function->name = g_string_chunk_insert_const(strings, *name ? name : anonymous);
}

const char *weft_jit_name_java(const char *name, GStringChunk *strings)
{
    const char *class_end = name[0] == 'L' ? strstr(name, ";::") : NULL;
    g_autoptr(GString) plain = g_string_new(NULL);
    for (const char *next = name + (class_end != NULL); *next;) {
        if (next == class_end) {
            g_string_append_c(plain, '.');
            next += strlen(";::");
        } else if (strchr("/.+", *next) && strncmp(next + 1, "0x", 2) == 0) {
            /* A hidden class has its address in its name, */
            next += 3 + strspn(next + 3, DIGITS "abcdef");
        } else if (*next == '$' &&
                   g_str_has_suffix(plain->str + plain->len - MIN(plain->len, strlen("$$Lambda")),
                                    "$$Lambda")) {
            /* and a lambda's class a number that depends on the order of loading. */
            next += 1 + strspn(next + 1, DIGITS);
        } else {
            g_string_append_c(plain, *next == '/' ? '.' : *next);
            next++;
        }
    }
    return g_string_chunk_insert_const(strings, plain->str);
}

/* HotSpot writes `long Bank.deposit(int, long)`, and perf's agents `LBank;::deposit`. */
static char *find_java_method(const char *label)
{
    if (label[0] == 'L' && strstr(label, ";::"))
        return g_strndup(label, strcspn(label, " ("));
    const char *space = strchr(label, ' ');
    if (!space || !g_str_has_suffix(label, ")"))
        return NULL;
    const char *name = space + 1;
    const size_t length = strcspn(name, " (:");
    return name[length] == '(' && memchr(name, '.', length) ? g_strndup(name, length) : NULL;
}

WeftJitFunction weft_jit_name_parse(const char *label, GStringChunk *strings)
{
    WeftJitFunction function = {.module = WEFT_JIT_MODULE, .file = "", .is_method = true};
    for (size_t i = 0; i < G_N_ELEMENTS(v8_kinds); i++) {
        if (g_str_has_prefix(label, v8_kinds[i])) {
            parse_v8(label + strlen(v8_kinds[i]), strings, &function);
            return function;
        }
    }
    g_autofree char *method = find_java_method(label);
    function.is_method = method != NULL;
    function.name =
        method ? weft_jit_name_java(method, strings) : g_string_chunk_insert_const(strings, label);
    return function;
}
