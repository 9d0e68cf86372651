// Brings the ranks together. They meet on an abstract Unix socket named after their address: unlike TCP it can carry
// a file descriptor, is closed to other machines, and unlike a file it goes away with its process.
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>

#include "findings.h"
#include "world.h"

namespace coc::sim
{

namespace
{

struct Greeting
{
    int rank;
    char terms[124];
};

/// A message of one byte with room for one file descriptor.
struct FileMessage
{
    char byte = 0;
    iovec payload{&byte, 1};
    alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
    msghdr header{};

    FileMessage()
    {
        header.msg_iov = &payload;
        header.msg_iovlen = 1;
        header.msg_control = control;
        header.msg_controllen = sizeof control;
    }
};

class Meeting
{
   public:
    Meeting(const std::string &address, int timeoutSeconds)
        : address_(address), deadline_(time(nullptr) + timeoutSeconds)
    {
        size_t colon = address.rfind(':');
        std::string host = address.substr(0, colon);
        bool loopback = host.rfind("tcp://127.", 0) == 0 || host == "tcp://localhost" || host == "tcp6://[::1]";
        if (!loopback)
            Gap("ranks on several machines (the address is '%s'; use tcp://127.0.0.1:PORT)", address.c_str());
        name_.sun_family = AF_UNIX;
        // Scripts use fixed ports, so the owner keeps apart runs that happen at the same time.
        snprintf(name_.sun_path + 1, sizeof name_.sun_path - 1, "coc-sim/%d/%d%s", getuid(), settings.owner,
                 address.c_str() + colon);
    }

    void Host(int ranks, const std::string &terms, int file)
    {
        int listener = Open();
        if (bind(listener, Name(), sizeof name_) != 0 || listen(listener, MAX_RANKS) != 0)
        {
            CannotRun(Format("cannot listen on %s: %s", address_.c_str(), strerror(errno)));
        }
        std::vector<int> guests(ranks, -1);
        for (int arrived = 1; arrived < ranks; ++arrived)
        {
            Await(listener);
            int guest = accept4(listener, nullptr, nullptr, SOCK_CLOEXEC);
            CheckOwner(guest);
            Greeting greeting{};
            Receive(guest, &greeting, sizeof greeting);
            if (terms != greeting.terms) Fault("rank 0 has %s, and another has %s", terms.c_str(), greeting.terms);
            if (guests.at(greeting.rank) >= 0) Fault("two processes are rank %d", greeting.rank);
            guests[greeting.rank] = guest;
            SendFile(guest, file);
            char holdsLifeline;
            Receive(guest, &holdsLifeline, 1);
        }
        close(listener);
        for (int rank = 1; rank < ranks; ++rank)
        {
            send(guests[rank], "", 1, MSG_NOSIGNAL);
            close(guests[rank]);
        }
    }

    int Attend(int rank, const std::string &terms)
    {
        int host = Open();
        for (int pause = 200; connect(host, Name(), sizeof name_) != 0; pause = std::min(pause * 3 / 2, 20000))
        {
            CheckDeadline();
            usleep(pause);
        }
        CheckOwner(host);
        Greeting greeting{rank, {}};
        snprintf(greeting.terms, sizeof greeting.terms, "%s", terms.c_str());
        send(host, &greeting, sizeof greeting, MSG_NOSIGNAL);
        int file = ReceiveFile(host);
        HoldLifeline(file, rank);
        send(host, "", 1, MSG_NOSIGNAL);
        char allHaveCome;
        Receive(host, &allHaveCome, 1);
        close(host);
        return file;
    }

   private:
    const sockaddr *Name() const { return reinterpret_cast<const sockaddr *>(&name_); }

    static int Open()
    {
        int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
        if (descriptor < 0) CannotRun(Format("cannot open a socket: %s", strerror(errno)));
        return descriptor;
    }

    void CheckOwner(int peer) const
    {
        ucred credentials{};
        socklen_t size = sizeof credentials;
        if (getsockopt(peer, SOL_SOCKET, SO_PEERCRED, &credentials, &size) != 0 || credentials.uid != geteuid())
        {
            CannotRun(Format("another user's process is on %s", address_.c_str()));
        }
    }

    void CheckDeadline() const
    {
        if (time(nullptr) > deadline_) Fail("deadlock", Format("not every rank came to %s", address_.c_str()), {});
    }

    void Await(int descriptor) const
    {
        for (pollfd request{descriptor, POLLIN, 0}; poll(&request, 1, 1000) <= 0;) CheckDeadline();
    }

    [[noreturn]] void PeerLeft() const
    {
        fprintf(stderr, "simulator: another rank ended while they met on %s\n", address_.c_str());
        Exit(EXIT_PEER);
    }

    void Receive(int peer, void *data, ssize_t bytes) const
    {
        Await(peer);
        if (recv(peer, data, bytes, MSG_WAITALL) != bytes) PeerLeft();
    }

    void SendFile(int peer, int file) const
    {
        FileMessage message;
        cmsghdr *control = CMSG_FIRSTHDR(&message.header);
        control->cmsg_len = CMSG_LEN(sizeof file);
        control->cmsg_level = SOL_SOCKET;
        control->cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(control), &file, sizeof file);
        if (sendmsg(peer, &message.header, MSG_NOSIGNAL) != 1) PeerLeft();
    }

    int ReceiveFile(int peer) const
    {
        FileMessage message;
        Await(peer);
        if (recvmsg(peer, &message.header, MSG_CMSG_CLOEXEC) != 1 || !CMSG_FIRSTHDR(&message.header)) PeerLeft();
        int file;
        memcpy(&file, CMSG_DATA(CMSG_FIRSTHDR(&message.header)), sizeof file);
        return file;
    }

    std::string address_;
    time_t deadline_;
    sockaddr_un name_{};
};

}  // namespace

int Meet(const std::string &address, int rank, int ranks, const std::string &terms, int file, int timeoutSeconds)
{
    Meeting meeting(address, timeoutSeconds);
    if (rank != 0) return meeting.Attend(rank, terms);
    meeting.Host(ranks, terms, file);
    return file;
}

}  // namespace coc::sim
