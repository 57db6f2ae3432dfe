"""--connect between two hosts."""

import select

import network
import pytest
from network import SERVER, Network
from processes import Background, Server, connect_to
from support import output, read, write

pytestmark = pytest.mark.skipif(not network.is_possible(), reason="needs root, iproute2 and tun devices")

DROP = ["--drop", "2of3"]


def far_server(net):
    return Server("--threads", "1", listen=f"{SERVER}:0", prefix=net.on_server)


def test_a_slow_link_is_filled_with_blocks():
    block = 64 * 1024
    write("in", b"".join(b"line %d\n" % i for i in range(100_000)) * 12)
    with Network(delay=0.02) as net, far_server(net) as server:
        arguments = [*DROP, *connect_to(server), "--threads", 1, "--block-size", block, "in", "-o", "out"]
        with Background(*arguments, prefix=net.on_client) as job:
            assert job.finish() == (0, b"", "")
    assert read("out") == output(*DROP, "in")
    assert net.most_bytes_under_way > 4 * block


def test_a_cut_link_fails_the_job_and_names_the_server():
    with Network() as net, far_server(net) as server:
        with Background(*DROP, *connect_to(server), silence_ms=1000, prefix=net.on_client) as job:
            assert job.exchange(b"abc\n") == b"ac\n"
            net.is_cut = True
            job.send(b"def\n")
            assert f"processor {server.address}: was silent for 1 s" in job.await_failure()


def test_a_job_goes_on_without_a_server_that_is_cut_off():
    with Network() as net, far_server(net) as far, Server(prefix=net.on_client) as near:
        rest = b"".join(b"line %d\n" % i for i in range(20_000))
        arguments = [*DROP, *connect_to(far, near), "--block-size", "4K", "--log", "log"]
        with Background(*arguments, silence_ms=1000, prefix=net.on_client) as job:
            assert job.exchange(b"abc\n") == b"ac\n"
            net.is_cut = True
            assert job.finish(rest) == (0, output(*DROP, stdin=rest), "")
        assert f"processor {far.address}: was silent" in read("log").decode()


def test_a_job_outlasts_a_short_cut():
    with Network() as net, far_server(net) as server:
        with Background(*DROP, *connect_to(server), prefix=net.on_client) as job:
            assert job.exchange(b"abc\n") == b"ac\n"
            net.is_cut = True
            job.send(b"def\n")
            assert not select.select([job.process.stdout], [], [], 0.1)[0]
            net.is_cut = False
            assert job.finish(b"ghi\n") == (0, b"df\ngi\n", "")


def test_a_bare_port_cannot_be_reached_from_another_host():
    with Network() as net, Server(prefix=net.on_server) as server:
        with Background(
            "--connect", f"{SERVER}:{server.port}", "--key-file", "key", prefix=net.on_client
        ) as job:
            assert "Connection refused" in job.await_failure()
