#include "symbols/place.h"

#include "symbols/names.h"

void weft_place_destroy(WeftPlace *place)
{
    g_clear_pointer((char **)&place->name, g_ref_string_release);
    g_free(place->frames.ids);
    g_free(place->tail_call_frames.ids);
    g_free(place->rules[false]);
    g_free(place->rules[true]);
    g_free(place->site);
    g_free(place);
}

WeftPlace *weft_place_intern(WeftBinary *binary, uint64_t offset)
{
    if (!binary->places)
        binary->places = g_hash_table_new_full(weft_hash_uint64, g_int64_equal,
                                               (GDestroyNotify)weft_place_destroy, NULL);
    WeftPlace *place = g_hash_table_lookup(binary->places, &offset);
    if (!place) {
        place = g_new0(WeftPlace, 1);
        place->offset = offset;
        place->binary = binary;
        g_hash_table_add(binary->places, place);
    }
    return place;
}

void weft_place_set_routine(WeftPlace *place, WeftRoutine routine, const char *name)
{
    g_clear_pointer((char **)&place->name, g_ref_string_release);
    place->routine = routine;
    place->name = g_ref_string_new_intern(name);
    place->frames.count = 0;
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

WeftPlace *weft_place_find(WeftBinary *binary, uint64_t offset)
{
    WeftPlace *place = weft_place_intern(binary, offset);
    if (!place->name) {
        WeftRoutine routine = weft_binary_routine(binary, offset);
        g_autofree char *name = routine.stub
                                    ? name_stub(binary, routine.stub->slot)
                                    : weft_name_from_symbol(routine.symbol ? routine.symbol : "");
        weft_place_set_routine(place, routine, name);
    }
    return place;
}

const WeftRule *weft_place_rule(WeftPlace *place, WeftDecoder *decoder, bool is_caller)
{
    if (!place->rules[is_caller])
        place->rules[is_caller] = weft_rule_find(place->binary, decoder, place->offset, is_caller);
    return place->rules[is_caller];
}
