#include "analysis/model/runtime.h"

#include <string.h>

static const char *const module_prefixes[] = {
    "libc.so",    "libc-2.",      "libc.musl", "ld-linux",  "ld-musl",  "ld-2.",
    "libpthread", "libm.so",      "libm-2.",   "librt.so",  "librt-2.", "libdl.so",
    "libgcc_s",   "libatomic.so", "libstdc++", "libc++",    "libgomp",  "libomp",
    "libiomp",    "libstd-",      "[vdso",     "[vsyscall", NULL,
};

/* These find a runtime that is linked statically or inlined. C reserves names that start with two
 * underscores for the implementation. */
static const char *const function_prefixes[] = {
    "std::",    "core::", "alloc::", "<std::",       "<core::",
    "<alloc::", "__",     "_IO_",    "_dl_",         "_int_",
    "pthread_", "GOMP_",  "gomp_",   "operator new", "operator delete",
    NULL,
};

static const char *const function_names[] = {
    "_start",    "start_thread",    "clone",
    "clone3",    "syscall",         "malloc",
    "calloc",    "realloc",         "free",
    "rand",      "random",          "read",
    "write",     "sleep",           "usleep",
    "nanosleep", "clock_nanosleep", "sched_yield",
    "sem_wait",  "sem_post",        "execute_native_thread_routine",
    NULL,
};

static const char *const path_parts[] = {
    "/include/c++/", "/rustc/",          "/lib/rustlib/",      "../sysdeps/", "/lib/gcc/",
    "/lib/clang/",   "-linux-gnu/bits/", "/usr/include/bits/", NULL,
};

static bool has_any_prefix(const char *text, const char *const *prefixes)
{
    for (; *prefixes; prefixes++) {
        if (g_str_has_prefix(text, *prefixes))
            return true;
    }
    return false;
}

bool weft_runtime_has(const WeftModule *module, const char *function, const char *file)
{
    if ((module->flags & WEFT_MODULE_KERNEL) || has_any_prefix(module->name, module_prefixes))
        return true;
    if (has_any_prefix(function, function_prefixes) || g_strv_contains(function_names, function) ||
        g_str_has_suffix(function, "@plt"))
        return true;
    return weft_runtime_path_mark(file) != NULL;
}

const char *weft_runtime_path_mark(const char *file)
{
    for (const char *const *part = path_parts; *part; part++) {
        if (strstr(file, *part))
            return *part;
    }
    return NULL;
}
