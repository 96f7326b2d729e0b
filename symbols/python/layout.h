/* Where each version of CPython keeps what is read from it, in a 64-bit process. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* No member that is read lies further into a thread's state, a frame or a code object. */
#define WEFT_PYTHON_THREAD_SIZE 192
#define WEFT_PYTHON_FRAME_SIZE 88
#define WEFT_PYTHON_CODE_SIZE 232
/* How much of the start of _PyRuntime weft_python_layout_find() needs. */
#define WEFT_PYTHON_RUNTIME_WORDS 64

/* Each number is an offset in bytes unless it says otherwise, and 0 in a version without it. */
typedef struct {
    uint8_t minor_version;
    bool is_free_threaded;
    uint8_t header_size;       /* of every object; it ends with the type */
    uint8_t return_opcodes[2]; /* the instructions that end a frame */
    struct {
        uint32_t first_interpreter;
        uint32_t next_interpreter, first_thread;
        uint32_t next_thread, native_id, current_frame;
    } states;
    /* Until 3.12, `current_frame` leads to a record on the C stack, and that to the frame. */
    struct {
        bool exists;
        uint8_t frame, previous;
    } c_frame;
    struct {
        uint8_t code, previous, instruction, owner, locals;
        uint8_t is_entry;       /* in 3.11, which has no entry frames on the C stack */
        uint8_t bytecode_index; /* where each thread has its own copy of the bytecode */
    } frame;
    struct {
        uint8_t flags, first_line, file, name, lines, copies, bytecode;
    } code;
    struct {
        uint8_t kind_shift; /* in bits */
        uint8_t ascii, other;
    } string;
    struct {
        uint8_t dict, values; /* before the object */
        uint8_t first_value;
        uint16_t class_keys;
    } instance;
} WeftPythonLayout;

/* `version` is Py_Version. Returns false for a version or a build that is not known. */
bool weft_python_layout_find(uint64_t version, const uint64_t runtime[WEFT_PYTHON_RUNTIME_WORDS],
                             WeftPythonLayout *layout);
