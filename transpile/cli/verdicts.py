"""Prints what `cl2cuda verify` found: in full for one launch file, and in short for many."""

from __future__ import annotations

import shlex
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from ..language.errors import Error
from ..verify.comparison import Comparison
from ..verify.folders import Result, Status, launch_files, verify_all
from ..verify.verification import Verdict, Verifier
from .terminal import counted, duration, say, show_diagnostics, table

_REASON_LINES = 4
_WRONG = (Status.MISMATCH, Status.FAILED)


def show(verdict: Verdict) -> bool:
    """Gives whether it passed."""
    base, trials = verdict.reference, verdict.trials
    show_diagnostics(trials[0].outcome.diagnostics)
    if verdict.without_opencl:
        say(f"Not compared with OpenCL: {verdict.without_opencl}", "doubt")
        say(f"cl2cuda's own {base.device} device is the reference instead.", "doubt")
    outcomes = [base, *(trial.outcome for trial in trials)]
    tried = [(trial.outcome.device, trial.outcome.description) for trial in trials]
    table([(base.device, f"{base.description}, the reference"), *tried])

    say()
    rows = [["launch", *(outcome.device for outcome in outcomes)]]
    for index, step in enumerate(base.workload.steps):
        rows.append([step.kernel, *(duration(outcome.seconds[index]) for outcome in outcomes)])
    table(rows)
    say()
    rows = [["buffer", *(trial.outcome.device for trial in trials)]]
    for index, name in enumerate(base.workload.data):
        rows.append([name, *(_finding(trial.comparisons[index]) for trial in trials)])
    table(rows)

    for trial, found in verdict.mismatches:
        largest = f" (the largest is {found.largest:.3g})" if found.largest else ""
        say(f"\nFirst differences in {found.name}{largest}:")
        differences = [(item.place, item.expected, item.found) for item in found.first]
        table([("", base.device, trial.outcome.device), *differences], "  ")
    if verdict.unsteady:
        names = ", ".join(found.name for found in verdict.unsteady)
        say(f"\nThe reference differs from itself between two runs, in {names}.", "doubt")
        say("The kernel has a race, or depends on the order of work-items: a mismatch there does")
        say('not show a bad port. A buffer can have compare = "sorted" or "none".')
    if verdict.passed:
        say(f"\nPassed: {_agreeing([name for name, _ in tried])} with {base.device}.", "good")
    else:
        say("\nMISMATCH", "bad")
    return verdict.passed


def verify_each(
    given: Sequence[Path],
    options: Sequence[str],
    kernel: str | None,
    make_verifier: Callable[[], Verifier],
) -> list[Result]:
    """Verifies the launch files, and those under the folders. Prints each that is wrong at once."""
    paths = [path for each in given for path in (launch_files(each) if each.is_dir() else [each])]
    results: list[Result] = []
    for result in verify_all(paths, options, kernel, make_verifier):
        if result.status in _WRONG:
            if result.reason and any(earlier.reason == result.reason for earlier in results):
                say(f"{result.path}: {result.status.value}, as above", "bad")
            else:
                _show_alike([result])
        results.append(result)
    if not results:
        which = f" of '{kernel}'" if kernel else ""
        raise Error(f"there is no launch file{which} under {', '.join(map(str, given))}")
    return results


def show_results(results: Sequence[Result]) -> bool:
    """Gives whether all is well."""
    notes: dict[tuple[Status, str], list[Result]] = defaultdict(list)
    for result in sorted(results, key=lambda result: result.path):
        if result.status not in _WRONG and (lines := _details(result)):
            notes[result.status, lines[0]].append(result)
    for alike in notes.values():
        _show_alike(alike)

    devices = dict.fromkeys(row for result in results for row in result.devices.items())
    say()
    table(sorted(devices, key=lambda row: row[0] != "reference"))
    counts = Counter(result.status for result in results)
    tally = ", ".join(f"{counts[status]:,} {status.value}" for status in Status if counts[status])
    say(f"{counted(len(results), 'launch file')}: {tally}.")
    judged = {k for r in results if r.status in (Status.PASSED, *_WRONG) for k in r.kernels}
    if unproved := sorted({kernel for result in results for kernel in result.kernels} - judged):
        say(f"No launch proves anything of {', '.join(unproved)}.", "doubt")
    if wrong := [result for result in results if result.status in _WRONG]:
        say(f"For the details of one: cl2cuda verify {shlex.quote(str(wrong[0].path))}")
        say("MISMATCH" if counts[Status.MISMATCH] else "FAILED", "bad")
        return False
    if not counts[Status.PASSED]:
        raise Error("nothing was verified: no launch changed data that could be compared")
    names = list(dict.fromkeys(name for name, _ in devices if name != "reference"))
    say(f"Passed: {_agreeing(names)} with the reference.", "good")
    return True


def _show_alike(results: Sequence[Result]) -> None:
    first, others = results[0], f", and {len(results) - 1:,} more" if results[1:] else ""
    say(f"{first.path}{others}: {first.status.value}", "bad" if first.status in _WRONG else "doubt")
    table([(line,) for line in _details(first)], "  ")
    sys.stdout.flush()


def _details(result: Result) -> list[str]:
    """There are none for a plain pass, or a launch that changes nothing: those are only counted."""
    lines = result.reason.splitlines()[:_REASON_LINES]
    if result.status is Status.PASSED and lines:
        lines[0] = f"not against OpenCL: {lines[0]}"
    for device, found in result.comparisons:
        first = [f"; {d.place} is {d.found}, not {d.expected}" for d in found.first[:1]]
        lines.append(f"{found.name} on {device}: {_finding(found)}{''.join(first)}")
    return lines


def _agreeing(devices: Sequence[str]) -> str:
    return f"{' and '.join(devices)} {'agree' if devices[1:] else 'agrees'}"


def _finding(found: Comparison) -> str:
    if found.method == "none":
        return "not compared"
    if found.wrong:
        return f"{found.wrong:,} of {counted(found.total, 'value')} differ"
    close = f"within tolerance (largest difference {found.largest:.3g})"
    text = close if found.largest else "equal"
    return found.allowance or (f"{text}, once sorted" if found.method == "sorted" else text)
