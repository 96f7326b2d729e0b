/* A replay with changes. Everything is computed when it is created. */
#include "analysis/export/scaling/what_if.h"
#include "library/error.h"
#include "library/rows.h"

struct LibweftChanges {
    GArray *faster; /* WeftFaster */
    GArray *locks;  /* const char *, NULL-terminated */
    GStringChunk *names;
    uint32_t cpus;
    bool is_quiet;
};

struct LibweftWhatIf {
    WeftWhatIf *result;
    LibweftLimit *limit;
    LibweftPrediction prediction;
    GArray *opportunities; /* LibweftOpportunity */
    char *json;
};

LibweftChanges *libweft_changes_create(void)
{
    LibweftChanges *changes = g_new0(LibweftChanges, 1);
    changes->faster = g_array_new(FALSE, FALSE, sizeof(WeftFaster));
    changes->locks = g_array_new(TRUE, FALSE, sizeof(const char *));
    changes->names = g_string_chunk_new(256);
    return changes;
}

void libweft_changes_destroy(LibweftChanges *changes)
{
    if (!changes)
        return;
    g_array_unref(changes->faster);
    g_array_unref(changes->locks);
    g_string_chunk_free(changes->names);
    g_free(changes);
}

void libweft_changes_faster(LibweftChanges *changes, const char *function, double factor)
{
    const WeftFaster faster = {g_string_chunk_insert(changes->names, function), factor};
    g_array_append_val(changes->faster, faster);
}

void libweft_changes_without_lock(LibweftChanges *changes, const char *name)
{
    const char *copy = g_string_chunk_insert(changes->names, name);
    g_array_append_val(changes->locks, copy);
}

void libweft_changes_cpus(LibweftChanges *changes, uint32_t cpus)
{
    changes->cpus = cpus;
}

void libweft_changes_quiet_machine(LibweftChanges *changes)
{
    changes->is_quiet = true;
}

static GArray *list_opportunities(const WeftWhatIf *result)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(LibweftOpportunity));
    for (guint i = 0; i < result->opportunities->len; i++) {
        const WeftOpportunity *own = &g_array_index(result->opportunities, WeftOpportunity, i);
        const LibweftOpportunity row = {result->trace->stacks.functions[own->function].name,
                                        own->cpu, own->saving};
        g_array_append_val(rows, row);
    }
    return rows;
}

LibweftWhatIf *libweft_what_if_create(const LibweftScope *scope, const LibweftChanges *changes,
                                      LibweftError **error)
{
    WeftChanges own = {0};
    if (changes)
        own = (WeftChanges){(const WeftFaster *)changes->faster->data, changes->faster->len,
                            (const char *const *)changes->locks->data, changes->cpus,
                            .is_quiet = changes->is_quiet};
    g_autoptr(GError) cause = NULL;
    WeftWhatIf *result = weft_what_if_create(weft_public_scope_model(scope), NULL, &own, &cause);
    if (!result) {
        weft_public_set_error(error, cause);
        return NULL;
    }
    LibweftWhatIf *what_if = g_new(LibweftWhatIf, 1);
    what_if->result = result;
    what_if->limit =
        weft_public_limit(result->trace, &result->limit, weft_what_if_limit_name(result));
    what_if->prediction = (LibweftPrediction){
        .wall_ns = result->wall,
        .replayed_wall_ns = result->replayed,
        .predicted_wall_ns = result->predicted,
        .limit = what_if->limit,
        .summary = result->summary,
        .is_best_case = result->is_best_case,
        .is_rough = result->is_rough,
    };
    what_if->opportunities = list_opportunities(result);
    what_if->json = weft_what_if_to_json(result);
    return what_if;
}

void libweft_what_if_destroy(LibweftWhatIf *what_if)
{
    if (!what_if)
        return;
    g_free(what_if->json);
    g_array_unref(what_if->opportunities);
    g_free(what_if->limit);
    weft_what_if_destroy(what_if->result);
    g_free(what_if);
}

const LibweftPrediction *libweft_what_if_prediction(const LibweftWhatIf *what_if)
{
    return &what_if->prediction;
}

const LibweftOpportunity *libweft_what_if_opportunity(const LibweftWhatIf *what_if, size_t index)
{
    return weft_public_row(what_if->opportunities, index);
}

const char *libweft_what_if_warning(const LibweftWhatIf *what_if, size_t index)
{
    const GPtrArray *notes = what_if->result->notes;
    return index < notes->len ? notes->pdata[index] : NULL;
}

const char *libweft_what_if_json(const LibweftWhatIf *what_if)
{
    return what_if->json;
}
