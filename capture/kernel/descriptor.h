/* What another process's file descriptor refers to at this moment. */
#pragma once

#include "format/records.h"

#include <sys/socket.h>

/* A path, a socket's peer such as "tcp 10.0.0.1:5432", or the kernel's own word such as "pipe:[7]";
 * or NULL. AT_FDCWD stands for the working directory. It never touches a file system that may hang.
 */
char *weft_descriptor_describe(int32_t pid, int32_t tid, int32_t fd);

/* The kind of object that has such a description. */
WeftObjectKind weft_descriptor_kind(const char *description);

/* "10.0.0.1:5432" or "[::1]:80", from the bytes of an address of AF_INET or AF_INET6. */
char *weft_network_address_text(int family, const void *address, uint16_t port);
