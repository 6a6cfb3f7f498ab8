"""Timing a job under several tools side by side."""

from statistics import median

from tests.bench.tools import TRUE, run

# A run this long is steady enough, and repeating it would take most of the benchmark's time.
ENOUGH_SECONDS = 3
STARTUP_REPEATS = 7


def take_turns(jobs, repeats, enough=ENOUGH_SECONDS):
    """Run each of {name: (tool, job)} in turn, so that a drift in speed meets them all alike."""
    runs = {name: [] for name in jobs}
    for _ in range(repeats):
        for name, (tool, job) in jobs.items():
            if sum(earlier.cpu for earlier in runs[name]) < enough:
                runs[name].append(run(tool, job))
    return runs


def under(tools, job):
    return {tool.name: (tool, job) for tool in tools}


def startups(tools, job=TRUE):
    """What each tool costs with a program that does nothing, once the caches are warm."""
    take_turns(under(tools, job), 1)
    runs = take_turns(under(tools, job), STARTUP_REPEATS)
    return {name: _medians(runs[name]) for name in runs}


def compare(jobs, repeats, startup):
    """Each tool's figures, less its start-up. Output is compared with the first tool's."""
    runs = take_turns(jobs, repeats)
    expected = next(iter(runs.values()))[0].digest
    return {
        name: {
            **{clock: spent - startup[name][clock] for clock, spent in _medians(its).items()},
            **counted(its[-1]),
            "cpu_of_each_run": [each.cpu for each in its],
            "same_output": all(each.digest == expected for each in its),
        }
        for name, its in runs.items()
    }


def printed_medians(runs):
    """The median of each number that a program printed in these runs."""
    first = runs[0].printed
    return {
        key: value if isinstance(value, str) else median(each.printed[key] for each in runs)
        for key, value in first.items()
    }


def counted(finished):
    """What the runtime counted in a run, if it was loaded."""
    if not finished.counters:
        return {}
    coverage, scans = finished.counters.coverage, finished.counters.scans
    return {
        "allocations": coverage.objects,
        "protected": coverage.protected,
        "unguarded": finished.counters.unguarded,
        "mechanisms": finished.counters.mechanisms,
        "scans": scans.count,
        "scan_seconds": scans.total_ns / 1e9,
        "longest_pause": scans.longest_pause_ns / 1e9,
    }


def _medians(runs):
    return {"cpu": median(each.cpu for each in runs), "wall": median(each.wall for each in runs)}
