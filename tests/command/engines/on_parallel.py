"""The manual's line for GNU parallel."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from support import TIMEOUT, names, output, read, shell, write

PAGE = Path(__file__).parents[3] / "docs" / "clusters.md"
LINE = re.search(r"^parallel .*", PAGE.read_text(), re.MULTILINE)[0]
STEPS = ["--grep", r" 50[0-9] \w{3}"]
LOG = b"".join(b"host%d %d bytes\n" % (i, 490 + i % 30) for i in range(100_000))


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))


def test_the_line_gives_the_result_of_one_run():
    write("access.log", LOG)
    shell(LINE)
    assert len(names("shards")) == 8
    assert read("errors.log") == output(*STEPS, "access.log") != b""


def test_a_failed_shard_stops_the_line_before_the_merge():
    write("access.log", LOG)
    os.makedirs("shards/shard-5-of-8")
    result = subprocess.run(["bash", "-c", LINE], capture_output=True, timeout=TIMEOUT)
    assert result.returncode != 0 and b"shard-5-of-8" in result.stderr
    assert names() == ["access.log", "shards"]
    os.rmdir("shards/shard-5-of-8")
    shell(LINE)
    assert read("errors.log") == output(*STEPS, "access.log")
