"""Stands in for sbatch, squeue and scancel: `fake_slurm.py PROGRAM ARGUMENT...`.

The cluster is the JSON file $FAKE_SLURM, whose keys test_slurm.py explains. Time passes when squeue is
called: it first runs every task that can run.
"""

import json
import os
import sys


def sbatch(cluster, arguments):
    at = next(i for i, word in enumerate(arguments) if not word.startswith("-"))
    options = dict(word.lstrip("-").partition("=")[::2] for word in arguments[:at])
    assert ":" not in arguments  # which would start another component of the job
    number = str(100 + len(cluster["jobs"]))
    array = options.get("array", "0").partition("%")[0]
    ranges = [[int(end) for end in each.split("-")] for each in array.split(",")]
    tasks = {str(task): "PENDING" for each in ranges for task in range(each[0], each[-1] + 1)}
    job = {"options": options, "script": arguments[at:], "tasks": tasks, "environment": dict(os.environ)}
    cluster["jobs"][number] = job
    print(number)


def run_task(cluster, job, task):
    if task in cluster["fates"]:
        return cluster["fates"][task]
    import subprocess  # slow to load, and most calls run nothing

    environment = {**job["environment"], "SLURM_ARRAY_TASK_ID": task}
    if task == "0" and cluster["before_merge"]:
        subprocess.run(cluster["before_merge"], shell=True, check=True)
    status = subprocess.run(["sh", *job["script"]], cwd="/", env=environment).returncode
    return "FAILED" if status else "COMPLETED"


def squeue(cluster, arguments):
    is_released = os.path.exists(os.path.dirname(os.environ["FAKE_SLURM"]) + "/released")
    held = [] if is_released else cluster["held"]
    for number, job in named(cluster, arguments):
        awaited = cluster["jobs"].get(job["options"].get("dependency", "").removeprefix("afterok:"))
        is_free = not awaited or set(awaited["tasks"].values()) == {"COMPLETED"}
        for task, state in job["tasks"].items():
            if state == "PENDING" and is_free and task not in held:
                state = job["tasks"][task] = run_task(cluster, job, task)
            if "SQUEUE_PARTITION" not in os.environ and (state == "PENDING" or not cluster["forgets"]):
                print(number, "N/A" if task == "0" else task, state, "node7", cluster["reason"], sep="|")


def scancel(cluster, arguments):
    for _, job in named(cluster, arguments):
        job["tasks"].update({task: "CANCELLED" for task, state in job["tasks"].items() if state == "PENDING"})


def named(cluster, arguments):
    jobs = cluster["jobs"].items()
    return [(number, job) for number, job in jobs if "--name=" + job["options"]["job-name"] in arguments]


def main(program, *arguments):
    path = os.environ["FAKE_SLURM"]
    with open(path) as file:
        cluster = json.load(file)
    answers = cluster["errors"].get(program)
    error = answers.pop(0) if answers else None
    if not error:
        {"sbatch": sbatch, "squeue": squeue, "scancel": scancel}[program](cluster, arguments)
    with open(f"{path}.{os.getpid()}", "w") as file:
        json.dump(cluster, file)
    os.rename(file.name, path)
    sys.exit(error and f"{program}: error: {error}")


if __name__ == "__main__":
    main(*sys.argv[1:])
