/* HotSpot describes its own structures in tables that it exports for debuggers. */
#include "capture/agents/hotspot.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

/* From the next version on, a method id is a key of a table and no longer leads to the method. */
#define LAST_VERSION_WITH_POINTER_IDS 25

static uintptr_t word_at(uintptr_t address)
{
    return *(const uintptr_t *)address;
}

/* The value of the variable gHotSpotVM<table><part>; or 0. */
static uintptr_t exported(const char *table, const char *part)
{
    char name[64];
    snprintf(name, sizeof name, "gHotSpotVM%s%s", table, part);
    const uintptr_t *variable = dlsym(RTLD_DEFAULT, name);
    return variable ? *variable : 0;
}

/* A number from the row of `type`, and of its `field` unless that is NULL; or 0. */
static size_t look_up(const char *table, const char *type, const char *field, const char *column)
{
    const uintptr_t stride = exported(table, "EntryArrayStride");
    const uintptr_t type_at = exported(table, "EntryTypeNameOffset");
    const uintptr_t field_at = exported(table, "EntryFieldNameOffset");
    for (uintptr_t row = exported(table, "s"); row && stride && word_at(row + type_at);
         row += stride) {
        if (strcmp((const char *)word_at(row + type_at), type) == 0 &&
            (!field || strcmp((const char *)word_at(row + field_at), field) == 0))
            return word_at(row + exported(table, column));
    }
    return 0;
}

bool hotspot_find_layout(JvmInterface *jvmti, HotspotLayout *layout)
{
    int32_t version = 0;
    *layout = (HotspotLayout){
        .constants_offset = look_up("Struct", "Method", "_constMethod", "EntryOffsetOffset"),
        .constants_size = look_up("Type", "ConstMethod", NULL, "EntrySizeOffset"),
    };
    return JVMTI_CALL(jvmti, JVMTI_GET_VERSION, &version) &&
           JVMTI_MAJOR_VERSION(version) <= LAST_VERSION_WITH_POINTER_IDS &&
           layout->constants_offset > 0 && layout->constants_size > 0;
}

uintptr_t hotspot_descriptor(JavaMethod method)
{
    return word_at((uintptr_t)method);
}

uintptr_t hotspot_bytecode(const HotspotLayout *layout, JavaMethod method)
{
    return word_at(hotspot_descriptor(method) + layout->constants_offset) + layout->constants_size;
}
