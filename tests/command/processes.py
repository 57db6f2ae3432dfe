"""Servers and jobs that run in the background, and ways to look at their processes."""

import atexit
import functools
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from support import TIMEOUT, wait_until


class Server:
    """`linemill serve`, on a free port unless `listen` names one. `prefix` is a command that runs it."""

    def __init__(self, *options, key="key", listen="0", prefix=()):
        self.key = os.path.abspath(key)
        self.log_file = tempfile.NamedTemporaryFile()
        command = [*prefix, "linemill", "serve", "--listen", listen, "--key-file", self.key, *options]
        self.process = subprocess.Popen(command, stderr=self.log_file)
        wait_until(lambda: "listening" in self.log() or self.process.poll() is not None)
        self.host, port = re.search(r"listening on (\S+):(\d+)", self.log()).groups()
        self.port = int(port)
        self.address = f"{self.host}:{port}"

    def log(self):
        return Path(self.log_file.name).read_text()

    def stop(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        assert "Sanitizer" not in self.log(), self.log()


def connect_to(*servers):
    return ["--connect", ",".join(each.address for each in servers), "--key-file", servers[0].key]


@functools.cache
def connect_to_shared_servers():
    """The options for two servers that last as long as the tests."""
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    servers = [Server("--threads", threads, key=f"{folder}/key") for threads in ("1", "2")]
    for server in servers:
        atexit.register(server.stop)
    return connect_to(*servers)


def proc(pid, name):
    """Empty once the process has gone."""
    try:
        return Path(f"/proc/{pid}/{name}").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return ""


def title(pid):
    return proc(pid, "cmdline").replace("\0", " ").strip()


def is_running(pid):
    return title(pid) != ""


class Background:
    """A run whose standard input stays open until finish()."""

    def __init__(self, *arguments, silence_ms=None, prefix=(), **options):
        environment = {**os.environ, **({"LINEMILL_SILENCE_MS": str(silence_ms)} if silence_ms else {})}
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [*prefix, "linemill", *map(str, arguments)]
        self.process = subprocess.Popen(command, env=environment, bufsize=0, **pipes, **options)

    def children(self, role=""):
        listed = subprocess.run(["pgrep", "-P", str(self.process.pid)], capture_output=True).stdout
        return [pid for pid in map(int, listed.split()) if title(pid).startswith(f"linemill {role}")]

    def await_children(self, role, count=1, besides=()):
        found = []

        def look():
            found[:] = [pid for pid in self.children(role) if pid not in besides]
            return len(found) >= count or self.process.poll() is not None

        wait_until(look)
        return found

    def send(self, data):
        self.process.stdin.write(data)

    def exchange(self, line):
        """Sends a line, and waits for the one that the job makes of it."""
        self.send(line)
        return self.process.stdout.readline()

    def finish(self, rest=b""):
        """The exit status, what is left of stdout, and stderr."""
        out, err = self.process.communicate(rest, timeout=TIMEOUT)
        return self.process.returncode, out, err.decode()

    def await_failure(self):
        """The message of a job that fails although its input is still open."""
        assert self.process.wait(TIMEOUT) == 1
        message = self.process.stderr.read().decode()
        assert message.count("\n") == 1, message
        return message

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.__exit__(None, None, None)
