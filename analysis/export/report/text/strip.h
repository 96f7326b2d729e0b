/* The timeline of some threads, as one line of text. It reads the same without colour. */
#pragma once

#include "analysis/export/report/text/terminal.h"
#include "analysis/query/scope.h"

typedef struct {
    const WeftScope *scope;
    uint32_t used; /* the marks drawn so far, for the legend */
} WeftStrips;

/* The edges of `count` even columns over `range`, of which there is one more. Use g_free(). */
int64_t *weft_strip_edges(WeftRange range, uint32_t count);

/* The shares of each of those columns, summed over some threads (uint32_t). Use g_free(). */
WeftShares *weft_strip_sum_columns(const WeftTrace *trace, const GArray *threads,
                                   const int64_t *edges, uint32_t count);

/* Each of these two fills exactly `columns`. */
void weft_strip_put_ruler(const WeftScope *scope, WeftTerminal *terminal, int columns);
void weft_strip_put(WeftStrips *strips, WeftTerminal *terminal, const GArray *threads, int columns);

void weft_strip_put_legend(const WeftStrips *strips, WeftTerminal *terminal);
