/* What the frames of the JVM and of Node mean. */
#pragma once

#include "analysis/model/stacks.h"
#include "analysis/model/thread.h"

/* How the paths of Node's own modules begin. */
#define WEFT_NODE_MODULE_MARK "node:"

/* Replaces what the tables for native code have said of those runtimes' functions, and of the code
 * that they generate. */
void weft_managed_classify_functions(WeftStacks *stacks);

/* Whether a stack has frames of the JVM or of Node, and none but runtimes'. */
bool weft_stack_is_all_managed_runtime(const WeftStacks *stacks, uint32_t stack);

/* Whether the thread is one on which a runtime compiles, collects garbage or keeps its books. */
bool weft_thread_is_housekeeping(const WeftStacks *stacks, const WeftThread *thread);

/* Whether the function to blame is generated code whose addresses say less than its name. Without a
 * name that holds only for JavaScript, of which every thread has its own copies. */
bool weft_stack_goes_by_name(const WeftStacks *stacks, uint32_t stack);

/* What to call a lock that a program has built on the call in which `stack` sleeps; or NULL. */
const char *weft_way_to_park(const WeftStacks *stacks, uint32_t stack);
