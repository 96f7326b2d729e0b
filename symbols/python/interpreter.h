/* A running CPython process, whose frames one thread reads while another asks for them. */
#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/python/witness.h"

typedef struct {
    int64_t time;
    /* The thread did not run from `asleep_from` to `asleep_until`; both are 0 if not known. */
    int64_t asleep_from, asleep_until;
    bool is_sample; /* it stands for a share of the CPU time, and not for one wait or wakeup */
} WeftPythonMoment;

/* The addresses of what CPython exports. */
typedef struct {
    uint64_t runtime;   /* _PyRuntime */
    uint64_t code_type; /* PyCode_Type */
    uint64_t version;   /* Py_Version; 0 before 3.11 */
} WeftPythonSymbols;

/* Whether a file of this path may hold the interpreter. */
bool weft_python_is_likely_path(const char *path);
/* `start` is where the start of the file is mapped. Returns false unless it is CPython. */
bool weft_python_find_symbols(const WeftElfFile *file, uint64_t start, WeftPythonSymbols *symbols);

typedef struct {
    /* These belong to the thread that asks. */
    WeftPythonPlaces places;
    size_t loop_size; /* of the C frame of the interpreter's loop; 0 until it is known */

    GMutex lock; /* of the rest */
    WeftPythonMemory memory;
    uint64_t runtime;
    WeftPythonCodes codes;
    WeftPythonHistory *history;
    GHashTable *threads; /* WeftPythonThread, by the address of its state */
} WeftPythonInterpreter;

/* Takes `fd`, of the process's memory. Sets `*version` to Py_Version, or to 0 if there is none, and
 * returns NULL if that version is not known. */
WeftPythonInterpreter *weft_python_interpreter_create(int fd, const WeftPythonSymbols *symbols,
                                                      uint64_t *version);
void weft_python_interpreter_destroy(WeftPythonInterpreter *interpreter);

typedef struct {
    int64_t (*now)(void);
    /* Hears of each new name of a threading.Thread. The id is that of the thread's namespace. */
    void (*name_thread)(void *data, int32_t tid, const char *name);
    void *data;
} WeftPythonListener;

/* Adds the frames of all threads to the history. Returns false once the process has ended or has
 * run another program. */
bool weft_python_interpreter_read(WeftPythonInterpreter *interpreter,
                                  const WeftPythonListener *listener);
