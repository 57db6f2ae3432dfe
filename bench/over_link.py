"""Usage: over_link.py loopback|MILLISECONDS ARGUMENT...

Times `linemill ARGUMENT...` with --connect to a new server: on loopback, or between two network
namespaces with that delay in each direction, which needs root. Prints the seconds, and the peak
memory of the client and the server together.
"""

import contextlib
import importlib
import json
import subprocess
import sys
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "command"))
network = importlib.import_module("network")
processes = importlib.import_module("processes")


def main(link: str, arguments: list[str]) -> None:
    with contextlib.ExitStack() as stack:
        on_client, on_server, listen = [], [], "0"
        if link != "loopback":
            net = stack.enter_context(network.Network(int(link) / 1000))
            on_client, on_server, listen = net.on_client, net.on_server, f"{network.SERVER}:0"
        server = stack.enter_context(processes.Server(listen=listen, prefix=on_server))
        command = [*on_client, "linemill", *arguments, *processes.connect_to(server), "--stats=json"]
        start = time.perf_counter()
        stats = json.loads(subprocess.run(command, stderr=subprocess.PIPE, check=True).stderr)
        seconds = time.perf_counter() - start
        served = int(processes.proc(server.process.pid, "status").split("VmHWM:")[1].split()[0]) * 1024
        together = (stats["peak_memory"] + served) / 2**20
        print(f"{seconds} {together:.0f} MiB together, {stats['threads']} blocks in flight")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
