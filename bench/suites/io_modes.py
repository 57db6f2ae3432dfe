"""The modes of --io, and the ways of reading, writing and allocating that were weighed against them."""

from harness import GIB, Contestant, Row, generated

JOB = 'linemill --drop 2of3 "$IN"'
WARM = 'cat "$IN" > /dev/null'
COLD = 'dd if="$IN" iflag=nocache count=0 status=none'


def timed_with_cache(command: str) -> str:
    """Remarks on the CPU time, and on what the job left in the page cache."""
    cached = 'fincore --noheadings --raw --output RES "$IN"'
    timed = f"times=$({{ time {command}; }} 2>&1)"
    return f'TIMEFORMAT="%R CPU %U + %S s"; {timed} && echo "$times, $({cached}) of the input cached"'


def rows(scale: float) -> list[Row]:
    size = int(GIB * scale)
    plain = generated("plain", size)
    modes = [
        Row(
            name,
            plain,
            [
                Contestant(
                    mode, timed_with_cache(f"{JOB} --io {mode} -o out"), prepare=prepare, self_timed=True
                )
                for mode in ("read", "mmap", "uring")
            ],
        )
        for name, prepare in {"warm": WARM, "cold": COLD}.items()
    ]
    reads = ("pread", "kernel-copy", "memcpy", "in-place")
    writes = ("reserved", "pwrite", "mmap", "uring", "uring-direct")
    return [
        *modes,
        Row("reading", plain, [Contestant(way, f'file_ways read {way} "$IN" > out') for way in reads]),
        # The input only tells the harness how much memory to prepare.
        Row("writing", plain, [Contestant(way, f"file_ways write {way} out {size}") for way in writes]),
        Row(
            "allocators",
            plain,
            [
                Contestant("glibc", f"{JOB} -o out"),
                Contestant("jemalloc", f"LD_PRELOAD=libjemalloc.so.2 {JOB} -o out"),
            ],
        ),
    ]
