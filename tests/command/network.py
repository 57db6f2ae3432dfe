"""Two hosts in network namespaces of their own, joined by a link that can be slow or cut. Needs root.

The link is a pair of tun devices with a relay between them, since not every kernel has netem. It
delays whole packets, so TCP's windows and timers work as they would over a long cable.
"""

import collections
import fcntl
import os
import select
import shutil
import struct
import subprocess
import threading
import time

CLIENT, SERVER = "192.0.2.1", "192.0.2.2"
# With packets of the usual size, the relay would be the slowest part by far.
MTU = 65000
TUNSETIFF, IFF_TUN, IFF_NO_PI = 0x400454CA, 0x0001, 0x1000


def is_possible():
    if os.geteuid() != 0 or not shutil.which("ip") or not os.access("/dev/net/tun", os.W_OK):
        return False
    return subprocess.run(["unshare", "--net", "--mount", "true"], capture_output=True).returncode == 0


def ip(*arguments):
    subprocess.run(["ip", *arguments], check=True)


class Network:
    """`on_client` and `on_server` go before a command. `delay` is the seconds in each direction."""

    def __init__(self, delay=0.0):
        self.delay = delay
        self.is_cut = False
        self.closing = False
        self.most_bytes_under_way = 0
        self.hosts = [f"lm{os.getpid()}{side}" for side in "cs"]
        self.on_client, self.on_server = (["ip", "netns", "exec", host] for host in self.hosts)
        self.devices = []
        self.relays = []

    def __enter__(self):
        try:
            self.add_host(self.hosts[0], CLIENT)
            self.add_host(self.hosts[1], SERVER)
        except BaseException:
            self.__exit__()
            raise
        self.relays = [threading.Thread(target=self.relay, args=self.devices[::way]) for way in (1, -1)]
        for relay in self.relays:
            relay.start()
        return self

    def add_host(self, host, address):
        ip("netns", "add", host)
        self.devices.append(os.open("/dev/net/tun", os.O_RDWR | os.O_NONBLOCK))
        fcntl.ioctl(self.devices[-1], TUNSETIFF, struct.pack("16sH", host.encode(), IFF_TUN | IFF_NO_PI))
        ip("link", "set", host, "netns", host, "mtu", str(MTU), "txqueuelen", "10000")
        ip("-n", host, "address", "add", f"{address}/24", "dev", host)
        for device in (host, "lo"):
            ip("-n", host, "link", "set", device, "up")

    def relay(self, source, target):
        queue = collections.deque()
        under_way = 0
        while not self.closing:
            while queue and queue[0][0] <= time.monotonic():
                under_way -= os.write(target, queue.popleft()[1])
            try:
                packet = os.read(source, MTU)
            except BlockingIOError:
                select.select([source], [], [], max(queue[0][0] - time.monotonic(), 0) if queue else 0.05)
                continue
            if not self.is_cut:
                queue.append((time.monotonic() + self.delay, packet))
                under_way += len(packet)
                self.most_bytes_under_way = max(self.most_bytes_under_way, under_way)

    def __exit__(self, *_):
        self.closing = True
        for relay in self.relays:
            relay.join()
        for device in self.devices:
            os.close(device)
        for host in self.hosts:
            subprocess.run(["ip", "netns", "delete", host], capture_output=True)
