/* The parts of a page, each from a file of its own. */
#pragma once

#include "analysis/diagnose/compare/comparison.h"
#include "analysis/export/svg.h"

/* Prints markup in which every argument is escaped. */
void weft_page_print(FILE *out, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* An item of the list of findings, left open for the caller to add to and close. */
void weft_page_open_finding(const WeftTrace *trace, const WeftFinding *finding, FILE *out);

/* The verdict, the runs, the account, the findings and the source lines. */
void weft_page_write_study(const WeftExport *request, FILE *out);

/* Speedup against the count: measured, perfect and forecast. */
void weft_page_write_chart(const WeftComparison *comparison, FILE *out);

/* The lines around the frame to blame in a stack, with what each costs; nothing without a line. */
void weft_page_write_excerpt(const WeftStudyPage *page, const WeftScope *scope, uint32_t stack,
                             FILE *out);
void weft_page_write_costliest_lines(const WeftStudyPage *page, const WeftScope *scope, FILE *out);

/* What the scripts draw, as JSON that is safe inside a <script> element. */
void weft_page_write_picture_data(const WeftScope *scope, FILE *out);
