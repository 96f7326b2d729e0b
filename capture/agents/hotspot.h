/* Where HotSpot keeps what its interpreter's frames point to. */
#pragma once

#include "capture/agents/jvmti.h"

#include <stdbool.h>

typedef struct {
    size_t constants_offset; /* of a Method's pointer to its ConstMethod */
    size_t constants_size;   /* of a ConstMethod, which the bytecode follows */
} HotspotLayout;

/* False in another virtual machine, and in a version whose method ids are not pointers. */
bool hotspot_find_layout(JvmInterface *jvmti, HotspotLayout *layout);

/* The address of the method's Method, and that of its bytecode. */
uintptr_t hotspot_descriptor(JavaMethod method);
uintptr_t hotspot_bytecode(const HotspotLayout *layout, JavaMethod method);
