"""Which input brought a bug about, when one program was run on many."""

from collections.abc import Sequence

from dangzero_cli.model.finding import InputFile, Process


def inputs(processes: Sequence[Process]) -> list[InputFile]:
    """Each process's input, if they ran one command with one other file each; or else nothing."""
    shared = set.intersection(*(set(each.files) for each in processes)) if processes[1:] else set()
    found, commands = [], set()
    for process in processes:
        own = [file for file in process.files if file not in shared]
        if len(own) != 1:
            return []
        found += own
        commands.add(tuple(word for word in process.command if word != own[0].path))
    return found if len(commands) == 1 else []


def smallest_first(processes: Sequence[Process]) -> tuple[Process, ...]:
    """So that the commands to reproduce and debug a bug name its smallest input."""
    sizes = [file.size for file in inputs(processes)] or [0] * len(processes)
    return tuple(processes[index] for index in sorted(range(len(sizes)), key=sizes.__getitem__))


def smallest(processes: Sequence[Process]) -> InputFile | None:
    """The smallest of the processes' inputs."""
    return min(inputs(processes), key=lambda file: file.size, default=None)
