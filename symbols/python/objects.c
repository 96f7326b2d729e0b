#include "symbols/python/objects.h"

#include "format/cursor.h"

#include <unistd.h>

/* In characters: PATH_MAX, since the longest strings that are read are paths. */
#define MAX_STRING_LENGTH 4096
/* A Thread has about 15 attributes of its own, which come before those of a subclass. */
#define MAX_ATTRIBUTES 64

/* Bits of a type's flags. */
#define HAS_INLINE_VALUES (1U << 2)
#define HAS_MANAGED_DICT (1U << 4)
#define IS_BYTES (1U << 27)
#define IS_STRING (1U << 28)

/* Offsets that all versions share: from the end of an object's header, or in a dict's keys. */
enum {
    STRING_STATE = 16,
    BYTES_CONTENTS = 16,
    TYPE_FLAGS = 152,
    DICT_KEYS = 16,
    DICT_VALUES = 24,
    KEYS_LOG_INDEX_SIZE = 9,
    KEYS_KIND = 10,
    KEYS_COUNT = 24,
    KEYS_INDEX = 32,
    KEYS_ENTRY_SIZE = 16,
};

bool weft_python_read(const WeftPythonMemory *memory, uint64_t address, void *bytes, size_t size)
{
    return address != 0 && address <= (uint64_t)INT64_MAX - size &&
           pread(memory->fd, bytes, size, (off_t)address) == (ssize_t)size;
}

uint64_t weft_python_read_word(const WeftPythonMemory *memory, uint64_t address)
{
    uint64_t word;
    return weft_python_read(memory, address, &word, sizeof word) ? word : 0;
}

static uint64_t read_member(const WeftPythonMemory *memory, uint64_t object, unsigned offset)
{
    return object ? weft_python_read_word(memory, object + memory->layout.header_size + offset) : 0;
}

static uint64_t read_type(const WeftPythonMemory *memory, uint64_t object)
{
    return weft_python_read_word(memory, object + memory->layout.header_size - sizeof(uint64_t));
}

static bool has_type_flag(const WeftPythonMemory *memory, uint64_t object, unsigned flag)
{
    return read_member(memory, read_type(memory, object), TYPE_FLAGS) & flag;
}

char *weft_python_read_string(const WeftPythonMemory *memory, uint64_t object)
{
    const WeftPythonLayout *layout = &memory->layout;
    if (!has_type_flag(memory, object, IS_STRING))
        return NULL;
    const uint64_t length = read_member(memory, object, 0);
    const uint64_t state = read_member(memory, object, STRING_STATE) >> layout->string.kind_shift;
    const size_t width = state & 7;
    const bool is_compact = state & 8, is_ascii = state & 16;
    if (!is_compact || length == 0 || length > MAX_STRING_LENGTH ||
        (width != 1 && width != 2 && width != 4))
        return NULL;
    g_autofree uint8_t *units = g_malloc(length * width);
    const uint64_t start = object + (is_ascii ? layout->string.ascii : layout->string.other);
    if (!weft_python_read(memory, start, units, length * width))
        return NULL;
    GString *text = g_string_sized_new(length);
    for (size_t i = 0; i < length; i++) {
        gunichar character = 0;
        memcpy(&character, units + i * width, width);
        g_string_append_unichar(text,
                                character && g_unichar_validate(character) ? character : 0xfffd);
    }
    return g_string_free(text, FALSE);
}

GBytes *weft_python_read_bytes(const WeftPythonMemory *memory, uint64_t object, size_t most)
{
    const uint64_t size = read_member(memory, object, 0);
    if (size > most || !has_type_flag(memory, object, IS_BYTES))
        return NULL;
    g_autofree void *bytes = g_malloc(size);
    if (!weft_python_read(memory, object + memory->layout.header_size + BYTES_CONTENTS, bytes,
                          size))
        return NULL;
    return g_bytes_new_take(g_steal_pointer(&bytes), size);
}

/* Without `values`, each value stands beside its key. */
static uint64_t find_value(const WeftPythonMemory *memory, uint64_t keys, uint64_t values,
                           const char *name)
{
    uint8_t header[KEYS_INDEX];
    /* Kind 0 has keys that are not strings, and entries of another size. */
    if (!weft_python_read(memory, keys, header, sizeof header) || header[KEYS_KIND] == 0 ||
        header[KEYS_LOG_INDEX_SIZE] >= 32)
        return 0;
    const uint64_t entries = keys + KEYS_INDEX + (UINT64_C(1) << header[KEYS_LOG_INDEX_SIZE]);
    for (uint64_t i = 0; i < MIN(weft_load_u64(header + KEYS_COUNT), MAX_ATTRIBUTES); i++) {
        const uint64_t entry = entries + i * KEYS_ENTRY_SIZE;
        const uint64_t key = weft_python_read_word(memory, entry);
        if (read_member(memory, key, 0) != strlen(name))
            continue;
        g_autofree char *text = weft_python_read_string(memory, key);
        if (g_strcmp0(text, name) == 0)
            return weft_python_read_word(
                memory, values ? values + memory->layout.instance.first_value + i * sizeof key
                               : entry + sizeof key);
    }
    return 0;
}

uint64_t weft_python_find_attribute(const WeftPythonMemory *memory, uint64_t object,
                                    const char *name)
{
    const WeftPythonLayout *layout = &memory->layout;
    const uint64_t type = read_type(memory, object);
    const uint64_t flags = read_member(memory, type, TYPE_FLAGS);
    if (!(flags & HAS_MANAGED_DICT))
        return 0;
    /* An instance has no dict until one is asked for: its class has the keys. */
    const uint64_t dict = weft_python_read_word(memory, object - layout->instance.dict);
    if (dict != 0 && dict % 2 == 0)
        return find_value(memory, read_member(memory, dict, DICT_KEYS),
                          read_member(memory, dict, DICT_VALUES), name);
    uint64_t values = 0;
    if (dict != 0)
        values = dict + 1;
    else if (layout->instance.values)
        values = weft_python_read_word(memory, object - layout->instance.values);
    else if (flags & HAS_INLINE_VALUES)
        values = object + layout->header_size;
    const uint64_t keys = weft_python_read_word(memory, type + layout->instance.class_keys);
    return values ? find_value(memory, keys, values, name) : 0;
}
