/* The code objects of one Python process: their names, lines and bytecode. */
#pragma once

#include "symbols/address_ranges.h"
#include "symbols/python/objects.h"

typedef struct {
    WeftAddressRange span; /* of its bytecode in the process */
    char *name;
    char *file;
    uint32_t first_line;
    bool is_function; /* the code of a module or a class is freed once it has run */
    int64_t born;     /* until then, other code may have had its address */
    int64_t last_seen;

    uint64_t object;
    uint64_t identity[3]; /* members that tell it from a later object at the same address */
    uint32_t *lines;      /* for each two bytes of bytecode; 0 if there is none */
    bool *is_return;      /* likewise */
} WeftPythonCode;

typedef struct {
    const WeftPythonMemory *memory;
    uint64_t type;       /* the address of PyCode_Type */
    GPtrArray *all;      /* a code lasts as long as the table */
    GArray *current;     /* by address */
    size_t size;         /* of all, in bytes */
    int64_t last_import; /* when the code of a module or a class was last found */
} WeftPythonCodes;

void weft_python_codes_init(WeftPythonCodes *codes, const WeftPythonMemory *memory, uint64_t type);
void weft_python_codes_deinit(WeftPythonCodes *codes);

/* The code object at `object`, with that copy of its bytecode; or NULL if there is none. */
const WeftPythonCode *weft_python_codes_read(WeftPythonCodes *codes, uint64_t object, uint32_t copy,
                                             int64_t now);
/* The known code that has an instruction at `address`; or NULL. */
const WeftPythonCode *weft_python_codes_find(const WeftPythonCodes *codes, uint64_t address);
/* Looks in the process for one that is not known yet. */
const WeftPythonCode *weft_python_codes_search(WeftPythonCodes *codes, uint64_t address,
                                               int64_t now);

/* Both take any address. The line is 0 if it is not known. */
uint32_t weft_python_code_line(const WeftPythonCode *code, uint64_t address);
bool weft_python_code_returns_at(const WeftPythonCode *code, uint64_t address);
