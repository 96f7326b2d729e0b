/* A .dwp file, which holds the units that -gsplit-dwarf keeps out of a binary. libdw reads such
 * files only from version 0.191, and only beside a binary that it has opened by its path. */
#pragma once

#include "symbols/elf/elf_file.h"

typedef struct WeftDwarfPackage WeftDwarfPackage;

/* Takes `file`, and gives NULL if that is NULL or no package. `binary` has the skeleton units, and
 * must outlive the package. */
WeftDwarfPackage *weft_dwarf_package_create(WeftElfFile *file, const WeftElfFile *binary);
void weft_dwarf_package_destroy(WeftDwarfPackage *package);

/* The unit that a skeleton stands for, which lasts as long as the package. Ask once for each. */
bool weft_dwarf_package_find(WeftDwarfPackage *package, Dwarf_Die *skeleton, Dwarf_Die *unit);
