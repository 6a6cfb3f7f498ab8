"""The QEMU process: its command line, its watchdog and its console log."""

import contextlib
import os
import select
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from dangzero_cli import console
from dangzero_cli.errors import DangzeroError
from dangzero_cli.launch.vm import accelerator, images, tools
from dangzero_cli.launch.vm.channel import Channel, ChannelError, Message
from dangzero_cli.launch.vm.images import Image
from dangzero_cli.launch.vm.settings import Settings

TICK_MILLISECONDS = 250
TICKS_PER_SECOND = 1000 // TICK_MILLISECONDS
KVM_BOOT_SECONDS = 5
BOOT_SECONDS = 60
CONSOLE_BYTES_SHOWN = 8192
LAPIC_KHZ = 1_000_000  # QEMU's, emulated or not
# Ring 0 has to run and read the program's pages, which SMEP and SMAP forbid.
CPU_FEATURES = "smep=off,smap=off,la57=off"
# Emulated, `rep movsb` moves a byte at a time; without ERMS and FSRM nobody prefers it.
CPUS = {"kvm": f"host,{CPU_FEATURES}", "tcg": f"max,{CPU_FEATURES},erms=off,fsrm=off,mpx=off"}
KERNEL_ARGUMENTS = "console=ttyS0 loglevel=5 panic=-1 oops=panic reboot=t no_timer_check"


class Machine:
    """A running guest. It does not outlive the thread that started it."""

    def __init__(self, image: Image, settings: Settings, accel: str) -> None:
        self._patience = settings.patience
        self._silent_ticks = 0
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        ours, theirs = socket.socketpair()
        with theirs:
            self._qemu = subprocess.Popen(
                ["setpriv", "--pdeathsig=KILL", *_command(image, settings, accel, theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C is for the program
            )
        self.channel = Channel(ours)
        self._poller = select.poll()
        self._poller.register(self.channel, select.POLLIN)

    def receive(self, patience: int | None = None) -> list[Message]:
        """What the guest has sent; nothing after a short wait. Raises if it is hung or gone."""
        patience = patience or self._patience
        try:
            if self._poller.poll(TICK_MILLISECONDS):
                self._silent_ticks = 0
                return self.channel.receive()
            # Ticks, not the clock: time for which we were suspended is not the guest's fault.
            self._silent_ticks += 1
            if self._silent_ticks > patience * TICKS_PER_SECOND:
                raise ChannelError(f"hangs: it has been silent for {patience} s")
        except ChannelError as error:
            raise DangzeroError(f"the guest {error}", self._console_log()) from None
        return []

    def stop(self) -> None:
        self._qemu.kill()
        self._qemu.wait()
        self.channel.close()
        self._log.close()

    def _console_log(self) -> str:
        fd = self._log.fileno()
        start = max(0, os.fstat(fd).st_size - CONSOLE_BYTES_SHOWN)
        lines = os.fsdecode(os.pread(fd, CONSOLE_BYTES_SHOWN, start)).splitlines()
        log = ["Its console log:", *(f"  {line}" for line in lines)]
        advice = "A program in ring 0 can break the guest: --backend host may show how."
        return "\n".join([*(log if lines else ["Its console log is empty."]), advice])


@contextlib.contextmanager
def boot(image: Image, settings: Settings) -> Iterator[Machine]:
    """A guest that waits for its job: under KVM if that comes up, and emulated otherwise."""
    machine = None
    if accelerator.why_not_kvm(settings.accelerator) is None:
        try:
            machine = _start(image, settings, "kvm")
        except DangzeroError:
            console.warning("the guest did not come up under KVM, so it is emulated")
            machine = _start(image, settings, "tcg")
            accelerator.remember_kvm_failure()
    machine = machine or _start(image, settings, "tcg")
    try:
        yield machine
    finally:
        machine.stop()


def _start(image: Image, settings: Settings, accel: str) -> Machine:
    patience = KVM_BOOT_SECONDS if accel == "kvm" else max(BOOT_SECONDS, settings.patience)
    machine = Machine(image, settings, accel)
    try:
        while Message("HELLO") not in machine.receive(patience):
            pass
    except BaseException:
        machine.stop()
        raise
    return machine


def _command(image: Image, settings: Settings, accel: str, channel: int) -> list[str]:
    options = [
        ("-accel", accel),
        ("-machine", f"microvm,acpi={'on' if image.acpi else 'off'},rtc=on,pit=on,pic=on"),
        ("-cpu", CPUS[accel]),
        ("-smp", "1"),  # INVLPG reaches one CPU only
        ("-m", f"{settings.memory_mib}M"),
        ("-display", "none"),
        ("-serial", "stdio"),
        ("-kernel", str(image.kernel)),
        ("-initrd", str(image.initramfs)),
        ("-append", _kernel_arguments(accel)),
        ("-chardev", f"socket,id=cli,fd={channel}"),
        ("-device", "virtio-serial-device,max_ports=2"),
        ("-device", "virtserialport,chardev=cli"),
        ("-netdev", "user,id=net,ipv6=off"),
        ("-device", "virtio-net-device,netdev=net"),
        *_export("host", Path("/"), "readonly=on"),
    ]
    for number, directory in enumerate(settings.exports()):
        options += _export(f"share{number}", directory, "readonly=off")
    words = [word for option in options for word in option]
    return [tools.QEMU, "-nodefaults", "-no-user-config", "-no-reboot", *words]


def _export(tag: str, directory: Path, access: str) -> list[tuple[str, str]]:
    path = str(directory).replace(",", ",,")
    return [
        ("-fsdev", f"local,id={tag},path={path},security_model=none,multidevs=remap,{access}"),
        ("-device", f"virtio-9p-device,fsdev={tag},mount_tag={tag}"),
    ]


def _kernel_arguments(accel: str) -> str:
    if accel == "kvm":
        return KERNEL_ARGUMENTS
    tsc_khz = int(subprocess.check_output([images.init_directory() / "tsc_khz"]))
    return f"{KERNEL_ARGUMENTS} tsc=reliable tsc_early_khz={tsc_khz} kml.lapic_khz={LAPIC_KHZ}"
