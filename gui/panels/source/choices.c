#include "gui/panels/source/choices.h"

#include "gui/state/settings.h"
#include "gui/widgets/build.h"
#include "gui/widgets/chooser.h"

static const struct {
    const char *group; /* in the settings */
    const char *label;
    const char *title;
    GtkFileChooserAction action;
} kinds[] = {
    [WEFT_CHOICE_SOURCE] = {"source folders", "Choose Its Folder…", "Choose the Source's Folder",
                            GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER},
    [WEFT_CHOICE_BINARY] = {"binaries", "Choose the Binary…", "Choose the Binary That Was Recorded",
                            GTK_FILE_CHOOSER_ACTION_OPEN},
};

static char *key_of(const WeftDocument *document)
{
    const WeftTrace *trace = document->trace;
    const WeftScope *target = document->target;
    const char *program = target->thread_count > 0
                              ? trace->processes[trace->threads[target->threads[0]].process].program
                              : "";
    return g_uri_escape_string(*program ? program : "-", NULL, false);
}

GStrv weft_choices_list(GKeyFile *settings, const WeftDocument *document, WeftChoiceKind kind,
                        const char *first)
{
    g_autofree char *key = key_of(document);
    return weft_settings_paths(settings, kinds[kind].group, key, first);
}

void weft_choices_remember(GKeyFile *settings, const WeftDocument *document, WeftChoiceKind kind,
                           const char *path)
{
    g_autofree char *key = key_of(document);
    weft_settings_add_path(settings, kinds[kind].group, key, path);
}

typedef struct {
    WeftChoiceKind kind;
    WeftChoiceTaker *take;
    void *owner;
} Question;

static void answer(GtkWidget *button G_GNUC_UNUSED, const char *path, const void *data)
{
    const Question *question = data;
    question->take(question->owner, path);
}

static void ask(GtkWidget *button, const Question *question)
{
    weft_chooser_show(button,
                      &(WeftFileRequest){kinds[question->kind].title, kinds[question->kind].action,
                                         ".", NULL, answer, question});
}

GtkWidget *weft_choices_button(WeftChoiceKind kind, WeftChoiceTaker *take, void *owner)
{
    GtkWidget *button =
        g_object_new(GTK_TYPE_BUTTON, "label", kinds[kind].label, "valign", GTK_ALIGN_CENTER, NULL);
    Question *question = g_memdup2(&(Question){kind, take, owner}, sizeof(Question));
    g_object_set_data_full(G_OBJECT(button), "question", question, g_free);
    g_signal_connect(button, "clicked", G_CALLBACK(ask), question);
    return weft_build_style(button, "compact");
}
