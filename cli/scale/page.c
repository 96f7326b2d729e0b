#include "cli/scale/page.h"

#include "analysis/import/runs/index.h"
#include "analysis/import/runs/runs.h"
#include "cli/command.h"
#include "format/error.h"

#include <stdio.h>

void weft_page_study_init(WeftPageStudy *study, GOptionContext *context)
{
    *study = (WeftPageStudy){.counts = g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    const GOptionEntry entries[] = {
        {"forecast", 0, 0, G_OPTION_ARG_FILENAME, &study->forecast,
         "On a study's page, forecast these counts", "N,..."},
        {"source", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &study->source_folders,
         "Look here for the source lines of that page", "DIR"},
        {"no-source", 0, 0, G_OPTION_ARG_NONE, &study->omits_source,
         "Leave the source code out of that page", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_option_context_add_main_entries(context, entries, NULL);
}

void weft_page_study_deinit(WeftPageStudy *study)
{
    g_clear_pointer(&study->comparison, weft_comparison_destroy);
    g_clear_pointer(&study->runs, weft_runs_destroy);
    g_array_unref(study->counts);
    g_strfreev(study->source_folders);
    g_free(study->forecast);
}

bool weft_page_study_check(WeftPageStudy *study, bool is_page)
{
    if (!is_page && (study->forecast || study->source_folders)) {
        weft_command_misuse("--forecast and --source are for the html page of a study.");
        return false;
    }
    for (char **folder = study->source_folders; folder && *folder; folder++) {
        if (!g_file_test(*folder, G_FILE_TEST_IS_DIR)) {
            weft_command_misuse("--source takes a folder, and `%s` is none.", *folder);
            return false;
        }
    }
    return weft_command_parse_counts("--forecast", study->forecast, WEFT_MAX_FORECAST_THREADS,
                                     study->counts);
}

/* The count of the run that a folder's index lists under this name; or 0. */
static uint32_t find_count(const char *folder, const char *path)
{
    g_autoptr(WeftRunIndex) index = weft_run_index_read(folder, NULL);
    g_autofree char *name = g_path_get_basename(path);
    for (guint i = 0; index && i < index->repeats->len; i++) {
        const WeftRepeat *repeat = &g_array_index(index->repeats, WeftRepeat, i);
        if (g_strcmp0(repeat->file, name) == 0)
            return repeat->threads;
    }
    return 0;
}

/* A run is explained at its own count, except for the first, which is what others are set against.
 * It keeps its page even if the rest of its study is damaged. */
static WeftRuns *load_runs_up_to(const char *path, const WeftLoadOptions *options)
{
    g_autofree char *folder = g_path_get_dirname(path);
    const uint32_t count = find_count(folder, path);
    g_autoptr(GError) error = NULL;
    WeftRuns *runs = count ? weft_runs_load_folder(folder, options, &error) : NULL;
    if (error)
        fprintf(stderr, "weft: Warning: The page lacks the study's findings. %s\n", error->message);
    for (guint i = 1; runs && i < runs->runs->len; i++) {
        if (weft_runs_get(runs, i)->threads == count)
            g_array_set_size(runs->runs, i + 1);
    }
    return runs;
}

bool weft_page_study_load(WeftPageStudy *study, const char *input, const WeftLoadOptions *options,
                          GError **error)
{
    const bool is_folder = g_file_test(input, G_FILE_TEST_IS_DIR);
    study->recording = input;
    study->runs =
        is_folder ? weft_runs_load_folder(input, options, error) : load_runs_up_to(input, options);
    if (!study->runs && !is_folder && (study->forecast || study->source_folders)) {
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_FAILED,
                    "--forecast and --source need a study. Name a folder from `weft scale`, or one "
                    "of the recordings in it.");
        return false;
    }
    if (!study->runs)
        return !is_folder;
    study->comparison = weft_comparison_create(study->runs);
    if (study->forecast)
        weft_comparison_forecast(study->comparison, study->counts);
    else
        weft_study_page_forecast(study->comparison);
    const char *explained = weft_comparison_last_run(study->comparison)->path;
    study->recording = is_folder ? explained : input;
    g_autofree char *shown_name = g_path_get_basename(study->recording);
    g_autofree char *explained_name = g_path_get_basename(explained);
    study->page = (WeftStudyPage){
        .comparison = study->comparison,
        .recording = study->recording,
        .is_explained_repeat = g_str_equal(shown_name, explained_name),
        .has_source = !study->omits_source,
        .source_folders = (const char *const *)study->source_folders,
    };
    return true;
}
