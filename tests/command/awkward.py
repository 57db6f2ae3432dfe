"""A job whose words would not survive a shell, or sbatch's patterns, for whatever hands shards out."""

import os

from support import output, write

NAME = b"-a \"b' $HOME `x` %j %% \\ \\n *;\r\n\xff\x81 :"
STEPS = [
    *("--bytes", "--grep-file", NAME + b".list"),
    *("--replace", "1", bytes(range(1, 256)).replace(b"$", b"$$").replace(b"\\", b"\\\\")),
    *("--replace", "2", ""),
    *("--replace", "3", "$0 $(touch run) {} {#} '\"\r\n"),
    *("--replace", "4", "--slurm"),
    *("--tr", ":", "%"),
    *("--replace", "6", ":"),
    *("--grep-out", "-- "),
]


def enter_awkward_job():
    """Moves to a new folder, where NAME is an input for STEPS. Returns the result on one machine."""
    os.mkdir(NAME + b"\n")
    os.chdir(NAME + b"\n")
    for name, data in (NAME, b"".join(b"%d\n" % i for i in range(2000))), (NAME + b".list", b"5\n7\n"):
        write(os.fsdecode(name), data)
    expected = output(*STEPS, "--", NAME)
    assert b"$(touch run)" in expected
    return expected
