/* The part of the details that is about a selected zone or frame. */
#pragma once

#include "analysis/query/zones/portrait.h"
#include "gui/panels/sheet.h"

/* The portrait must outlive the widgets. */
void weft_zone_sheet_write(const WeftSheet *sheet, const WeftZonePortrait *portrait);
