/* Turns registers, stack copies and raw addresses into named stacks.
 *
 * Tell an unwinder of every process's mappings, forks and execs, in time order with the samples.
 * It reads each binary once however many processes map it, and only as far as samples need it.
 * Nothing here fails: what cannot be found out is left unknown. One thread at a time may use it. */
#pragma once

#include "format/proc/mapping.h"
#include "symbols/arch/registers.h"
#include "symbols/elf/search_paths.h"
#include "symbols/process/kernel_symbols.h"
#include "symbols/python/interpreter.h"
#include "symbols/sink.h"

#include <glib.h>

typedef struct WeftUnwinder WeftUnwinder;

/* Both structs are copied. `architecture` is that of the processes. */
WeftUnwinder *weft_unwinder_create(WeftArchitecture architecture, const WeftFileSources *sources,
                                   const WeftUnwindSink *sink);
void weft_unwinder_destroy(WeftUnwinder *unwinder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftUnwinder, weft_unwinder_destroy)

/* A mapping replaces whatever it overlaps. Executable ones are enough for stacks and globals. */
void weft_unwinder_map(WeftUnwinder *unwinder, int32_t pid, const WeftMapping *mapping);
/* The same for each line of the text of /proc/PID/maps. */
void weft_unwinder_map_all(WeftUnwinder *unwinder, int32_t pid, const char *maps);
/* Does nothing for a new thread, where the two pids are equal. */
void weft_unwinder_fork(WeftUnwinder *unwinder, int32_t parent_pid, int32_t pid);
/* Drops a process's mappings: at an exec, and once its last thread has ended. */
void weft_unwinder_forget(WeftUnwinder *unwinder, int32_t pid);

/* Takes `symbols`, which may be NULL. Kernel addresses that were seen before stay unnamed. */
void weft_unwinder_set_kernel_symbols(WeftUnwinder *unwinder, WeftKernelSymbols *symbols);

/* What is known of a thread at one instant. Every part but `pid` may be absent. */
typedef struct {
    int32_t pid;
    /* perf's call chain, innermost first, with its PERF_CONTEXT markers. Addresses before any
     * marker are the user's. Its user part counts only when there is no stack to unwind, and
     * where Go code has switched stacks. */
    const uint64_t *chain;
    size_t chain_length;
    /* In place of a chain: the names of the kernel frames, innermost first, ending with NULL. */
    const char *const *kernel_functions;
    const WeftRegisters *registers; /* in user mode; leave out those of a 32-bit process */
    const uint8_t *stack;           /* a copy from the stack pointer up */
    size_t stack_size;              /* as much of it as was filled */
    WeftPythonInterpreter *python;  /* whose frames go among the C frames */
    WeftPythonMoment moment;
} WeftSnapshot;

/* The id of the thread's stack: its user frames, then its kernel frames as their callees.
 * WEFT_STACK_NONE if it has neither. */
uint32_t weft_unwinder_stack(WeftUnwinder *unwinder, const WeftSnapshot *snapshot);

/* Gives a block that stack, and the address of its lock if the futex does not tell it. */
void weft_unwinder_block(WeftUnwinder *unwinder, const WeftSnapshot *snapshot,
                         WeftBlockRecord *block);

/* Gives a timer's sample that stack. Unless it has kernel frames, also says what the code was
 * doing: the kind of loop that it is in, and the access to memory outside its own stack that it
 * most plausibly stalled on. */
void weft_unwinder_sample(WeftUnwinder *unwinder, const WeftSnapshot *snapshot,
                          WeftSampleRecord *sample);

/* What lies at a data address; the time and the pid are for the caller to fill. The symbol lasts as
 * long as the unwinder. If the region is unknown, the unwinder has not been told of the mapping:
 * give it the process's maps and ask again. */
WeftAddressRecord weft_unwinder_describe(WeftUnwinder *unwinder, int32_t pid, uint64_t address);

/* Reads the maps of generated code once more, since a runtime may name code late, or only as it
 * exits. Calls `add` for the frames that went to the sink without the names that they now have. */
void weft_unwinder_name_late(WeftUnwinder *unwinder,
                             void (*add)(void *data, const WeftLateFrameRecord *frame), void *data);

/* Names code afresh, for a frame that was recorded without its symbols. Puts the frames at
 * `offset` of `module` under `*stack`, with `flags` added to the outermost. Returns false, and
 * leaves `*stack` alone, unless a file with that build id has a name for the site. */
bool weft_unwinder_rename(WeftUnwinder *unwinder, const WeftModuleRecord *module, uint64_t offset,
                          uint32_t flags, uint32_t *stack);
