/* Finds callers in code that a runtime generated, which has no unwinding tables. */
#pragma once

#include "symbols/process/processes.h"
#include "symbols/unwind/step.h"

/* Whether the site is in such code. V8's builtins are, though they are generated when V8 is built,
 * and lie in its binary. */
bool weft_generated_holds(WeftCodeSite *site, WeftDecoder *decoder);

/* Turns the registers at such a site into its caller's. Returns false if they cannot be found. */
bool weft_generated_step(const WeftAddressSpace *space, const WeftCodeSite *site,
                         const WeftMemory *memory, WeftRegisters *registers);

/* If `site` is HotSpot's interpreter, the site in the method that it runs, if that is known.
 * Otherwise `site`. */
WeftCodeSite *weft_generated_find_interpreted(WeftAddressSpace *space, WeftCodeSite *site,
                                              const WeftMemory *memory,
                                              const WeftRegisters *registers);
