"""The benchmark's command line."""

import time
from subprocess import CalledProcessError

import click

from tests.bench import chart, page, results
from tests.bench.figures import targets_table
from tests.bench.plan import BUILD, DEFAULT_AT_ONCE, DEFAULT_REPEATS, Plan
from tests.bench.sections import SECTIONS
from tests.bench.survival import main as measure_survival
from tests.bench.tools import BenchError
from tests.bench.workloads import WORKLOADS
from tests.support import ROOT

RESULTS = BUILD / "results"
TRIALS = BUILD / "trials"
PAGE = ROOT / "docs/performance.md"
CHART = ROOT / "docs/images/performance.svg"
LISTING = "\n".join(
    f"{name:10} {module.__doc__.splitlines()[0]}" for name, module in SECTIONS.items()
)


@click.command(epilog=f"\b\nSections:\n{LISTING}")
@click.argument("sections", nargs=-1, type=click.Choice(SECTIONS), metavar="[SECTION]...")
@click.option(
    "--workload",
    "-w",
    "workloads",
    multiple=True,
    type=click.Choice(WORKLOADS),
    help="Measure only this workload; the others keep their saved figures. May be repeated.",
)
@click.option(
    "--repeats",
    type=click.IntRange(1),
    default=DEFAULT_REPEATS,
    show_default=True,
    help="Runs of which the median counts. Slow programs get fewer.",
)
@click.option(
    "--scale",
    type=click.FloatRange(0.001, 1),
    default=1,
    help="Shrink the benchmark's own programs for a trial, which --show and --docs ignore.",
)
@click.option(
    "--jobs",
    type=click.IntRange(1),
    default=DEFAULT_AT_ONCE,
    show_default=True,
    help="How many guests, long runs, builds or memory runs go on at once.",
)
@click.option(
    "--survival",
    type=click.IntRange(1),
    metavar="RUNS",
    help="Run the fault injection of --mode survive instead; --docs puts it in docs/modes.md.",
)
@click.option("--show", is_flag=True, help="Measure nothing: print the saved results.")
@click.option("--docs", is_flag=True, help="Measure nothing: put them in docs/performance.md.")
def main(sections, workloads, repeats, scale, jobs, survival, show, docs):
    """Measure these sections, or all, and save the results in build/bench/results.

    The status is 1 if a section failed or a program's output differed. A missed target is
    shown, and is no failure.
    """
    if survival:
        click.get_current_context().invoke(measure_survival, runs=survival, docs=docs)
        return
    if show or docs:
        _publish(docs)
        return
    plan = Plan(tuple(dict.fromkeys(workloads or WORKLOADS)), repeats, scale, jobs)
    failed = [name for name in sections or SECTIONS if not _measure(name, plan)]
    if failed:
        raise click.ClickException(f"these sections failed: {' '.join(failed)}")


def _measure(name, plan):
    section, folder = SECTIONS[name], RESULTS if plan.scale == 1 else TRIALS
    click.echo(f"## {name}\n")
    began = time.monotonic()
    try:
        measured = results.circumstances()
        figures = section.measure(plan)
    except (BenchError, CalledProcessError, OSError) as error:
        missing = isinstance(error, FileNotFoundError)
        cure = "\n`make bench` installs what the benchmark needs." if missing else ""
        click.echo(f"{name} failed: {error}{cure}\n", err=True)
        return False
    measured |= {"repeats": plan.repeats, "seconds": round(time.monotonic() - began)}
    results.save(folder, name, figures, measured, merge=len(plan.workloads) < len(WORKLOADS))
    for text in section.tables(figures).values():
        click.echo(f"{text}\n")
    if targets := section.targets(figures):
        click.echo(f"{targets_table(targets)}\n")
    click.echo(f"({measured['seconds']} s)\n")
    for workload, error in figures.get("failures", {}).items():
        click.echo(f"{workload} failed: {error}\n", err=True)
    return results.outputs_agree(figures) and not figures.get("failures")


def _publish(into_docs):
    saved = results.load(RESULTS)
    if not saved:
        raise click.ClickException("there are no saved results: run `make bench` first")
    tables = page.all_tables(saved)
    if not into_docs:
        click.echo("\n\n".join(f"## {name}\n\n{text}" for name, text in tables.items()))
        return
    try:
        text = PAGE.read_text()
        PAGE.write_text(page.fill(text, tables))
    except (BenchError, OSError) as error:
        raise click.ClickException(f"cannot rewrite the page: {error}") from None
    if "workloads" in saved:
        chart.draw(saved["workloads"]["figures"]["workloads"], CHART)
    for name in sorted(page.marked(text) ^ set(tables)):
        reason = "the page has no place for it" if name in tables else "it has no saved results"
        click.echo(f"table {name} was not written: {reason}", err=True)


if __name__ == "__main__":
    main(prog_name="python -m tests.bench")
