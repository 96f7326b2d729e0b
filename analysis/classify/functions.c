#include "analysis/classify/functions.h"

#include "analysis/classify/rules.h"
#include "analysis/classify/runtimes/go.h"
#include "analysis/classify/runtimes/managed.h"
#include "analysis/classify/runtimes/python.h"
#include "analysis/model/text.h"

#include <string.h>

/* For each row of a table, its compiled patterns. */
static GPtrArray *compile(const Rule *rules)
{
    GPtrArray *rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (; rules->patterns; rules++)
        g_ptr_array_add(rows, weft_patterns_compile(rules->patterns));
    return rows;
}

/* A name without the arguments of its templates and generics, which may name any other type. */
static char *without_type_arguments(const char *name)
{
    GString *bare = g_string_new(NULL);
    unsigned depth = 0;
    for (const char *next = name; *next; next++) {
        /* Rust puts the type itself in brackets: <std::sync::Mutex<T>>::lock. */
        if (*next == '<')
            depth += next > name;
        else if (*next == '>')
            depth -= depth > 0;
        else if (depth == 0)
            g_string_append_c(bare, *next);
    }
    return g_string_free(bare, FALSE);
}

/* Adds what a table says of `name`. Reasons go by `bare_name`, where that is not NULL. */
static void apply(const Rule *rules, const GPtrArray *patterns, const char *name,
                  const char *bare_name, WeftMeaning *meaning)
{
    uint8_t rank = 0;
    for (guint i = 0; i < patterns->len; i++) {
        const Rule *rule = &rules[i];
        if (i > 0 && rule->reason != rules[i - 1].reason)
            rank++;
        const bool matches = weft_patterns_match(patterns->pdata[i], name);
        if (matches) {
            *(rule->tags & TAG_LEAF_ONLY ? &meaning->leaf_tags : &meaning->tags) |= rule->tags;
            meaning->lock = meaning->lock ? meaning->lock : rule->lock;
            meaning->label = meaning->label ? meaning->label : rule->label;
        }
        if (rule->reason && !meaning->reason &&
            (bare_name ? weft_patterns_match(patterns->pdata[i], bare_name) : matches)) {
            meaning->reason = (uint8_t)rule->reason;
            meaning->rank = rank;
        }
    }
}

/* C++ may have namespaces of the same names. */
static bool is_rust_standard(const WeftMeaning *module, const char *file, const char *name)
{
    return (g_str_has_prefix(name, "core::") || g_str_has_prefix(name, "alloc::")) &&
           (*file ? g_str_has_suffix(file, ".rs") : module->is_rust);
}

static void classify_user(const GPtrArray *native, const GPtrArray *owner, const GPtrArray *runtime,
                          const WeftMeaning *module, const char *file, WeftFunction *function)
{
    WeftMeaning *meaning = &function->meaning;
    *meaning = *module;
    meaning->module_reason = module->reason;
    meaning->reason = WEFT_REASON_NONE;
    apply(weft_native_rules, native, function->name, NULL, meaning);
    apply(weft_owner_rules, owner, function->name, NULL, meaning);
    meaning->tags |= is_rust_standard(module, file, function->name) ? TAG_RUNTIME : 0;
    function->is_runtime = ((meaning->tags | meaning->leaf_tags) & TAG_RUNTIME) ||
                           weft_runtime_path_mark(file) ||
                           weft_go_is_standard(function->name, file);
    if (!function->is_runtime || !function->has_symbol)
        return;
    g_autofree char *bare_name =
        strpbrk(function->name, "<>") ? without_type_arguments(function->name) : NULL;
    apply(weft_runtime_rules, runtime, function->name, bare_name, meaning);
}

void weft_claim_insides_of_primitives(WeftStacks *stacks)
{
    g_autofree bool *is_inside = g_new0(bool, stacks->stack_count);
    for (uint32_t stack = WEFT_STACK_CUT + 1; stack < stacks->stack_count; stack++) {
        WeftFunction *function = &stacks->functions[weft_stack_frame(stacks, stack)->function];
        is_inside[stack] =
            is_inside[stacks->stacks[stack].caller] || (function->meaning.tags & TAG_PRIMITIVE);
        function->is_runtime |= is_inside[stack];
    }
}

static void find_rust_modules(const WeftStacks *stacks, WeftMeaning *modules)
{
    g_autoptr(GPtrArray) signs = weft_patterns_compile(weft_rust_signs);
    for (uint32_t i = 0; i < stacks->function_count; i++) {
        if (weft_patterns_match(signs, stacks->functions[i].name))
            modules[stacks->functions[i].module].is_rust = true;
    }
}

void weft_classify_functions(WeftStacks *stacks)
{
    g_autoptr(GPtrArray) by_module = compile(weft_module_rules);
    g_autofree WeftMeaning *modules = g_new0(WeftMeaning, stacks->module_count);
    for (uint32_t i = 0; i < stacks->module_count; i++)
        apply(weft_module_rules, by_module, stacks->modules[i].name, NULL, &modules[i]);
    find_rust_modules(stacks, modules);

    g_autoptr(GPtrArray) native = compile(weft_native_rules);
    g_autoptr(GPtrArray) owner = compile(weft_owner_rules);
    g_autoptr(GPtrArray) runtime = compile(weft_runtime_rules);
    g_autoptr(GPtrArray) kernel = compile(weft_kernel_rules);
    /* Functions stand in the order of their first frames, whose source files speak for them. */
    for (uint32_t i = 0, next = 0; i < stacks->frame_count; i++) {
        if (stacks->frames[i].function != next)
            continue;
        WeftFunction *function = &stacks->functions[next++];
        if (stacks->modules[function->module].flags & WEFT_MODULE_KERNEL) {
            function->is_runtime = true;
            apply(weft_kernel_rules, kernel, function->name, NULL, &function->meaning);
        } else {
            classify_user(native, owner, runtime, &modules[function->module],
                          stacks->frames[i].file, function);
            weft_python_classify_function(&stacks->modules[function->module], function);
        }
    }
    weft_managed_classify_functions(stacks);
    weft_claim_insides_of_primitives(stacks);
}

void weft_classify_as_locking(WeftFunction *function)
{
    /* The system call's own frames serve other purposes too. */
    if (function->is_runtime)
        return;
    function->is_runtime = true;
    function->is_library = false;
    function->meaning.tags |= TAG_GIVEN_LOCK;
}

const char *weft_runtime_path_mark(const char *file)
{
    if (g_str_has_prefix(file, WEFT_NODE_MODULE_MARK))
        return WEFT_NODE_MODULE_MARK;
    for (const char *const *part = weft_runtime_folders; *part; part++) {
        if (strstr(file, *part))
            return *part;
    }
    return weft_python_library_mark(file);
}
