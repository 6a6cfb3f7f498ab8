#include "network.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <net/if.h>
#include <net/route.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <unistd.h>

#include "fail.h"

/* QEMU's defaults. */
#define GUEST_ADDRESS "10.0.2.15"
#define NETMASK "255.255.255.0"
#define GATEWAY "10.0.2.2"
#define NAME_SERVER "10.0.2.3"

#define RESOLVER_FILE "/dev/.resolv.conf"

enum {
    FILE_MODE = 0644,
    HANDSHAKE_MILLISECONDS = 1
};

static struct sockaddr address_of(const char *text) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = inet_addr(text)};
    struct sockaddr generic;

    memcpy(&generic, &address, sizeof generic);
    return generic;
}

static void bring_up(int control, const char *name) {
    struct ifreq request = {.ifr_flags = IFF_UP | IFF_MULTICAST};

    (void)snprintf(request.ifr_name, sizeof request.ifr_name, "%s", name);
    need(ioctl(control, SIOCSIFFLAGS, &request) == 0, name);
}

static void configure_ethernet(int control) {
    struct ifreq address = {.ifr_name = "eth0", .ifr_addr = address_of(GUEST_ADDRESS)};
    struct ifreq mask = {.ifr_name = "eth0", .ifr_netmask = address_of(NETMASK)};
    struct rtentry route = {
        .rt_dst = address_of("0.0.0.0"),
        .rt_genmask = address_of("0.0.0.0"),
        .rt_gateway = address_of(GATEWAY),
        .rt_flags = RTF_UP | RTF_GATEWAY,
    };

    bring_up(control, "eth0");
    need(ioctl(control, SIOCSIFADDR, &address) == 0 && ioctl(control, SIOCSIFNETMASK, &mask) == 0 &&
             ioctl(control, SIOCADDRT, &route) == 0,
         "eth0");
}

/* The host's resolver may be on the host's loopback; QEMU passes queries on to it. */
static void replace_resolver(void) {
    int file = open(RESOLVER_FILE, O_WRONLY | O_CREAT | O_CLOEXEC, FILE_MODE);

    need(dprintf(file, "nameserver " NAME_SERVER "\n") > 0, RESOLVER_FILE);
    close(file);
    /* A host without the file has no resolver to replace. */
    mount(RESOLVER_FILE, "/etc/resolv.conf", NULL, MS_BIND, NULL);
}

void network_init(void) {
    int control = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);

    bring_up(control, "lo");
    configure_ethernet(control);
    close(control);
    replace_resolver();
}

static int connect_to(const struct sockaddr *address, socklen_t length) {
    int fd = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    struct pollfd ready = {.fd = fd, .events = POLLOUT};
    int on = 1;

    if (fd < 0)
        return -1;
    /* On loopback the handshake is done at once, unless the server's backlog is full. */
    if ((connect(fd, address, length) == 0 || errno == EINPROGRESS) &&
        poll(&ready, 1, HANDSHAKE_MILLISECONDS) == 1 && ready.revents == POLLOUT) {
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
        return fd;
    }
    close(fd);
    return -1;
}

int network_connect(uint16_t port) {
    struct sockaddr_in v4 = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct sockaddr_in6 v6 = {
        .sin6_family = AF_INET6, .sin6_port = htons(port), .sin6_addr = IN6ADDR_LOOPBACK_INIT};
    int fd = connect_to((const struct sockaddr *)&v4, sizeof v4);

    return fd >= 0 ? fd : connect_to((const struct sockaddr *)&v6, sizeof v6);
}
