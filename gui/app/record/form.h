/* Asks what to record, and offers the commands of before. Enter activates the window's default
 * widget. */
#pragma once

#include <adwaita.h>
#include <stdbool.h>

typedef struct {
    bool is_study;
    bool has_command;
    GStrv subject; /* the arguments for `weft record` or `weft scale` */
    char *folder;  /* both are absolute */
    char *output;
} WeftRecordPlan;

void weft_record_plan_deinit(WeftRecordPlan *plan);

#define WEFT_TYPE_RECORD_FORM (weft_record_form_get_type())
G_DECLARE_FINAL_TYPE(WeftRecordForm, weft_record_form, WEFT, RECORD_FORM, GtkBox)

/* It emits "chosen" when the kind of thing to record changes. */
WeftRecordForm *weft_record_form_new(void);

bool weft_record_form_is_study(WeftRecordForm *form);

/* Replaces `plan`, and remembers its command. */
bool weft_record_form_submit(WeftRecordForm *form, WeftRecordPlan *plan, GError **error);
