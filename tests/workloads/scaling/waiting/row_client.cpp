// Builds a report from rows that it fetches one by one from row_server, which limits the pace.
// The fix fetches a thread's rows in one request.
#include "tests/workloads/scaling/common.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

constexpr size_t ROWS = 160;
constexpr size_t ROW_SIZE = 25000;

class Connection
{
  public:
    Connection() : server(socket(AF_UNIX, SOCK_DGRAM, 0))
    {
        const char *path = getenv("ROW_SERVER");
        errno = ENOENT;
        require(path != nullptr, "find $ROW_SERVER, which row_server sets");
        sockaddr_un address = {AF_UNIX, ""};
        auto *generic = reinterpret_cast<sockaddr *>(&address);
        // An address with no name asks the kernel to choose one, for the replies.
        require(bind(server, generic, sizeof address.sun_family) == 0, "open a socket");
        snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
        require(connect(server, generic, sizeof address) == 0, "reach row_server");
    }
    Connection(const Connection &) = delete;
    ~Connection()
    {
        close(server);
    }

    [[gnu::noinline]] uint64_t fetch_row(uint64_t row) const
    {
        require(send(server, &row, sizeof row, 0) == sizeof row, "send a request");
        require(recv(server, &row, sizeof row, 0) == sizeof row, "receive a row");
        return row;
    }

  private:
    int server;
};

static uint64_t build_report(Worker worker)
{
    Connection connection;
    Share share = share_of(worker, ROWS);
    bool is_fixed = has_fix("fix");
    uint64_t first = is_fixed ? connection.fetch_row(share.first) : 0;
    uint64_t result = 0;
    for (size_t i = share.first; i < share.end; i++)
        result += digest_document(is_fixed ? first++ : connection.fetch_row(i), ROW_SIZE);
    return result;
}

int main(int argc, char **argv)
{
    return print_result(run_workers(parse_arguments(argc, argv, "fix"), build_report));
}
