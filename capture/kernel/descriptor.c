#include "capture/kernel/descriptor.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <glib.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#define SOCKET_LINK "socket:["
#define PIPE_LINK "pipe:["
#define ANONYMOUS_LINK "anon_inode:"
#define UNIX_SOCKET "Unix socket"

typedef struct {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_un local;
    };
    socklen_t size;
} Address;

char *weft_network_address_text(int family, const void *address, uint16_t port)
{
    struct in6_addr v6;
    if (family == AF_INET6 && IN6_IS_ADDR_V4MAPPED(memcpy(&v6, address, sizeof v6))) {
        family = AF_INET;
        address = &v6.s6_addr[sizeof v6 - sizeof(struct in_addr)];
    }
    char text[INET6_ADDRSTRLEN] = "";
    inet_ntop(family, address, text, sizeof text);
    return g_strdup_printf(family == AF_INET6 ? "[%s]:%u" : "%s:%u", text, port);
}

/* NULL for an address that is not set. */
static char *address_text(const Address *address)
{
    const size_t path_offset = offsetof(struct sockaddr_un, sun_path);
    if (address->any.sa_family == AF_INET && address->v4.sin_port)
        return weft_network_address_text(AF_INET, &address->v4.sin_addr,
                                         ntohs(address->v4.sin_port));
    if (address->any.sa_family == AF_INET6 && address->v6.sin6_port)
        return weft_network_address_text(AF_INET6, &address->v6.sin6_addr,
                                         ntohs(address->v6.sin6_port));
    if (address->any.sa_family != AF_UNIX || address->size <= path_offset)
        return NULL;
    const char *path = address->local.sun_path;
    const int size = (int)MIN(address->size - path_offset, sizeof address->local.sun_path);
    return g_strdup_printf("%c%.*s", *path ? *path : '@', size - 1, path + 1);
}

static int read_option(int fd, int option)
{
    int value = 0;
    getsockopt(fd, SOL_SOCKET, option, &value, &(socklen_t){sizeof value});
    return value;
}

static char *describe_socket(int fd)
{
    Address own = {.size = sizeof own.local}, peer = {.size = sizeof peer.local};
    if (getsockname(fd, &own.any, &own.size) != 0)
        return NULL;
    /* Unlike getpeername(), this answers while a connection is still being made. */
    if (getpeername(fd, &peer.any, &peer.size) != 0) {
        peer.size = own.size;
        getsockopt(fd, SOL_SOCKET, SO_PEERNAME, &peer.any, &peer.size);
    }
    g_autofree char *here = address_text(&own), *there = address_text(&peer);
    const char *relation = read_option(fd, SO_ACCEPTCONN) ? "listening on" : "on";
    if (own.any.sa_family == AF_UNIX && !here && !there)
        return NULL;
    const int protocol = read_option(fd, SO_PROTOCOL);
    const char *kind = own.any.sa_family == AF_UNIX ? UNIX_SOCKET
                       : protocol == IPPROTO_TCP    ? "tcp"
                       : protocol == IPPROTO_UDP    ? "udp"
                                                    : "socket";
    if (there)
        return g_strdup_printf("%s %s", kind, there);
    return here ? g_strdup_printf("%s %s %s", kind, relation, here) : NULL;
}

/* Asking a copy of the descriptor takes microseconds, where /proc/net lists every socket. */
static char *describe_socket_of(int32_t pid, int32_t fd, const char *link)
{
    const int process = (int)syscall(SYS_pidfd_open, pid, 0);
    const int copy = process < 0 ? -1 : (int)syscall(SYS_pidfd_getfd, process, fd, 0);
    const char *inode = link + strlen(SOCKET_LINK);
    struct stat status;
    char *text = NULL;
    if (copy >= 0 && read_option(copy, SO_TYPE) && fstat(copy, &status) == 0 &&
        status.st_ino == g_ascii_strtoull(inode, NULL, 10)) {
        text = describe_socket(copy);
        if (!text && read_option(copy, SO_DOMAIN) == AF_UNIX)
            text = g_strconcat(UNIX_SOCKET ":[", inode, NULL);
    }
    if (copy >= 0)
        close(copy);
    if (process >= 0)
        close(process);
    return text ? text : g_strdup(link);
}

char *weft_descriptor_describe(int32_t pid, int32_t tid, int32_t fd)
{
    g_autofree char *path = fd == AT_FDCWD
                                ? g_strdup_printf("/proc/%d/task/%d/cwd", pid, tid)
                                : g_strdup_printf("/proc/%d/task/%d/fd/%d", pid, tid, fd);
    g_autofree char *link = g_file_read_link(path, NULL);
    if (link && g_str_has_prefix(link, SOCKET_LINK))
        return describe_socket_of(pid, fd, link);
    if (link && g_str_has_prefix(link, ANONYMOUS_LINK))
        return g_strdup_printf("%s (descriptor %d)",
                               g_strstrip(g_strdelimit(link + strlen(ANONYMOUS_LINK), "[]", ' ')),
                               fd);
    return g_steal_pointer(&link);
}

WeftObjectKind weft_descriptor_kind(const char *description)
{
    static const struct {
        const char *prefix;
        WeftObjectKind kind;
    } kinds[] = {
        {"/", WEFT_OBJECT_FILE},
        {PIPE_LINK, WEFT_OBJECT_PIPE},
        {UNIX_SOCKET, WEFT_OBJECT_LOCAL_SOCKET},
        {"tcp ", WEFT_OBJECT_NETWORK_SOCKET},
        {"udp ", WEFT_OBJECT_NETWORK_SOCKET},
        {"socket", WEFT_OBJECT_NETWORK_SOCKET},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (g_str_has_prefix(description, kinds[i].prefix))
            return kinds[i].kind;
    }
    return WEFT_OBJECT_OTHER;
}
