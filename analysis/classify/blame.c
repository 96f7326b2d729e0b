#include "analysis/classify/blame.h"

#include "analysis/classify/origin.h"
#include "analysis/classify/rules.h"
#include "analysis/model/text.h"
#include "analysis/model/track.h"

#include <string.h>

/* Frames that only pass a call on, and so are never the call that the user made. */
#define GLUE                                                                                       \
    "*@plt ffi_call* core::ptr::drop_in_place* core::mem::drop* core::ops::function::* "           \
    "std::__invoke* "                                                                              \
    "std::invoke* std::function<* std::_Function_handler* Builtins_CEntry* Builtins_Call* "        \
    "Builtins_Construct* Builtins_*Handler Builtins_*_Baseline Builtins_*IC*"

/* A library's functions that take or release the lock that their caller gives them. */
#define LOCK_WRAPPERS                                                                              \
    "*_lock *_lock_* *_unlock *_unlock_* *_trylock *::lock *::lock_* *::unlock *::unlock_* "       \
    "*Lock* *Unlock* *mutex* *Mutex* *rwlock* *_cond_* *Condvar* *Condition* *condition_variable*"

/* How good a frame is to blame. The innermost of the best in a stack gets the blame. */
typedef enum {
    RANK_NONE,
    RANK_INSTALLED_OFFSET,
    RANK_LIBRARY, /* where the outermost in one library is chosen: its entry point */
    RANK_OWN_OFFSET,
    RANK_OWN,
    RANK_CLAIMED_OFFSET,
    RANK_CLAIMED,
} Rank;

/* What a frame below the one to blame says about the call that was made. */
typedef enum {
    CALL_PASSES_ON,
    CALL_NAMES_IT,
    CALL_IS_NONE, /* it is the kernel, or a wait whose reason says all that its name would */
} Call;

static bool matches_path(const char *pattern, const char *path)
{
    if (!strpbrk(pattern, "*?"))
        return *pattern && strstr(path, pattern);
    const char *slash = strrchr(path, '/');
    return *path && (g_pattern_match_simple(pattern, path) ||
                     (slash && g_pattern_match_simple(pattern, slash + 1)));
}

bool weft_claim_functions(WeftStacks *stacks, const char *pattern)
{
    bool has_match = false;
    for (uint32_t i = 0; i < stacks->frame_count; i++) {
        const WeftFrame *frame = &stacks->frames[i];
        WeftFunction *function = &stacks->functions[frame->function];
        const WeftModule *module = &stacks->modules[function->module];
        if (frame->function == 0 || (module->flags & WEFT_MODULE_KERNEL))
            continue;
        /* A module's name does not claim the runtime's code that was inlined or linked into it. */
        if (g_pattern_match_simple(pattern, function->name) ||
            (!function->is_runtime &&
             (matches_path(pattern, module->path) || matches_path(pattern, frame->file)))) {
            has_match = function->is_claimed = true;
            function->is_library = false;
        }
    }
    return has_match;
}

static Rank rank_of(const WeftFunction *function, bool is_installed)
{
    if (function->is_claimed)
        return function->has_symbol ? RANK_CLAIMED : RANK_CLAIMED_OFFSET;
    if (function->is_runtime)
        return RANK_NONE;
    if (function->has_symbol)
        return function->is_library ? RANK_LIBRARY : RANK_OWN;
    return function->is_library || is_installed ? RANK_INSTALLED_OFFSET : RANK_OWN_OFFSET;
}

static bool is_lock_wrapper(const WeftFunction *function)
{
    return function->meaning.tags & TAG_GIVEN_LOCK && !(function->meaning.tags & TAG_OWN_LOCK);
}

static Call call_of(const WeftStacks *stacks, const WeftFunction *function, const GPtrArray *glue)
{
    if (stacks->modules[function->module].flags & WEFT_MODULE_KERNEL)
        return CALL_IS_NONE;
    if (!function->has_symbol || (function->meaning.tags & (TAG_PYTHON | TAG_UNKNOWN_CALLS)) ||
        weft_patterns_match(glue, function->name))
        return CALL_PASSES_ON;
    const WeftReason reason = function->meaning.reason;
    const bool is_primitive = is_lock_wrapper(function) ||
                              (function->meaning.tags & (WEFT_OP_LOCKING | WEFT_OP_SIGNALLING)) ||
                              (weft_reason_is_futex(reason) && reason != WEFT_REASON_BARRIER);
    return is_primitive ? CALL_IS_NONE : CALL_NAMES_IT;
}

static void tag_lock_wrappers(WeftStacks *stacks)
{
    g_autoptr(GPtrArray) wrappers = weft_patterns_compile(LOCK_WRAPPERS);
    for (uint32_t i = 0; i < stacks->function_count; i++) {
        WeftFunction *function = &stacks->functions[i];
        if (function->is_library && function->has_symbol &&
            weft_patterns_match(wrappers, function->name))
            function->meaning.tags |= TAG_GIVEN_LOCK;
    }
}

typedef struct {
    uint8_t rank;
    uint8_t call;
    bool is_in_program;
} Role;

static Role *list_roles(const WeftStacks *stacks)
{
    g_autoptr(GPtrArray) glue = weft_patterns_compile(GLUE);
    g_autofree bool *is_installed = g_new(bool, stacks->module_count);
    for (uint32_t i = 0; i < stacks->module_count; i++)
        is_installed[i] = weft_module_is_installed(&stacks->modules[i]);
    Role *roles = g_new0(Role, stacks->function_count);
    for (uint32_t i = 1; i < stacks->function_count; i++) {
        const WeftFunction *function = &stacks->functions[i];
        roles[i] = (Role){(uint8_t)rank_of(function, is_installed[function->module]),
                          (uint8_t)call_of(stacks, function, glue),
                          weft_module_is_program(&stacks->modules[function->module])};
    }
    return roles;
}

void weft_classify_blame(WeftStacks *stacks)
{
    tag_lock_wrappers(stacks);
    g_autofree Role *roles = list_roles(stacks);
    g_autofree bool *is_call_known = g_new0(bool, stacks->stack_count);
    for (uint32_t stack = WEFT_STACK_CUT + 1; stack < stacks->stack_count; stack++) {
        WeftStack *row = &stacks->stacks[stack];
        const WeftStack *caller = &stacks->stacks[row->caller];
        const uint32_t function = weft_stack_frame(stacks, stack)->function;
        const uint32_t rival = weft_stack_frame(stacks, caller->blamed)->function;
        const Role role = roles[function];
        const bool is_behind_entry =
            role.rank == RANK_LIBRARY && roles[rival].rank == RANK_LIBRARY && !role.is_in_program &&
            stacks->functions[function].module == stacks->functions[rival].module;
        if (role.rank != RANK_NONE && role.rank >= roles[rival].rank && !is_behind_entry) {
            row->blamed = stack;
            row->via = WEFT_STACK_NONE;
            continue;
        }
        row->blamed = caller->blamed;
        row->via = caller->via;
        is_call_known[stack] = is_call_known[row->caller];
        if (row->blamed && !is_call_known[stack] && !is_behind_entry) {
            is_call_known[stack] = role.call != CALL_PASSES_ON;
            row->via = role.call == CALL_NAMES_IT ? stack : WEFT_STACK_NONE;
        }
    }
}

uint32_t weft_classify_library_lock(const WeftStacks *stacks, uint32_t stack)
{
    const WeftStack *row = &stacks->stacks[stack];
    const uint32_t inner = weft_stack_inner_part(stacks, stack);
    if (!row->via || inner < row->via || weft_stack_function(stacks, row->blamed)->is_library)
        return WEFT_STACK_NONE;
    uint32_t taker = inner;
    while (taker > row->via && (!weft_stack_function(stacks, taker)->has_symbol ||
                                is_lock_wrapper(weft_stack_function(stacks, taker))))
        taker = stacks->stacks[taker].caller;
    return taker;
}

bool weft_stack_hides_culprit(const WeftStacks *stacks, uint32_t stack)
{
    const uint32_t blamed = weft_stack_blamed_part(stacks, stack);
    for (; blamed && stack != blamed; stack = stacks->stacks[stack].caller) {
        if (weft_stack_function(stacks, stack)->meaning.tags & TAG_UNKNOWN_CALLS)
            return true;
    }
    return false;
}
