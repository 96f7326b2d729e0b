#include "symbols/process/code_site.h"

#include "symbols/names.h"

void weft_code_site_destroy(WeftCodeSite *site)
{
    g_free(site->frames.ids);
    g_free(site->tail_call_frames.ids);
    g_free(site->rules[false]);
    g_free(site->rules[true]);
    g_free(site->access);
    g_clear_pointer(&site->jit_frames, g_array_unref);
    g_free(site);
}

WeftCodeSite *weft_code_site_intern(WeftBinary *binary, uint64_t offset)
{
    if (!binary->sites)
        binary->sites = g_hash_table_new_full(weft_hash_uint64, g_int64_equal,
                                              (GDestroyNotify)weft_code_site_destroy, NULL);
    WeftCodeSite *site = g_hash_table_lookup(binary->sites, &offset);
    if (!site) {
        site = g_new0(WeftCodeSite, 1);
        site->offset = offset;
        site->binary = binary;
        g_hash_table_add(binary->sites, site);
    }
    return site;
}

void weft_code_site_set_extent(WeftCodeSite *site, WeftFunctionExtent extent, const char *name)
{
    site->extent = extent;
    /* GLib's interned strings are not safe to release while another thread makes the same. */
    if (!site->binary->site_names)
        site->binary->site_names = g_string_chunk_new(1024);
    site->name = g_string_chunk_insert_const(site->binary->site_names, name);
    site->frames.count = 0;
}

static char *name_stub(WeftBinary *binary, const WeftSlot *slot)
{
    const char *symbol = slot ? slot->symbol : NULL;
    if (slot && !symbol) {
        const WeftSymbol *resolver = weft_binary_symbol(binary, WEFT_SYMBOLS_CODE, slot->address);
        symbol = resolver ? resolver->name : NULL;
    }
    if (!symbol)
        return g_strdup(".plt");
    g_autofree char *name = weft_name_from_symbol(symbol);
    return g_strconcat(name, "@plt", NULL);
}

WeftCodeSite *weft_code_site_find(WeftBinary *binary, uint64_t offset)
{
    WeftCodeSite *site = weft_code_site_intern(binary, offset);
    if (!site->name) {
        WeftFunctionExtent extent = weft_binary_extent(binary, offset);
        g_autofree char *name = extent.stub ? name_stub(binary, extent.stub->slot)
                                : extent.is_go
                                    ? g_strdup(extent.symbol)
                                    : weft_name_from_symbol(extent.symbol ? extent.symbol : "");
        weft_code_site_set_extent(site, extent, name);
    }
    return site;
}

const WeftRule *weft_code_site_rule(WeftCodeSite *site, WeftDecoder *decoder, bool is_caller)
{
    if (!site->rules[is_caller])
        site->rules[is_caller] = weft_rule_find(site->binary, decoder, site->offset, is_caller);
    return site->rules[is_caller];
}
