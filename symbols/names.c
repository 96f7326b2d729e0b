#include "symbols/names.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

/* Keeps libiberty from declaring basename() in conflict with glibc. */
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

/* Longer template arguments, in bytes, would push the function's own name out of a table cell. */
#define MAX_TEMPLATE_ARGUMENTS 32

/* In hexadecimal digits. */
#define RUST_HASH_LENGTH 16

static const char *const compiler_suffixes[] = {
    "cold", "isra", "part", "constprop", "lto_priv", "localalias", "llvm", "__uniq", "specialized",
};

static bool starts_with_compiler_suffix(const char *text)
{
    size_t length = strcspn(text, ".");
    for (size_t i = 0; i < G_N_ELEMENTS(compiler_suffixes); i++)
        if (strlen(compiler_suffixes[i]) == length && !strncmp(text, compiler_suffixes[i], length))
            return true;
    return false;
}

static void cut_compiler_suffixes(char *symbol)
{
    for (char *dot = strchr(symbol, '.'); dot; dot = strchr(dot + 1, '.')) {
        /* Old Rust symbols spell :: as two dots. */
        if (dot > symbol && dot[-1] != '.' && starts_with_compiler_suffix(dot + 1)) {
            *dot = '\0';
            return;
        }
    }
}

/* The bracket that closes the one at `open`, or NULL. */
static const char *find_closing_bracket(const char *open)
{
    unsigned depth = 0;
    for (const char *next = open; *next; next++) {
        if (*next == '<')
            depth++;
        else if (*next == '>' && next[-1] != '-' && --depth == 0)
            return next;
    }
    return NULL;
}

char *weft_name_shorten(const char *name)
{
    GString *result = g_string_new(NULL);
    for (const char *next = name; *next; next++) {
        bool is_operator =
            g_str_has_suffix(result->str, "operator") || g_str_has_suffix(result->str, "operator<");
        const char *close = *next == '<' && !is_operator ? find_closing_bracket(next) : NULL;
        const char *tag_end = g_str_has_prefix(next, "[abi:") ? strchr(next, ']') : NULL;
        if (close && close - next > MAX_TEMPLATE_ARGUMENTS) {
            g_string_append(result, "<...>");
            next = close;
        } else if (tag_end) {
            next = tag_end;
        } else {
            g_string_append_c(result, *next);
        }
    }
    return g_string_free(result, FALSE);
}

bool weft_name_is_mangled(const char *symbol)
{
    return g_str_has_prefix(symbol, "_Z") || g_str_has_prefix(symbol, "_R");
}

/* Newer Rust symbols give a type's own methods as <Type>::method. */
static char *unwrap_rust_type(const char *name)
{
    const char *close = *name == '<' ? find_closing_bracket(name) : NULL;
    if (!close || !g_ascii_isalpha(name[1]) || g_strstr_len(name, close - name, " as "))
        return g_strdup(name);
    return g_strdup_printf("%.*s%s", (int)(close - name - 1), name + 1, close + 1);
}

/* gfortran writes __solver_MOD_step, Intel's compilers solver_mp_step_, and flang _QMsolverPstep.
 * All three put the user's names in lower case. */
char *weft_name_from_fortran(const char *symbol)
{
    static const struct {
        const char *prefix;
        const char *separator;
        const char *suffix;
    } forms[] = {{"__", "_MOD_", ""}, {"_QM", "P", ""}, {"", "_mp_", "_"}};
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        if (!g_str_has_prefix(symbol, forms[i].prefix) ||
            !g_str_has_suffix(symbol, forms[i].suffix))
            continue;
        const char *module = symbol + strlen(forms[i].prefix);
        const char *separator = strstr(module, forms[i].separator);
        if (!separator || !g_ascii_islower(*module))
            continue;
        const char *name = separator + strlen(forms[i].separator);
        if (strlen(name) > strlen(forms[i].suffix))
            return g_strdup_printf("%.*s::%.*s", (int)(separator - module), module,
                                   (int)(strlen(name) - strlen(forms[i].suffix)), name);
    }
    return NULL;
}

/* Finishes a Rust name that was demangled as if it were C++, and so ends in a hash; or NULL. */
static char *from_legacy_rust(const char *path)
{
    const char *hash = g_strrstr(path, "::h");
    if (!hash || strlen(hash) != strlen("::h") + RUST_HASH_LENGTH)
        return NULL;
    g_autoptr(GString) symbol = g_string_new("_ZN");
    g_auto(GStrv) parts = g_strsplit(path, "::", -1);
    for (char **part = parts; *part; part++)
        g_string_append_printf(symbol, "%zu%s", strlen(*part), *part);
    char *rust = rust_demangle(g_string_append_c(symbol, 'E')->str, DMGL_NO_OPTS);
    char *name = rust ? unwrap_rust_type(rust) : NULL;
    free(rust);
    return name || hash[3 + strspn(hash + 3, "0123456789abcdef")]
               ? name
               : g_strndup(path, (size_t)(hash - path));
}

static char *demangle(const char *symbol)
{
    /* Rust goes first, because its older symbols are also valid C++ ones. */
    char *rust = rust_demangle(symbol, DMGL_NO_OPTS);
    char *cpp = rust ? NULL : cplus_demangle_v3(symbol, DMGL_NO_OPTS);
    char *name = cpp ? weft_name_shorten(cpp) : rust ? unwrap_rust_type(rust) : NULL;
    free(rust);
    free(cpp);
    if (!name)
        return g_strdup(symbol);
    /* An OpenMP region is a function of its own, named after the one that it is in. */
    const char *region = strstr(symbol, "._omp_fn.");
    char *whole = g_strconcat(name, region, NULL);
    g_free(name);
    return whole;
}

char *weft_name_from_symbol(const char *symbol)
{
    /* glibc's own calls go through aliases with this prefix. */
    if (g_str_has_prefix(symbol, "__GI_"))
        symbol += strlen("__GI_");
    g_autofree char *bare = g_strndup(symbol, strcspn(symbol, "@"));
    cut_compiler_suffixes(bare);
    g_autofree char *name =
        weft_name_is_mangled(bare) ? demangle(bare) : weft_name_from_fortran(bare);
    return g_strconcat(name ? name : bare, g_str_has_suffix(symbol, "@plt") ? "@plt" : "", NULL);
}

bool weft_name_is_plainer(const char *symbol, const char *other)
{
    /* The vDSO's plain names are those of the C library's functions that call it. */
    if (g_str_has_prefix(symbol, "__vdso_") != g_str_has_prefix(other, "__vdso_"))
        return g_str_has_prefix(symbol, "__vdso_");
    size_t underscores = strspn(symbol, "_");
    size_t other_underscores = strspn(other, "_");
    if (underscores != other_underscores)
        return underscores < other_underscores;
    size_t length = strcspn(symbol, "@");
    size_t other_length = strcspn(other, "@");
    return length != other_length ? length < other_length : strcmp(symbol, other) < 0;
}

char *weft_name_from_data_symbol(const char *symbol)
{
    char *name = weft_name_from_symbol(symbol);
    char *dot = strrchr(name, '.');
    if (dot && dot > name && dot[1] && !dot[1 + strspn(dot + 1, "0123456789")])
        *dot = '\0';
    return name;
}

char *weft_name_from_profile(const char *name)
{
    /* A name with a path in it is a script's or Go's, where an @ starts no symbol version. */
    if (!strstr(name, "::"))
        return strchr(name, '/') ? g_strdup(name) : weft_name_from_symbol(name);
    char *rust = from_legacy_rust(name);
    return rust ? rust : weft_name_shorten(name);
}
