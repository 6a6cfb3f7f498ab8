"""Putting saved results into the manual, between `<!-- table:NAME -->` and `<!-- end -->`."""

import re

from tests.bench import summary
from tests.bench.figures import table, targets_table
from tests.bench.sections import SECTIONS
from tests.bench.tools import BenchError
from tests.support import ROOT

PAGES = [
    ROOT / name
    for name in ("README.md", "docs/performance.md", "docs/benchmark.md", "docs/modes.md")
]
# `--survival` writes these itself.
SURVIVAL_TABLES = {"survival", "hot-set"}
_MARKED = re.compile(r"(<!-- table:(\S+) -->)((?:(?!<!-- table:).)*?)(<!-- end -->)", re.DOTALL)


def all_tables(results):
    """{name: Markdown} for the sections that have results."""
    present = [name for name in SECTIONS if name in results]
    tables, targets = {}, []
    for name in present:
        tables |= SECTIONS[name].tables(results[name]["figures"])
        targets += SECTIONS[name].targets(results[name]["figures"])
    if "workloads" in results and "memory" in results:
        tables |= summary.tables(results["workloads"]["figures"], results["memory"]["figures"])
    if "workloads" in results and "found" in results:
        tables["choice"] = summary.choice(
            results["workloads"]["figures"], results["found"]["figures"]
        )
    if targets:
        tables["targets"] = targets_table(targets)
    return tables | {"machine": _machine_table({name: results[name] for name in present})}


def fill(text, tables):
    """The text with these tables in their places. Any other marked table stays as it is."""
    if len(_MARKED.findall(text)) != text.count("<!-- table:"):
        raise BenchError("a `<!-- table:NAME -->` lacks its `<!-- end -->`: add it")

    def replace(found):
        opening, name, _, closing = found.groups()
        return f"{opening}\n\n{tables[name]}\n\n{closing}" if name in tables else found[0]

    return _MARKED.sub(replace, text)


def marked(text):
    return {found[2] for found in _MARKED.finditer(text)}


def _machine_table(results):
    groups = {}
    for name, result in results.items():
        for measured in result["measured"]:
            key = (measured["machine"], measured["date"], measured["commit"])
            groups.setdefault(key, {})[name] = None
    rows = [[*key, ", ".join(names)] for key, names in groups.items()]
    return table(["Machine", "Date", "Commit", "Sections"], rows, align="left")
