"""Record files and the in-memory codec, beside protobuf, cereal, FlatBuffers and memcpy by hand."""

from harness import Contestant, Row, Target

PEERS = ["protobuf", "cereal", "flatbuffers"]


def rows(scale: float) -> list[Row]:
    streamed = int(2_000_000 * scale)

    def row(job: str, count: int, libraries: list[str], *targets: Target) -> Row:
        contestants = [
            Contestant(
                name,
                f"records {name} {job} {count}",
                result=f"records {name} read 1 > /dev/null && cat out" if job == "write" else "cat out",
                prepare=f"records {name} write {count}" if job == "read" else None,
                self_timed=True,
            )
            for name in ["linemill", *libraries, *PEERS]
        ]
        return Row(job, None, contestants, list(targets))

    near_memcpy = Target(("linemill",), "memcpy", at_most=1.5)
    return [
        row("write", streamed, [], Target(("protobuf",), "linemill", at_least=2)),
        row("read", streamed, ["linemill-views"], Target(("protobuf",), "linemill", at_least=3)),
        row("encode", streamed, ["memcpy"], near_memcpy),
        row("decode", streamed, ["linemill-views", "memcpy"], near_memcpy),
        row("trip", int(1000 * scale), ["linemill-save"]),
    ]
