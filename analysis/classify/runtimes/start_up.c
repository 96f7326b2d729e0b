#include "analysis/classify/runtimes/start_up.h"

#include "analysis/classify/rules.h"
#include "analysis/model/text.h"

/* All that these call counts too, down to the first function of the user's. */
static const char functions[] =
    /* CPython */
    "Py_InitializeFromConfig Py_FinalizeEx PyImport_ImportModuleLevelObject "
    /* The JVM */
    "JNI_CreateJavaVM jni_DestroyJavaVM* LoadMainClass "
    /* Node, which does most of this again for each worker */
    "node::InitializeOncePerProcess* node::NodeMainInstance::NodeMainInstance "
    "node::NodeMainInstance::CreateMainEnvironment node::CreateEnvironment node::LoadEnvironment "
    "node::FreeEnvironment node::NewIsolate node::NewContext node::builtins::BuiltinLoader::* "
    "node::worker::Worker::New node::worker::Worker::StartThread node::worker::WorkerThreadData::* "
    "v8::Isolate::Initialize v8::Isolate::Dispose v8::Context::FromSnapshot v8::Context::New "
    "v8::ScriptCompiler::* v8::internal::Runtime_CompileLazy compileForInternalLoader "
    /* MPI */
    "*MPI_Init *MPI_Init_thread *MPI_Finalize";

/* MPI's launchers */
static const char modules[] = "orterun orted prte prted prterun mpirun* mpiexec* hydra_pmi_proxy "
                              "libopen-rte* libprrte* libpmix* mca_pmix_* mca_oob_*";

typedef enum {
    AS_ITS_CALLER,
    STARTS,
    IS_OWN, /* or may be */
} Part;

bool weft_find_start_up(const WeftStacks *stacks, bool *is_start_up)
{
    g_autoptr(GPtrArray) patterns = weft_patterns_compile(functions);
    g_autofree bool *is_launcher = g_new(bool, stacks->module_count);
    for (uint32_t i = 0; i < stacks->module_count; i++)
        is_launcher[i] = weft_text_matches(modules, stacks->modules[i].name);
    g_autofree uint8_t *parts = g_new(uint8_t, stacks->function_count);
    for (uint32_t i = 0; i < stacks->function_count; i++) {
        const WeftFunction *function = &stacks->functions[i];
        if (is_launcher[function->module] && !function->is_claimed)
            parts[i] = STARTS;
        else if ((!function->is_runtime && !function->is_library) ||
                 (function->meaning.is_managed && (function->meaning.tags & TAG_UNKNOWN_CALLS)))
            parts[i] = IS_OWN;
        else
            parts[i] = weft_patterns_match(patterns, function->name) ? STARTS : AS_ITS_CALLER;
    }
    bool has_any = false;
    is_start_up[WEFT_STACK_NONE] = is_start_up[WEFT_STACK_CUT] = false;
    for (uint32_t stack = WEFT_STACK_CUT + 1; stack < stacks->stack_count; stack++) {
        const Part part = parts[weft_stack_frame(stacks, stack)->function];
        is_start_up[stack] =
            part == STARTS || (part == AS_ITS_CALLER && is_start_up[stacks->stacks[stack].caller]);
        has_any |= is_start_up[stack];
    }
    return has_any;
}
