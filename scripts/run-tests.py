#!/usr/bin/python3
# SPDX-License-Identifier: BSD-2-Clause
"""Runs the tests, prints one TAP line for each, and ends with the totals."""

import argparse
import contextlib
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / os.environ.get("BUILD", "build")
TIME_LIMIT = 600
KINDS = {
    "unit": "*.c",
    "cli": "test_*.py",
    "reference": "test_*.py",
    "kernel": "*.c",
    "live": "*.sh",
}
TAP_RESULT = re.compile(r"(not )?ok \d+[ -]*(.*?) *(?:# SKIP *(.*))?")
TAP_PLAN = re.compile(r"1\.\.(\d+) *(?:# SKIP *(.*))?")
# Runs each program that it is given. A line after each has its exit status and its milliseconds.
RUN_EACH = r"""
for program; do
    start=${EPOCHREALTIME/.}
    "$program"
    printf '\nended %d %d\n' $? $(((${EPOCHREALTIME/.} - start) / 1000))
done"""
ENDED = re.compile(r"(.*?)\nended (\d+) (\d+)\n", re.DOTALL)


@dataclass
class Test:
    file: Path
    vm: str

    @property
    def kind(self) -> str:
        return self.file.parent.name

    @property
    def program(self) -> Path:
        return BUILD / self.file.with_suffix("") if self.file.suffix else self.file

    @property
    def shares_a_boot(self) -> bool:
        """A boot takes longer than most programs, which unlike scripts leave a guest as it was."""
        return bool(self.vm) and self.file.suffix in ("", ".c")

    def __str__(self) -> str:
        return f"{self.vm}:{self.file}" if self.vm else str(self.file)


@dataclass
class Result:
    outcome: Literal["passed", "failed", "skipped"]
    name: str
    detail: str = ""


# With the seconds that it took.
Finished = tuple[Test, list[Result], float]


def execute(command: list[str | Path]) -> tuple[int, str]:
    """Gives the exit status and the output, kept in a file so that no stray child holds a pipe."""
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        status = subprocess.call(
            ["timeout", "--foreground", "--verbose", "--kill-after=10", str(TIME_LIMIT), *command],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
        log.seek(0)
        return status, log.read()


def describe_exit(status: int) -> str:
    return f"ended by {signal.Signals(-status).name}" if status < 0 else f"exit status {status}"


def parse_tap(status: int, output: str) -> list[Result]:
    """What a test prints comes before its line, but cmocka explains a failure after it."""
    results: list[Result] = []
    plans: list[int] = []
    said: list[str] = []
    for line in output.splitlines():
        if plan := TAP_PLAN.fullmatch(line):
            if plan[2] and not status:
                return [Result("skipped", "all", plan[2])]
            plans.append(int(plan[1]))
        elif match := TAP_RESULT.fullmatch(line):
            failed, name, skip = match.groups()
            detail = "\n".join(said)
            said = []
            if skip is None:
                results.append(Result("failed" if failed else "passed", name, detail))
            elif name:
                results.append(Result("skipped", name, skip))
            else:  # cmocka has the name where the reason belongs.
                results.append(Result("skipped", skip, detail))
        elif re.match(r"# (not )?ok - |TAP version", line):
            continue
        elif results and results[-1].outcome == "failed" and line.startswith("# "):
            results[-1].detail += "\n" + line[2:]
        else:
            said.append(line.removeprefix("# "))

    rest = "\n".join(said)
    if not results or sum(plans) != len(results):
        planned = f"{sum(plans)} planned" if plans else "no plan"
        results.append(Result("failed", f"{planned}, {describe_exit(status)}", rest))
    elif status and all(result.outcome != "failed" for result in results):
        results.append(Result("failed", describe_exit(status), rest))
    return results


def parse_junit(report: Path) -> Iterator[Result]:
    for case in ElementTree.parse(report).iter("testcase"):
        name = case.attrib["name"]
        if faults := case.findall("failure") + case.findall("error"):
            yield Result("failed", name, "\n".join(fault.text or "" for fault in faults))
        elif (skip := case.find("skipped")) is not None:
            yield Result("skipped", name, skip.text or skip.attrib["message"])
        else:
            yield Result("passed", name)


def run_pytest(python: Path, file: Path) -> list[Result]:
    results: list[Result] = []
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.xml")
        options = ["--tb=short", f"--junitxml={report}", f"--basetemp={folder}/tmp"]
        status, output = execute([python, "-B", "-m", "pytest", *options, file])
        with contextlib.suppress(FileNotFoundError):
            results += parse_junit(report)
    if "No module named pytest" in output:
        return [Result("skipped", "all", f"{python} has no pytest")]
    whole_file_skipped = status == 5 and results
    if status and not whole_file_skipped and all(r.outcome != "failed" for r in results):
        results.append(Result("failed", describe_exit(status), output))
    return results


def run_reference(file: Path) -> list[Result]:
    where = subprocess.check_output([ROOT / "scripts/python-env.sh", "--where"], text=True)
    python = Path(where.strip(), "bin/python")
    if not python.exists():
        return [Result("skipped", "all", "scripts/python-env.sh installs the reference libraries")]
    return run_pytest(python, file)


def run_test(test: Test) -> list[Result]:
    if test.kind == "cli":
        return run_pytest(Path("/usr/bin/python3"), test.file)
    if test.kind == "reference":
        return run_reference(test.file)
    if test.kind != "unit" and os.geteuid() and not test.vm:
        return [Result("skipped", "all", "needs root")]

    command: list[str | Path] = ["scripts/vm/run.sh", test.vm] if test.vm else []
    command += ["bash", test.file] if test.file.suffix == ".sh" else [test.program]
    return parse_tap(*execute(command))


def run_in_one_guest(tests: list[Test]) -> Iterator[Finished]:
    programs = [test.program for test in tests]
    shell = ["bash", "-c", RUN_EACH, "each"]
    status, output = execute(["scripts/vm/run.sh", tests[0].vm, *shell, *programs])
    for test in tests:
        if ended := ENDED.match(output):
            yield test, parse_tap(int(ended[2]), ended[1]), int(ended[3]) / 1000
            output = output[ended.end() :]
        else:
            yield test, [Result("failed", f"the guest stopped, {describe_exit(status)}", output)], 0
            output = ""


def run_batch(tests: list[Test]) -> list[Finished]:
    if tests[0].shares_a_boot:
        return list(run_in_one_guest(tests))
    start = time.monotonic()
    return [(tests[0], run_test(tests[0]), time.monotonic() - start)]


def run_tests(tests: list[Test]) -> Iterator[Finished]:
    """Live tests on this kernel measure rates, so each has the machine to itself."""
    alone = [test for test in tests if test.kind == "live" and not test.vm]
    batches: dict[str | int, list[Test]] = {}
    for index, test in enumerate(tests):
        if test not in alone:
            batches.setdefault(test.vm if test.shares_a_boot else index, []).append(test)

    pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
    try:
        yield from chain.from_iterable(pool.map(run_batch, batches.values()))
    finally:
        pool.shutdown(cancel_futures=True)
    for test in alone:
        yield from run_batch([test])


def find_tests(word: str) -> list[Test]:
    vm, _, name = word.rpartition(":")
    if name in KINDS:
        files = sorted(Path("tests", name).glob(KINDS[name]))
        return [Test(file, vm) for file in files if file.name != "lib.sh"]
    if not Path(name).is_file():
        sys.exit(f"run-tests: {name} is neither a test nor one of {', '.join(KINDS)}")
    return [Test(Path(name), vm)]


def print_result(number: int, test: Test, result: Result) -> None:
    line = f"ok {number} - {test}: {result.name}"
    if result.outcome == "skipped":
        print(line, "# SKIP", " ".join(result.detail.split()) or "no reason given")
        return
    print(line if result.outcome == "passed" else f"not {line}")
    for text in result.detail.strip().splitlines():
        print("#  ", text)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "tests",
        nargs="*",
        default=KINDS,
        metavar="[KERNEL:]TEST",
        help=f"a file, or one of {', '.join(KINDS)}; with a KERNEL such as 6.1, in a VM",
    )
    words = parser.parse_args().tests
    os.chdir(ROOT)
    os.environ.setdefault("XDPML", str(BUILD / "xdpml"))
    # The pool fills the cores, and the idle threads of NumPy and XGBoost would spin on them.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    os.environ["CMOCKA_MESSAGE_OUTPUT"] = "TAP"

    totals: Counter[str] = Counter()
    failures = []
    for test, results, seconds in run_tests([t for word in words for t in find_tests(word)]):
        for result in results:
            totals[result.outcome] += 1
            print_result(totals.total(), test, result)
            if result.outcome == "failed":
                failures.append(f"# failed: {test}: {result.name}")
        print(f"# {test} took {seconds:.1f} s", flush=True)

    skipped = f", {totals['skipped']} skipped" if totals["skipped"] else ""
    print(f"1..{totals.total()}", *failures, sep="\n")
    print(f"{totals['passed']} passed, {totals['failed']} failed{skipped}")
    return 1 if failures or not totals else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
