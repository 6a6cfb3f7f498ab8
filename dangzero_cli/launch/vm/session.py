"""One job in a guest that has booted: from its description to its exit status."""

import contextlib
import errno
import os
import signal
from collections.abc import Callable, Iterator
from types import FrameType

from dangzero_cli import console
from dangzero_cli.errors import EXIT_SIGNAL_BASE, DangzeroError, NotExecutableError, NotFoundError
from dangzero_cli.launch.launcher import Outcome
from dangzero_cli.launch.vm import descriptors, streams
from dangzero_cli.launch.vm.channel import TERMINAL_STREAM, Message
from dangzero_cli.launch.vm.job import Job, describe
from dangzero_cli.launch.vm.machine import Machine
from dangzero_cli.launch.vm.ports import Listener
from dangzero_cli.launch.vm.settings import Settings
from dangzero_cli.launch.vm.terminal import Terminal
from dangzero_cli.model.text import plural

# A terminal sends these to the whole job, and the others are meant for one process.
GROUP_SIGNALS = (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP, signal.SIGTSTP, signal.SIGCONT)
PROCESS_SIGNALS = (signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2, signal.SIGALRM, signal.SIGWINCH)
# How long we wait, once the guest has ended, for a client that does not take its last bytes.
LINGER_SECONDS = 1


class Session:
    """Relays between the program and everything of ours that it would have natively."""

    def __init__(
        self,
        job: Job,
        settings: Settings,
        machine: Machine,
        listeners: list[Listener],
        poll: Callable[[], None] | None,
    ) -> None:
        self.listeners = listeners
        self._job = job
        self._settings = settings
        self._machine = machine
        self._poll = poll
        self._send = machine.channel.send
        self._streams = streams.Streams(machine.channel)
        self._terminal: Terminal | None = None
        self._in_foreground = False
        self._journal_pieces: list[Message] = []
        self._survivors: list[str] = []
        self._warnings: list[str] = []
        self._lost_files: str | None = None
        self._status: int | None = None

    def run_in_foreground(self) -> Outcome:
        """Run the program with our terminal, and pass our signals on to it."""
        self._in_foreground = True
        return self.run_in_background()

    def run_in_background(self) -> Outcome:
        """Run the program and leave signals and terminal modes alone. For any thread."""
        with contextlib.ExitStack() as cleanup:
            cleanup.callback(self._finish_output)
            self._start()
            if self._in_foreground:
                cleanup.enter_context(self._passing_signals())
            while self._status is None:
                for message in self._machine.receive():
                    self._receive(message)
        return self._outcome(self._status)

    def kill_program(self) -> None:
        """Make the run end soon. For any thread."""
        self._send("SIGNAL", signal.SIGKILL)

    def _start(self) -> None:
        for message in describe(self._job, self._settings):
            self._send(*message)
        self._terminal = descriptors.connect(self._job, self._streams, self._in_foreground)
        self._send("START")
        for listener in self.listeners:
            listener.serve(self._streams)

    def _receive(self, message: Message) -> None:
        match message.kind:
            case kind if kind in streams.KINDS:
                self._streams.receive(message)
            case "JOURNAL":
                self._journal_pieces.append(message)
            case "SYNCED":
                self._update_journal()
            case "STOPPED":
                self._stop_with_program(message.number)
            case "UNSTARTED":
                raise self._start_error(message.number)
            case _:
                self._receive_ending(message)

    def _receive_ending(self, message: Message) -> None:
        match message.kind:
            case "SURVIVOR":
                self._survivors.append(os.fsdecode(message.data))
            case "OOM_KILLS":
                self._warnings.append(
                    f"the guest ran out of its {self._settings.memory_mib} MiB and killed "
                    f"{plural(message.number, 'process', 'processes')}; give it more with --memory"
                )
            case "LOST_FILES":
                self._lost_files = (
                    f"{plural(message.number, 'file')} written outside the shared directories "
                    f"went with the guest, such as {os.fsdecode(message.data)}; "
                    "--share DIR keeps what is written in DIR"
                )
            case "POSITION" if (stdin := self._job.stdio[0]) is not None:
                os.lseek(stdin, message.number, os.SEEK_SET)
            case "EXIT":
                self._status = message.number

    def _update_journal(self) -> None:
        if self._job.journal:
            # The header comes last, so that it never counts an event that is not there.
            with self._job.journal.open("r+b", buffering=0) as journal:
                while self._journal_pieces:
                    piece = self._journal_pieces.pop()
                    os.pwrite(journal.fileno(), piece.data, piece.number)
        if self._poll:
            terminal = self._terminal
            with terminal.translating_newlines() if terminal else contextlib.nullcontext():
                self._poll()

    def _start_error(self, number: int) -> DangzeroError:
        kind = NotFoundError if number == errno.ENOENT else NotExecutableError
        return kind(f"cannot start {self._job.command[0]} in the guest: {os.strerror(number)}")

    @contextlib.contextmanager
    def _passing_signals(self) -> Iterator[None]:
        numbers = (*GROUP_SIGNALS, *PROCESS_SIGNALS)
        previous = {number: signal.signal(number, self._pass_signal) for number in numbers}
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)

    def _pass_signal(self, number: int, _frame: FrameType | None = None) -> None:
        if self._terminal and number == signal.SIGCONT:
            self._terminal.resume()
        if self._terminal and number in (signal.SIGCONT, signal.SIGWINCH):
            with contextlib.suppress(OSError):  # it may have hung up
                self._send(*self._terminal.window())
        if not (self._terminal and number == signal.SIGWINCH):
            self._send("GROUP_SIGNAL" if number in GROUP_SIGNALS else "SIGNAL", number)

    def _stop_with_program(self, number: int) -> None:
        """Stop as the program has, so that the shell gets its terminal back."""
        exclusive = self._terminal is not None and self._terminal.exclusive
        # Any other stop may be undone from within the guest, which we would sleep through.
        if not self._in_foreground or not (exclusive or number == signal.SIGTSTP):
            return
        if self._terminal:
            self._terminal.release()
        stop, resume = (signal.signal(n, signal.SIG_DFL) for n in (signal.SIGTSTP, signal.SIGCONT))
        # A raw terminal has told nobody else in our job of the Ctrl-Z.
        os.kill(0 if exclusive else os.getpid(), signal.SIGTSTP)
        signal.signal(signal.SIGTSTP, stop)
        signal.signal(signal.SIGCONT, resume)
        self._pass_signal(signal.SIGCONT)

    def _finish_output(self) -> None:
        try:
            for number, writer in self._streams.end().items():
                writer.join(LINGER_SECONDS if number > TERMINAL_STREAM else None)
        finally:
            if self._terminal:
                self._terminal.release()

    def _outcome(self, status: int) -> Outcome:
        if self._lost_files:
            console.warning(self._lost_files)
        if self._survivors:
            self._warnings.append(
                f"the guest ends with the program, so these were killed and are checked no "
                f"further: {', '.join(sorted(set(self._survivors)))}; keep them in the foreground"
            )
        code = os.waitstatus_to_exitcode(status)
        if code < 0:
            return Outcome(EXIT_SIGNAL_BASE - code, -code, tuple(self._warnings))
        return Outcome(code, None, tuple(self._warnings))
