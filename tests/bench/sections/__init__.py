"""The benchmark's sections, in the order in which they run.

Each has `measure(plan)`, which returns figures that JSON can hold, and `tables(figures)` and
`targets(figures)`, which read nothing else.
"""

from tests.bench.sections import (
    asan,
    fork,
    found,
    fuzzing,
    kml,
    long_runs,
    memory,
    nginx,
    pair,
    scaling,
    script,
    startup,
    threaded,
    workloads,
)

SECTIONS = {
    "workloads": workloads,
    "memory": memory,
    "startup": startup,
    "pair": pair,
    "script": script,
    "nginx": nginx,
    "scaling": scaling,
    "threaded": threaded,
    "found": found,
    "fork": fork,
    "asan": asan,
    "fuzzing": fuzzing,
    "long": long_runs,
    "kml": kml,
}
# These can measure some of the compared tools alone.
BY_TOOL = ("workloads", "memory")
