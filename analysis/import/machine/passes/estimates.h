/* In a storm of waits only some have a stack. The others borrow that of a similar wait. */
#pragma once

#include "analysis/model/trace.h"

/* Runs once the waits that have stacks or futex calls have their reasons and locks. */
void weft_estimate_waits(WeftThread *thread);
