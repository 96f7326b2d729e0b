#include "symbols/python/layout.h"

#include <glib.h>

/* Structures may change until the first release candidate. */
#define FIRST_STABLE_LEVEL 0xc
#define FIRST_SELF_DESCRIBING_VERSION 13
/* The largest of the structures, an interpreter's state, is smaller than this. */
#define MAX_OFFSET (1 << 20)

/* From 3.13 on, _PyRuntime starts with this word, and then with offsets for debuggers. */
#define COOKIE "xdebugpy"
#define FREE_THREADED_WORD 2

/* In a version that describes itself, `states` says which word of _PyRuntime has each offset. */
static const WeftPythonLayout layouts[] = {
    {11, false, .header_size = 16, .return_opcodes = {83, 83}, .states = {40, 0, 16, 8, 160, 56},
     .c_frame = {true, 8, 16}, .frame = {32, 48, 56, 69, 72, .is_entry = 68},
     .code = {48, 72, 112, 128, 136, 0, 184}, .string = {2, 48, 72}, .instance = {24, 32, 0, 872}},
    {12, false, .header_size = 16, .return_opcodes = {83, 121}, .states = {40, 0, 72, 8, 144, 56},
     .c_frame = {true, 0, 8}, .frame = {0, 8, 56, 70, 72}, .code = {48, 68, 112, 128, 136, 0, 192},
     .string = {2, 40, 56}, .instance = {24, 0, 0, 880}},
    {13, false, .header_size = 16, .return_opcodes = {36, 103}, .states = {5, 8, 9, 21, 25, 23},
     .frame = {0, 8, 56, 70, 72}, .code = {48, 68, 112, 128, 136, 0, 200}, .string = {2, 40, 56},
     .instance = {24, 0, 8, 880}},
    {13, true, .header_size = 32, .return_opcodes = {36, 103}, .states = {5, 8, 9, 21, 25, 23},
     .frame = {0, 8, 56, 70, 72}, .code = {64, 84, 128, 144, 152, 0, 216}, .string = {2, 56, 72},
     .instance = {8, 0, 8, 896}},
    {14, false, .header_size = 16, .return_opcodes = {35, 35}, .states = {5, 8, 9, 24, 28, 26},
     .frame = {0, 8, 56, 74, 80}, .code = {48, 68, 112, 128, 136, 0, 208}, .string = {2, 40, 56},
     .instance = {24, 0, 8, 880}},
    {14, true, .header_size = 32, .return_opcodes = {35, 35}, .states = {5, 8, 9, 24, 28, 26},
     .frame = {0, 8, 56, 78, 80, .bytecode_index = 72}, .code = {64, 84, 128, 144, 152, 224, 232},
     .string = {8, 56, 72}, .instance = {8, 0, 8, 896}},
};

static bool look_up_states(const uint64_t *runtime, WeftPythonLayout *layout)
{
    uint32_t *const offsets[] = {
        &layout->states.first_interpreter, &layout->states.next_interpreter,
        &layout->states.first_thread,      &layout->states.next_thread,
        &layout->states.native_id,         &layout->states.current_frame,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(offsets); i++) {
        if (runtime[*offsets[i]] > MAX_OFFSET)
            return false;
        *offsets[i] = (uint32_t)runtime[*offsets[i]];
    }
    return memcmp(runtime, COOKIE, sizeof *runtime) == 0;
}

bool weft_python_layout_find(uint64_t version, const uint64_t runtime[WEFT_PYTHON_RUNTIME_WORDS],
                             WeftPythonLayout *layout)
{
    const unsigned minor = version >> 16 & 0xff;
    const bool describes_itself = minor >= FIRST_SELF_DESCRIBING_VERSION;
    const bool is_free_threaded = describes_itself && runtime[FREE_THREADED_WORD];
    if (version >> 24 != 3 || (version >> 4 & 0xf) < FIRST_STABLE_LEVEL)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++) {
        if (layouts[i].minor_version == minor && layouts[i].is_free_threaded == is_free_threaded) {
            *layout = layouts[i];
            return (!describes_itself || look_up_states(runtime, layout)) &&
                   layout->states.native_id < WEFT_PYTHON_THREAD_SIZE - sizeof(uint64_t) &&
                   layout->states.next_thread < WEFT_PYTHON_THREAD_SIZE - sizeof(uint64_t) &&
                   layout->states.current_frame < WEFT_PYTHON_THREAD_SIZE - sizeof(uint64_t);
        }
    }
    return false;
}
