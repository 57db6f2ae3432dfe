"""examples/spark_driver.py on Spark in local mode, from the environment at $SPARK_PREFIX."""

import os
import shutil
import subprocess
from pathlib import Path

from awkward import NAME, STEPS, enter_awkward_job
from support import TIMEOUT, names, output, shell, write

DRIVER = Path(__file__).parents[3] / "examples" / "spark_driver.py"


def drive(launcher, *arguments, path=""):
    """Two tasks run at a time, and each may fail once."""
    prefix = os.environ["SPARK_PREFIX"]
    options = ["--master", "local[2,2]", "--conf", "spark.ui.enabled=false"]
    environment = {
        **os.environ,
        "PATH": f"{path}{prefix}/bin:{os.environ['PATH']}",
        "JAVA_HOME": f"{prefix}/lib/jvm",
        "SPARK_LOCAL_IP": "127.0.0.1",
        "PYSPARK_SUBMIT_ARGS": " ".join([*options, "pyspark-shell"]),
    }
    command = [launcher, *(options if launcher == "spark-submit" else []), DRIVER, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, timeout=TIMEOUT)


def test_spark_runs_the_shards_and_retries_one_that_is_killed():
    os.mkdir("bin")
    wrapper = f"""#!/bin/sh
        case "$*" in *' 3/5 '*) mkdir killed 2>/dev/null && kill -KILL $$ ;; esac
        exec '{shutil.which("linemill")}' "$@"
    """
    os.chmod(write("bin/linemill", wrapper.encode()), 0o755)
    shell("seq 100000 > in")
    job = ["--keep", "1-2", "--count-by", "1", "in"]
    result = drive("spark-submit", "5", "shards", *job, path=f"{os.getcwd()}/bin:")
    assert result.returncode == 0, result.stderr
    assert "killed" in names() and output("merge", "shards") == output(*job)


def test_words_reach_the_executors_unchanged():
    expected = enter_awkward_job()
    result = drive("python", "3", "shards", *STEPS, "--", NAME)
    assert result.returncode == 0, result.stderr
    assert output("merge", "shards") == expected


def test_a_shard_that_keeps_failing_has_its_message_shown():
    write("in", b"abc\n" * 100 + b"\xff\n")
    result = drive("spark-submit", "2", "shards", "--keep", "1", "in")
    assert result.returncode != 0 and b"in: line 101: " in result.stdout + result.stderr
