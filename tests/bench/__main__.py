"""The benchmark's command line."""

import shutil
import time
from subprocess import CalledProcessError

import click

from tests.bench import chart, page, results
from tests.bench.figures import targets_table
from tests.bench.plan import BUILD, DEFAULT_AT_ONCE, DEFAULT_REPEATS, Plan
from tests.bench.sections import BY_TOOL, SECTIONS
from tests.bench.survival import main as measure_survival
from tests.bench.tools import COMPARED, BenchError
from tests.bench.workloads import WORKLOADS
from tests.support import ROOT

TRIALS = BUILD / "trials"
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
    "--tool",
    "-t",
    "tools",
    multiple=True,
    type=click.Choice([*(tool.name for tool in COMPARED), "floor"]),
    help="Measure only this tool beside native; the others keep their figures. May be repeated.",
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
    help="Shrink the benchmark's own programs for a --trial.",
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
@click.option("--trial", is_flag=True, help="Only print the figures, and leave the manual alone.")
@click.option("--docs", is_flag=True, help="Measure nothing: write the manual's tables again.")
def main(sections, workloads, tools, repeats, scale, jobs, survival, trial, docs):
    """Measure these sections, or all, and put the figures into the manual and the README.

    What is not measured keeps its figures, which are in tests/bench/published. The status is 1 if
    a section failed or a program's output differed. A missed target is shown, and is no failure.
    """
    if survival:
        click.get_current_context().invoke(measure_survival, runs=survival, docs=docs)
        return
    if docs:
        _publish()
        return
    if tools and set(sections) - set(BY_TOOL):
        raise click.UsageError(f"--tool goes with these sections only: {' '.join(BY_TOOL)}")
    plan = Plan(tuple(dict.fromkeys(workloads or WORKLOADS)), repeats, scale, jobs, tools)
    folder = results.PUBLISHED
    if trial or scale < 1:
        folder = shutil.copytree(folder, TRIALS, dirs_exist_ok=True)
    measured = results.circumstances()  # before the first result makes the checkout dirty
    names = sections or (BY_TOOL if tools else SECTIONS)
    failed = [name for name in names if not _measure(name, plan, folder, measured)]
    if folder == results.PUBLISHED:
        _publish()
    if failed:
        raise click.ClickException(f"these sections failed: {' '.join(failed)}")


def _measure(name, plan, folder, measured):
    section = SECTIONS[name]
    click.echo(f"## {name}\n")
    began = time.monotonic()
    try:
        fresh = section.measure(plan)
    except (BenchError, CalledProcessError, OSError) as error:
        missing = isinstance(error, FileNotFoundError)
        cure = "\n`make bench` installs what the benchmark needs." if missing else ""
        click.echo(f"{name} failed: {error}{cure}\n", err=True)
        return False
    measured = measured | {"repeats": plan.repeats, "seconds": round(time.monotonic() - began)}
    results.save(folder, name, fresh, measured, merge=plan.is_partial)
    figures = results.load(folder)[name]["figures"]
    for text in section.tables(figures).values():
        click.echo(f"{text}\n")
    if targets := section.targets(figures):
        click.echo(f"{targets_table(targets)}\n")
    click.echo(f"({measured['seconds']} s)\n")
    for workload, error in fresh.get("failures", {}).items():
        click.echo(f"{workload} failed: {error}\n", err=True)
    return results.outputs_agree(fresh) and not fresh.get("failures")


def _publish():
    saved = results.load(results.PUBLISHED)
    tables, placed = page.all_tables(saved), set()
    for path in page.PAGES:
        try:
            text = path.read_text()
            path.write_text(page.fill(text, tables))
        except (BenchError, OSError) as error:
            raise click.ClickException(f"cannot rewrite {path.name}: {error}") from None
        placed |= page.marked(text) - page.SURVIVAL_TABLES
    chart.draw(saved["workloads"]["figures"]["workloads"], CHART)
    for name in sorted(placed ^ set(tables)):
        reason = "no page has a place for it" if name in tables else "it has no saved results"
        click.echo(f"table {name} was not written: {reason}", err=True)


if __name__ == "__main__":
    main(prog_name="python -m tests.bench")
