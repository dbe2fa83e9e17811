// launch/run preloads this into the mpirun of a local job. Open MPI 5.0's listens on all interfaces
// even then, and has no setting against it, so a bind to all becomes one to loopback.

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

int bind(int fd, const struct sockaddr* addr, socklen_t len) {
  struct sockaddr_in ipv4;
  struct sockaddr_in6 ipv6;
  if (len >= sizeof ipv4 && addr->sa_family == AF_INET) {
    ipv4 = *(const struct sockaddr_in*)addr;
    if (ipv4.sin_addr.s_addr == htonl(INADDR_ANY)) ipv4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    return (int)syscall(SYS_bind, fd, &ipv4, sizeof ipv4);
  }
  if (len >= sizeof ipv6 && addr->sa_family == AF_INET6) {
    ipv6 = *(const struct sockaddr_in6*)addr;
    if (IN6_IS_ADDR_UNSPECIFIED(&ipv6.sin6_addr)) ipv6.sin6_addr = in6addr_loopback;
    return (int)syscall(SYS_bind, fd, &ipv6, sizeof ipv6);
  }
  return (int)syscall(SYS_bind, fd, addr, len);
}
