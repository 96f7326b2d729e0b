#include "symbols/jit/sites.h"

#include <fnmatch.h>

static const struct {
    const char *pattern;
    WeftJitHost host;
} hosts[] = {
    {"*/libjvm.so", WEFT_JIT_HOST_HOTSPOT}, {"*/node", WEFT_JIT_HOST_V8},
    {"*/nodejs", WEFT_JIT_HOST_V8},         {"*/node-[0-9]*[0-9]", WEFT_JIT_HOST_V8},
    {"*/libnode.so*", WEFT_JIT_HOST_V8},    {"*/libv8.so*", WEFT_JIT_HOST_V8},
};

WeftJitHost weft_jit_host_of(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(hosts); i++) {
        if (fnmatch(hosts[i].pattern, path, 0) == 0)
            return hosts[i].host;
    }
    return WEFT_JIT_HOST_NONE;
}

static void expect_code(WeftAddressSpace *space, WeftFileFinder *finder)
{
    if (space->generated)
        return;
    const WeftFileRequest request = {.pid = space->pid, .path = WEFT_JIT_MODULE};
    space->generated = weft_binary_create(NULL, &request, "");
    space->generated->flags = WEFT_MODULE_JIT;
    space->generated->has_read_file = space->generated->has_read_debug_file = true;
    space->jit_map = weft_jit_map_create(finder, space->pid);
}

bool weft_jit_note_mapping(WeftAddressSpace *space, WeftFileFinder *finder,
                           const WeftFileRequest *request)
{
    if (space->jit_host == WEFT_JIT_HOST_NONE)
        space->jit_host = weft_jit_host_of(request->path);
    if (fnmatch("*/jit-[0-9]*.dump", request->path, 0) != 0)
        return false;
    expect_code(space, finder);
    weft_jit_map_add_file(space->jit_map, weft_file_finder_open_jitdump(finder, request));
    return true;
}

WeftCodeSite *weft_jit_site_in(WeftAddressSpace *space, const WeftJitCode *code, uint64_t address)
{
    WeftCodeSite *site = weft_code_site_intern(space->generated, address);
    if (!code && !site->name)
        weft_code_site_set_extent(site, (WeftFunctionExtent){.span = {address, address}}, "");
    if (code && site->jit_serial != code->serial) {
        const char *name = code->function->name;
        weft_code_site_set_extent(site, (WeftFunctionExtent){code->span, .symbol = name}, name);
        g_clear_pointer(&site->jit_frames, g_array_unref);
        site->jit_frames = weft_jit_map_frames(space->jit_map, code, address);
        site->jit_serial = code->serial;
    }
    return site;
}

WeftCodeSite *weft_jit_site_find(WeftAddressSpace *space, WeftFileFinder *finder, uint64_t address)
{
    expect_code(space, finder);
    return weft_jit_site_in(space, weft_jit_map_find(space->jit_map, address), address);
}

void weft_jit_name_late(WeftAddressSpace *space,
                        void (*add)(void *data, const WeftLateFrameRecord *frame), void *data)
{
    if (!space->generated || !space->generated->sites)
        return;
    weft_jit_map_refresh(space->jit_map);
    GHashTableIter sites;
    g_hash_table_iter_init(&sites, space->generated->sites);
    for (void *key; g_hash_table_iter_next(&sites, &key, NULL);) {
        WeftCodeSite *site = key;
        if (site->unnamed_frame && !site->jit_frames)
            weft_jit_site_in(space, weft_jit_map_find(space->jit_map, site->offset), site->offset);
        for (guint i = 0; site->unnamed_frame && site->jit_frames && i < site->jit_frames->len;
             i++) {
            const WeftJitFunction *function = &g_array_index(site->jit_frames, WeftJitFunction, i);
            add(data, &(WeftLateFrameRecord){site->unnamed_frame, function->module, function->name,
                                             function->file, function->line});
        }
        site->unnamed_frame = 0;
    }
}
