#include "analysis/import/perf/stack_sink.h"

#include "analysis/model/text.h"

#include <fnmatch.h>

static const struct {
    const char *pattern;
    uint32_t flags;
} module_kinds[] = {
    {"\\[kernel.*", WEFT_MODULE_KERNEL}, {"*/vmlinux*", WEFT_MODULE_KERNEL},
    {"*.ko", WEFT_MODULE_KERNEL},        {"*.ko.*", WEFT_MODULE_KERNEL},
    {"*/perf-*.map", WEFT_MODULE_JIT},
};

uint32_t weft_guess_module_flags(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(module_kinds); i++)
        if (fnmatch(module_kinds[i].pattern, path, 0) == 0)
            return module_kinds[i].flags;
    return 0;
}

static uint32_t add_module(void *stacks, const WeftModuleRecord *module)
{
    return weft_stacks_add_module(stacks, module);
}

static uint32_t add_frame(void *stacks, const WeftFrameRecord *frame)
{
    return weft_stacks_add_frame(stacks, frame);
}

static uint32_t add_stack(void *stacks, uint32_t caller, uint32_t frame)
{
    return weft_stacks_add_stack(stacks, caller, frame);
}

WeftUnwindSink weft_stacks_as_sink(WeftStacks *stacks)
{
    return (WeftUnwindSink){add_module, add_frame, add_stack, stacks};
}

static bool watch_download(void *data, const char *name, WeftDownloadStage stage, int64_t done,
                           int64_t size)
{
    const WeftInput *input = data;
    const WeftLoadOptions *options = input->options;
    g_autofree char *clean = weft_text_clean(name, -1);
    if (options->show_download)
        options->show_download(stage == WEFT_DOWNLOAD_RUNNING ? clean : NULL, done, size,
                               options->progress_data);
    if (stage == WEFT_DOWNLOAD_TIMED_OUT)
        weft_machine_warn(
            input->machine,
            "The debuginfod server stopped answering about %s, so no more debug files "
            "were downloaded. Set DEBUGINFOD_TIMEOUT to wait for more seconds.",
            clean);
    return !g_cancellable_is_cancelled(options->cancellable);
}

WeftFileSources weft_input_file_sources(const WeftInput *input)
{
    return (WeftFileSources){
        .watch_download = input->options->downloads == WEFT_DOWNLOAD_NEVER ? NULL : watch_download,
        .data = (void *)input,
        .symbol_paths = input->options->symbol_paths,
    };
}

bool weft_input_wants_renaming(const WeftInput *input)
{
    const WeftLoadOptions *options = input->options;
    return (options->symbol_paths && options->symbol_paths[0]) ||
           options->downloads == WEFT_DOWNLOAD_ALWAYS;
}

WeftUnwinder *weft_stacks_create_unwinder(WeftStacks *stacks, WeftArchitecture architecture,
                                          WeftFileSources sources)
{
    WeftUnwindSink sink = weft_stacks_as_sink(stacks);
    return weft_unwinder_create(architecture, &sources, &sink);
}
