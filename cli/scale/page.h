/* The study behind the page that `weft export` writes for a folder, or for one of its runs. */
#pragma once

#include "analysis/diagnose/compare/comparison.h"
#include "analysis/export/export.h"
#include "analysis/import/load.h"

typedef struct {
    char *forecast; /* as typed */
    char **source_folders;
    gboolean omits_source;

    GArray *counts; /* to forecast */
    WeftRuns *runs; /* NULL if the input belongs to no study, as is the next */
    WeftComparison *comparison;
    WeftStudyPage page;
    const char *recording; /* whose pictures the page has */
} WeftPageStudy;

/* Adds the options to `context`, which must not outlive `study`. */
void weft_page_study_init(WeftPageStudy *study, GOptionContext *context);
void weft_page_study_deinit(WeftPageStudy *study);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeftPageStudy, weft_page_study_deinit)

/* On wrong usage, says so and returns false. `is_page` is whether the format is HTML. */
bool weft_page_study_check(WeftPageStudy *study, bool is_page);

/* `input`, which must outlive the study, is a folder or any trace. */
bool weft_page_study_load(WeftPageStudy *study, const char *input, const WeftLoadOptions *options,
                          GError **error);
