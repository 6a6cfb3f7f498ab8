"""Whether the guest can run here."""

from dangzero_cli.errors import DangzeroError
from dangzero_cli.launch.vm import accelerator, images, settings, tools

# Whether all is well, what was found, and the cure.
Diagnosis = tuple[bool, str, str | None]


def diagnose() -> list[Diagnosis]:
    """One line each on QEMU, the kernel and the accelerator. Builds and boots nothing."""
    reason = accelerator.why_not_kvm(settings.accelerator())
    speed = f"the guest is emulated (TCG): {reason}" if reason else "the guest runs under KVM"
    return [_qemu(), _kernel(), (True, speed, None)]


def _qemu() -> Diagnosis:
    try:
        tools.require(tools.TO_BOOT, "the guest")
    except DangzeroError as error:
        return False, str(error), error.cure
    return True, "QEMU is installed", None


def _kernel() -> Diagnosis:
    if images.kernel_path().is_file():
        return True, f"the guest's kernel is built: {images.kernel_path().resolve()}", None
    cure = "Run `dangzero vm build`; the first `run --backend kml` does so too."
    try:
        tools.require(tools.TO_BUILD_KERNEL, "building it")
    except DangzeroError as error:
        return False, f"the guest's kernel is not built, and {error}", f"{error.cure}\n{cure}"
    return False, "the guest's kernel is not built", cure
