"""Runs a linemill job on Spark, which hands out shard numbers and retries; no data passes through it.

Usage: spark-submit spark_driver.py N DIR [STEP...] [OPTION...] FILE...
Then:  linemill merge DIR -o FILE

Every executor needs linemill under the driver's path for it, and the driver's working folder.
"""

import os
import shutil
import subprocess
import sys

from pyspark import SparkContext


def main() -> None:
    if len(sys.argv) < 4 or not sys.argv[1].isdecimal() or int(sys.argv[1]) == 0:
        sys.exit(__doc__)
    count, folder, arguments = int(sys.argv[1]), sys.argv[2], sys.argv[3:]
    linemill = os.path.abspath(shutil.which("linemill") or sys.exit("linemill is not on the PATH"))
    here = os.getcwd()

    with SparkContext(appName="linemill") as spark:
        threads = spark.getConf().get("spark.task.cpus", "1")

        def run_shard(number: int) -> list[str]:
            command = [linemill, "--threads", threads, "--shard", f"{number}/{count}", "-o", folder]
            result = subprocess.run(
                command + arguments, cwd=here, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE
            )
            messages = result.stderr.decode(errors="backslashreplace")
            if result.returncode != 0:
                raise RuntimeError(f"shard {number} ended with status {result.returncode}: {messages}")
            return messages.splitlines()

        warnings = spark.parallelize(range(1, count + 1), count).flatMap(run_shard).collect()
    for warning in dict.fromkeys(warnings):
        print(warning, file=sys.stderr)


if __name__ == "__main__":
    main()
