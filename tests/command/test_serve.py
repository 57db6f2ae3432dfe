"""linemill serve and --connect."""

import contextlib
import os
import select
import signal
import socket
import ssl
import stat
import threading

import pytest
from frames import HELLO, frame, hello, receive_all
from processes import Background, Server, connect_to
from support import error, names, output, read, wait_until, write

DROP = ["--drop", "2of3"]
LINES = b"".join(b"secret line %d\n" % i for i in range(30_000))


class Relay:
    """Stands between a client and a server. `spoil(bytes)` may change what the server sends."""

    def __init__(self, server, spoil=lambda data: data):
        self.server, self.spoil, self.key = server, spoil, server.key
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self.listener.getsockname()[1]}"
        self.seen = []
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self.carry, args=self.listener.accept()[:1], daemon=True).start()

    def carry(self, client):
        with contextlib.suppress(OSError), client:
            with socket.create_connection((self.server.host, self.server.port)) as server:
                while True:
                    source = select.select([client, server], [], [])[0][0]
                    data = source.recv(65536)
                    self.seen.append(data)
                    data = self.spoil(data) if source is server else data
                    if not data:
                        break
                    (client if source is server else server).sendall(data)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()


def works(server):
    return output(*DROP, *connect_to(server), stdin=b"abc\n") == b"ac\n"


def test_a_missing_key_is_made_and_kept():
    with Server() as first:
        key = read("key")
        with Server() as second:
            assert works(first) and works(second)
    assert first.host == "127.0.0.1"
    assert (names(), read("key"), stat.S_IMODE(os.stat("key").st_mode)) == (["key"], key, 0o600)
    assert len(bytes.fromhex(key.decode())) == 32


def test_a_key_may_be_saved_with_other_line_endings():
    with Server() as server:
        write("copy", b"\xef\xbb\xbf" + read("key").strip() + b"\r\n")
        assert output("--connect", server.port, "--key-file", "copy", stdin=b"a\n") == b"a\n"


def test_a_wrong_key_is_refused_even_if_another_server_takes_it():
    with Server() as server, Server(key="other") as other:
        assert f"processor {server.address}: has another key" in error(
            *connect_to(other, server), "-o", "out"
        )
        assert names() == ["key", "other"]
        assert "at least 16 bytes" in error("--connect", server.port, "--key-file", write("short", b"abc"))
        assert "missing: cannot open" in error("--connect", server.port, "--key-file", "missing")
        assert works(server)


def test_strangers_are_refused_while_clients_are_served():
    with Server() as server:
        address = (server.host, server.port)
        with socket.create_connection(address, timeout=60) as idle:
            for garbage in (b"GET / HTTP/1.1\r\n\r\n", bytes(range(256)) * 20, frame(HELLO, hello())):
                with socket.create_connection(address, timeout=60) as stranger:
                    stranger.sendall(garbage)
                    assert b"LMLK" not in receive_all(stranger)
            keyless = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            keyless.check_hostname, keyless.verify_mode = False, ssl.CERT_NONE
            with socket.create_connection(address, timeout=60) as plain, pytest.raises(OSError):
                keyless.wrap_socket(plain).close()
            assert works(server)
            assert receive_all(idle) == b""
        assert works(server)
        wait_until(lambda: server.log().count("refused") == 5)


def test_several_clients_have_jobs_of_their_own():
    with Server("--threads", "1") as server, contextlib.ExitStack() as stack:
        jobs = [stack.enter_context(Background("--keep", i + 1, *connect_to(server))) for i in range(4)]
        for line in (b"abcd\n", b"efgh\n"):
            assert [job.exchange(line) for job in jobs] == [line[i : i + 1] + b"\n" for i in range(4)]
        jobs[0].process.kill()
        assert jobs[1].finish(b"ijkl\n") == (0, b"j\n", "")


def test_a_list_travels_as_data():
    with Server() as server:
        write("in", b"one\ntwo\n")
        assert output("--grep-file", "/dev/stdin", "in", *connect_to(server), stdin=b"tw\n") == b"two\n"


def test_nothing_travels_in_the_clear():
    with Server() as server, Relay(server) as relay:
        assert output("--grep", "secret", *connect_to(relay), stdin=LINES) == LINES
    seen = b"".join(relay.seen)
    assert len(seen) > 2 * len(LINES) and b"secret" not in seen and read("key").strip() not in seen


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-1] + bytes([data[-1] ^ 1])])
def test_blocks_are_sent_again_after_a_dropped_or_damaged_connection(damage):
    faults = [damage] * 3

    def spoil(data):
        with contextlib.suppress(IndexError):
            return faults.pop()(data) if len(data) > 2000 else data
        return data

    with Server() as server, Relay(server, spoil) as relay:
        assert output(*DROP, *connect_to(relay), "--block-size", "8K", stdin=LINES) == output(
            *DROP, stdin=LINES
        )
    assert not faults


def test_a_server_that_keeps_dropping_its_connections_is_given_up():
    with Server() as server, Relay(server, lambda data: data * (len(data) < 2000)) as relay:
        message = error(*DROP, *connect_to(relay), write("in", LINES), "-o", "out")
    assert f"processor {relay.address}: " in message and "(6 times); no processor is left" in message
    assert names() == ["in", "key"]


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
def test_the_other_servers_take_over(blow):
    with Server() as victim, Server() as survivor:
        with Background(*DROP, *connect_to(victim, survivor), "--block-size", "4K", silence_ms=1000) as job:
            assert job.exchange(b"abc\n") == b"ac\n"
            victim.process.send_signal(blow)
            assert job.finish(LINES) == (0, output(*DROP, stdin=LINES), "")


def test_a_server_may_be_restarted_during_a_job():
    with Server() as first, Background(*DROP, *connect_to(first)) as job:
        assert job.exchange(b"abc\n") == b"ac\n"
        first.stop()
        job.send(b"def\n")
        with Server(listen=first.address):
            assert job.finish() == (0, b"df\n", "")


def test_a_server_that_is_down_fails_the_job_only_if_all_are():
    with Server() as server, socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        port = unused.getsockname()[1]
        message = error("--connect", port, "--key-file", "key")
        assert f"processor 127.0.0.1:{port}: cannot connect: Connection refused" in message
        assert output(*DROP, "--connect", f"{port},{server.port}", "--key-file", "key", stdin=b"abc") == b"ac"
        assert "Address already in use" in error("serve", "--listen", server.port, "--key-file", "key")


def test_a_job_that_needs_more_than_the_servers_memory_fails_alone():
    with Server("--memory", "2M") as server:
        message = error(*DROP, *connect_to(server), stdin=b"x" * 5_000_000)
        assert f"processor {server.address}: " in message and "--memory" in message
        assert works(server)


def test_a_signal_stops_the_server():
    with Server() as server:
        server.process.terminate()
        assert server.process.wait(60) == -signal.SIGTERM


def test_the_key_file_is_never_the_output():
    assert "also the output" in error(
        "--connect", 1, "--key-file", write("k", b"mine"), "-o", "./k", status=2
    )
    assert read("k") == b"mine"
