/* Makes linkers' names into names that read well in a report. */
#pragma once

#include <stdbool.h>

/* Demangles C++, Rust and Fortran, and drops the version, the parameters, and the suffixes by which
 * a compiler tells the pieces and clones of one function apart. */
char *weft_name_from_symbol(const char *symbol);
/* The same for a variable. gcc numbers those that are static in a function. */
char *weft_name_from_data_symbol(const char *symbol);

/* The same for a name that another profiler wrote, and may have demangled already. */
char *weft_name_from_profile(const char *name);

/* A name in a Fortran module, as solver::step; or NULL if the symbol is none. */
char *weft_name_from_fortran(const char *symbol);
/* Drops the ABI tags of a C++ name and abridges its long template arguments. */
char *weft_name_shorten(const char *name);

bool weft_name_is_mangled(const char *symbol);

/* Whether `symbol` is the better of two names for one address. */
bool weft_name_is_plainer(const char *symbol, const char *other);
