#include "analysis/classify/origin.h"

#include "analysis/model/text.h"

#include <string.h>

/* A path that starts with one of these is the system's. /usr/src and most of /opt are not among
 * them, since people build and deploy their own programs there. */
static const char *const system_folders[] = {
    "/usr/lib/",
    "/usr/lib64/",
    "/usr/lib32/",
    "/usr/libexec/",
    "/usr/include/",
    "/usr/share/",
    "/usr/bin/",
    "/usr/sbin/",
    "/lib/",
    "/lib64/",
    "/lib32/",
    "/bin/",
    "/sbin/",
    "/usr/local/lib/",
    "/usr/local/lib64/",
    "/usr/local/include/",
    "/nix/store/",
    "/gnu/store/",
    "/snap/",
    "/usr/local/cuda",
    "/opt/conda/",
    "/opt/intel/",
    "/opt/nvidia/",
    "/opt/rocm",
    "/opt/rh/",
    "/system/",
    "/apex/",
    NULL,
};

/* A path that has one of these anywhere is a package manager's, or a copy of a library. */
static const char *const package_folders[] = {
    /* Python and conda */
    "/site-packages/", "/dist-packages/", "/.conda/", "/.pixi/", "/miniconda3/", "/anaconda3/",
    "/miniforge3/", "/mambaforge/", "/micromamba/", "/conda-bld/",
    /* Rust; the last has the crates that std is built with */
    "/.cargo/registry/", "/cargo/registry/", "/.cargo/git/", "/cargo/git/", "/rust/deps/",
    /* C and C++ */
    "/.conan/", "/.conan2/", "/vcpkg_installed/", "/vcpkg/installed/", "/vcpkg/buildtrees/",
    "/_deps/", "/opt/spack/", "/.linuxbrew/",
    /* Others */
    "/pkg/mod/", "/node_modules/", "/vendor/", "/third_party/", NULL};

/* These find a library that is linked statically, without its source paths. */
#define LIBRARY_FUNCTIONS                                                                          \
    "hashbrown::* <hashbrown::* *jemallocator::* <*jemallocator::* mimalloc::* <mimalloc::* "      \
    "boost::* Eigen::* _gfortran_*"

/* The same for libraries in C. Their static functions have no prefix, so what these call counts
 * too. */
#define C_LIBRARY_FUNCTIONS                                                                        \
    "sqlite3* je_* _rjem_* mi_malloc* mi_zalloc* mi_realloc* mi_free* CRYPTO_* OPENSSL_* EVP_* "   \
    "SSL_* ossl_* RAND_*"

/* A library that programs compile from a single file of this name. */
#define AMALGAMATION "sqlite3.c"

bool weft_module_is_program(const WeftModule *module)
{
    if (module->flags & WEFT_MODULE_SCRIPT)
        return strstr(module->path, "/bin/");
    return !(module->flags & WEFT_MODULE_JIT) && !g_str_has_suffix(module->name, ".so") &&
           !strstr(module->name, ".so.") && !g_str_has_suffix(module->name, ".node");
}

static const char *find_installed_folder(const char *path)
{
    for (const char *const *folder = package_folders; *folder; folder++) {
        if (strstr(path, *folder))
            return *folder;
    }
    for (const char *const *folder = system_folders; *folder; folder++) {
        if (g_str_has_prefix(path, *folder))
            return system_folders[0];
    }
    return NULL;
}

bool weft_module_is_installed(const WeftModule *module)
{
    if (module->flags & (WEFT_MODULE_INSTALLED | WEFT_MODULE_LOCAL))
        return module->flags & WEFT_MODULE_INSTALLED;
    /* With only its name to go by, a library that has a version is taken to be installed. */
    return strchr(module->path, '/') ? find_installed_folder(module->path) != NULL
                                     : strstr(module->name, ".so.") != NULL;
}

const char *weft_library_path_mark(const char *file)
{
    /* With -trimpath, Go gives a dependency's files as example.com/name@v1.2.3/file.go. */
    if (g_str_has_suffix(file, ".go") && strstr(file, "@v"))
        return "/pkg/mod/";
    return find_installed_folder(file);
}

static bool is_library_source(const char *file)
{
    const char *slash = strrchr(file, '/');
    return weft_library_path_mark(file) || g_str_equal(slash ? slash + 1 : file, AMALGAMATION);
}

static void claim_static_functions(WeftStacks *stacks)
{
    g_autoptr(GPtrArray) patterns = weft_patterns_compile(C_LIBRARY_FUNCTIONS);
    g_autofree bool *is_entry = g_new(bool, stacks->function_count);
    for (uint32_t i = 0; i < stacks->function_count; i++)
        is_entry[i] = weft_patterns_match(patterns, stacks->functions[i].name);
    g_autofree bool *is_inside = g_new0(bool, stacks->stack_count);
    for (uint32_t stack = WEFT_STACK_CUT + 1; stack < stacks->stack_count; stack++) {
        const WeftFrame *frame = weft_stack_frame(stacks, stack);
        const uint32_t caller = stacks->stacks[stack].caller;
        WeftFunction *function = &stacks->functions[frame->function];
        is_inside[stack] = is_entry[frame->function] ||
                           (is_inside[caller] && !*frame->file &&
                            function->module == weft_stack_function(stacks, caller)->module);
        function->is_library |= is_inside[stack] && !function->is_runtime;
    }
}

void weft_classify_origins(WeftStacks *stacks)
{
    g_autofree bool *is_library = g_new(bool, stacks->module_count);
    for (uint32_t i = 0; i < stacks->module_count; i++)
        is_library[i] = weft_module_is_installed(&stacks->modules[i]) &&
                        !weft_module_is_program(&stacks->modules[i]);
    g_autoptr(GPtrArray) patterns = weft_patterns_compile(LIBRARY_FUNCTIONS);
    g_autofree bool *is_known = g_new0(bool, stacks->function_count);
    for (uint32_t i = 0; i < stacks->frame_count; i++) {
        const WeftFrame *frame = &stacks->frames[i];
        WeftFunction *function = &stacks->functions[frame->function];
        if (is_known[frame->function])
            continue;
        is_known[frame->function] = true;
        const bool is_script = stacks->modules[function->module].flags & WEFT_MODULE_SCRIPT;
        function->is_library =
            !function->is_runtime &&
            (is_library[function->module] || (!is_script && is_library_source(frame->file)) ||
             weft_patterns_match(patterns, function->name));
    }
    claim_static_functions(stacks);
}
