/* Selects the threads whose lanes a drag crosses, so that totals and panels are about those. */
#pragma once

#include "gui/timeline/lanes.h"

typedef struct WeftPicker WeftPicker;

/* Both must outlive it. */
WeftPicker *weft_picker_create(WeftSession *session, const WeftLanes *lanes);
void weft_picker_destroy(WeftPicker *picker);

/* Starts a drag. Threads that were selected by name stay so while it crosses no others, and with
 * `adds` all selected threads stay. */
void weft_picker_begin(WeftPicker *picker, bool adds);

/* Selects the threads of these rows. A CPU's are those that ran on it in the selected range, and
 * arrive later. Rows without threads give the target. */
void weft_picker_cross(WeftPicker *picker, WeftSlice rows);

/* Follows a change of the range alone. */
void weft_picker_repeat(WeftPicker *picker);
