/* Reads a rate from a command's output, for --throughput. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* One of a command's two outputs. Zero it, and set `pattern`. */
typedef struct {
    const GRegex *pattern;
    GString *tail; /* the latest output; or NULL */
    char *figure;  /* what the last match took from earlier output; or NULL */
} WeftOutputScan;

/* The error is one of usage. */
GRegex *weft_throughput_compile(const char *pattern, GError **error);

/* Holds on to a bounded amount, however much is added. */
void weft_output_scan_add(WeftOutputScan *scan, const char *bytes, size_t size);
void weft_output_scan_deinit(WeftOutputScan *scan);

/* The figure of the last match in standard output, or else in standard error. */
bool weft_throughput_read(WeftOutputScan *output, WeftOutputScan *errors, double *rate,
                          GError **error);
