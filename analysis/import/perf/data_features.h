/* The sections in which a perf.data file describes its events and its machine. A section that is
 * damaged gives what it can. */
#pragma once

#include "analysis/import/perf/data_file.h"

void weft_perf_read_feature(WeftPerfFile *file, uint64_t feature, WeftCursor section);
void weft_perf_read_tracing_data(WeftPerfFile *file, WeftCursor section);
/* `section` holds whole records, with their headers. */
void weft_perf_read_build_ids(WeftPerfFile *file, WeftCursor section);
void weft_perf_add_attribute(WeftPerfFile *file, WeftCursor settings, WeftCursor ids);
