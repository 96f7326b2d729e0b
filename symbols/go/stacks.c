#include "symbols/go/stacks.h"

/* The runtime makes it look as if the interrupted code had called these. */
static const char *const injected_functions[] = {"runtime.asyncPreempt", NULL};
/* Where there is a link register, it first saves that of the interrupted code in this much stack.
 */
#define SPILLED_LINK_BYTES 16

/* These leave the goroutine for good, or start a thread, so the scheduler's stack begins in them.
 * The frame pointer may still lead to a goroutine that another thread has taken over. */
static const char *const scheduler_roots[] = {
    "runtime.mcall", "runtime.gogo", "gogo", "runtime.clone", NULL,
};

/* This one runs for the goroutine if it grows the stack, and for the scheduler if it preempts. */
#define GROWS_STACK "runtime.morestack"
static const char *const preempting_functions[] = {
    "runtime.gopreempt_m", "runtime.goschedImpl", "runtime.preemptPark", "runtime.schedule", NULL,
};

bool weft_go_find_rule(WeftRule *rule, WeftBinary *binary, uint64_t address)
{
    WeftGoFunction function;
    if (!weft_go_table_find(weft_binary_go_table(binary), address, &function))
        return false;
    if ((function.flags & WEFT_GO_OUTERMOST) || g_strv_contains(scheduler_roots, function.name)) {
        rule->kind = WEFT_RULE_OUTERMOST;
        return true;
    }
    const int32_t size = weft_go_table_frame_size(weft_binary_go_table(binary), &function, address);
    if ((function.flags & WEFT_GO_SWITCHES_STACK) || size < 0 ||
        size > INT32_MAX - SPILLED_LINK_BYTES)
        return true;

    const WeftArchitectureInfo *info = weft_architecture_info(weft_binary_architecture(binary));
    const int32_t pushed = info->link ? 0 : 8;
    const bool is_injected = g_strv_contains(injected_functions, function.name);
    const int32_t spilled = is_injected && info->link ? SPILLED_LINK_BYTES : 0;
    rule->kind = is_injected ? WEFT_RULE_SIGNAL : WEFT_RULE_CALL;
    rule->frame = (WeftRecipe){
        .kind = WEFT_RECIPE_REGISTER, .source = info->sp, .offset = size + pushed + spilled};
    if (spilled)
        rule->recipes[rule->recipe_count++] =
            (WeftRecipe){.kind = WEFT_RECIPE_LOAD, .offset = -spilled, .target = info->link};
    /* With a link register, a function saves it at the bottom of its frame. */
    rule->recipes[rule->recipe_count++] = (WeftRecipe){
        .kind = info->link && size == 0 ? WEFT_RECIPE_REGISTER : WEFT_RECIPE_LOAD,
        .source = info->link,
        .offset = !info->link ? -pushed
                  : size == 0 ? 0
                              : -size - spilled,
        .target = info->pc,
    };
    return true;
}

static bool is_go(const WeftCodeSite *site)
{
    return site && site->extent.is_go;
}

static bool is_outermost(const WeftCodeSite *site)
{
    WeftGoFunction function;
    return weft_go_table_find(weft_binary_go_table(site->binary), site->offset, &function) &&
           ((function.flags & WEFT_GO_OUTERMOST) || g_strv_contains(scheduler_roots, site->name));
}

static bool has_preempted(const WeftWalk *walk)
{
    for (size_t i = 0; i < walk->count; i++) {
        if (g_strv_contains(preempting_functions, walk->frames[i].site->name))
            return true;
    }
    return false;
}

typedef struct {
    WeftProcesses *processes;
    WeftAddressSpace *space;
    const uint64_t *addresses;
    size_t length;
    size_t next;
} Chain;

static WeftCodeSite *next_site(const Chain *chain, bool is_caller)
{
    return chain->next < chain->length
               ? weft_processes_user_site(chain->processes, chain->space,
                                          chain->addresses[chain->next] - is_caller)
               : NULL;
}

/* The chain lacks the caller of each function that has no frame, but has no frame of its own. */
static void skip_walked_frames(Chain *chain, const WeftWalk *walk)
{
    for (size_t i = 0; i < walk->count; i++)
        chain->next += next_site(chain, walk->frames[i].is_caller) == walk->frames[i].site;
}

/* Frame pointers that C code has overwritten lead elsewhere, and do not reach an outermost frame.
 */
static bool follow_chain(Chain *chain, WeftWalk *walk)
{
    for (; walk->count < WEFT_MAX_FRAMES && is_go(next_site(chain, true)); chain->next++) {
        WeftCodeSite *site = next_site(chain, true);
        walk->frames[walk->count++] = (WeftWalkedFrame){site, true};
        if (is_outermost(site))
            return true;
    }
    return false;
}

void weft_go_finish_walk(WeftWalk *walk, WeftProcesses *processes, WeftAddressSpace *space,
                         const uint64_t *chain, size_t chain_length)
{
    const size_t walked = walk->count;
    const WeftCodeSite *last = walk->frames[walked - 1].site;
    if (walk->is_whole || !is_go(last))
        return;
    const bool is_growing = g_str_equal(last->name, GROWS_STACK);
    Chain rest = {processes, space, chain, chain_length, 0};
    skip_walked_frames(&rest, walk);
    if (!(is_growing && has_preempted(walk)) && follow_chain(&rest, walk)) {
        walk->is_whole = true;
        return;
    }
    walk->count = walked;
    walk->is_whole = is_growing;
}
