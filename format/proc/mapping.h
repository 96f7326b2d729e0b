/* One range of a process's memory, as perf's MMAP2 record or a line of /proc/PID/maps gives it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t start;
    uint64_t end;
    uint64_t file_offset;
    const char *path; /* a file, with or without " (deleted)"; or [vdso], //anon and the like */
    bool is_executable;
    bool is_shared;
    uint64_t device; /* makedev(major, minor); 0 if not known, like the inode */
    uint64_t inode;
    const uint8_t *build_id;
    size_t build_id_size; /* 0 if not known */
} WeftMapping;

/* Parses a line of /proc/PID/maps that has no newline. `mapping->path` points into it. */
bool weft_mapping_parse(const char *line, WeftMapping *mapping);
