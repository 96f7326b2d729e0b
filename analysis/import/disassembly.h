/* The instructions behind a trace's frames, from the binaries on this machine. */
#pragma once

#include "analysis/model/stacks.h"

#include <gio/gio.h>

/* It keeps the binaries that it has read. It is counted, and serves one thread at a time. */
typedef struct WeftDisassembler WeftDisassembler;

/* `symbol_paths` are binaries, debug files or folders of them, and may be NULL. */
WeftDisassembler *weft_disassembler_new(const char *const *symbol_paths);
WeftDisassembler *weft_disassembler_ref(WeftDisassembler *disassembler);
void weft_disassembler_unref(WeftDisassembler *disassembler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftDisassembler, weft_disassembler_unref)

typedef struct {
    uint64_t address; /* in the binary */
    char *text;       /* safe to show, as is the next */
    char *function;   /* on the first that is listed of each function; otherwise NULL */
    bool follows_gap; /* instructions of other lines lie before it */
    uint32_t first;   /* the frames that fall in it: from this index in those given, */
    uint32_t end;     /* up to this one */
} WeftListedInstruction;

/* `frames` are at least one, of one source line or else of one function without lines, in the order
 * of module and offset. Returns WeftListedInstruction rows for all code of that line, in the
 * functions that the frames lie in. Fails with G_IO_ERROR_NOT_FOUND if no binary with the recorded
 * build id is at hand, and with another code if no binary could help. */
GArray *weft_disassemble(WeftDisassembler *disassembler, const WeftStacks *stacks,
                         const uint32_t *frames, uint32_t count, GError **error);
