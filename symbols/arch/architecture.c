#include "symbols/arch/architecture.h"

#include <glib.h>

static const WeftArchitectureInfo other = {.pc = 16, .sp = 7};

static const WeftArchitectureInfo *const table[] = {
    [WEFT_ARCHITECTURE_OTHER] = &other,
    [WEFT_ARCHITECTURE_X86_64] = &weft_x86_64,
    [WEFT_ARCHITECTURE_ARM64] = &weft_arm64,
};

const WeftArchitectureInfo *weft_architecture_info(WeftArchitecture architecture)
{
    return table[architecture];
}

WeftArchitecture weft_architecture_from_name(const char *machine)
{
    WeftArchitecture found = G_N_ELEMENTS(table) - 1;
    while (found != WEFT_ARCHITECTURE_OTHER && g_strcmp0(table[found]->names[0], machine) != 0 &&
           g_strcmp0(table[found]->names[1], machine) != 0)
        found--;
    return found;
}

WeftArchitecture weft_architecture_from_elf(unsigned machine)
{
    WeftArchitecture found = G_N_ELEMENTS(table) - 1;
    while (found != WEFT_ARCHITECTURE_OTHER && table[found]->elf_machine != machine)
        found--;
    return found;
}

WeftArchitecture weft_architecture_native(void)
{
#if defined(__x86_64__)
    return WEFT_ARCHITECTURE_X86_64;
#elif defined(__aarch64__)
    return WEFT_ARCHITECTURE_ARM64;
#else
    return WEFT_ARCHITECTURE_OTHER;
#endif
}
