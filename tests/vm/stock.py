"""Debian's own kernels, downloaded and made bootable. Nothing is installed on the host."""

import fcntl
import lzma
import re
import shutil
import subprocess
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from dangzero_cli.launch import vm
from dangzero_cli.launch.vm import images
from tests.support import ROOT
from tests.vm.support import program

CACHE = ROOT / "build/stock-kernels"
META_PACKAGES = {"6.1": "linux-image-amd64", "6.12": "linux-image-6.12-amd64"}
# In loading order. A kernel has some of them built in.
MODULES = [
    *("virtio_ring", "virtio", "virtio_mmio", "virtio_console"),
    *("dimlib", "failover", "net_failover", "virtio_net"),
    *("netfs", "fscache", "9pnet", "9pnet_virtio", "9p", "overlay"),
]


def image(series, folder):
    """Debian's current kernel of this series, with an initramfs made in `folder`."""
    unpacked = _unpacked(_current_package(series))
    files = Path(shutil.copytree(unpacked / "modules", folder / "files"))
    shutil.copy(program("load_modules", "-static"), files / "init")
    shutil.copy(images.init_directory() / "init", files / "guest-init")
    subprocess.run(
        ["cpio", "--create", "--quiet", "--format=newc", "-O", folder / "initramfs"],
        input="\n".join(path.name for path in files.iterdir()).encode(),
        cwd=files,
        check=True,
    )
    return vm.Image(kernel=unpacked / "vmlinuz", initramfs=folder / "initramfs", acpi=True)


def _current_package(series):
    depends = subprocess.getoutput(f"LC_ALL=C apt-cache depends {META_PACKAGES[series]}")
    found = re.search(r"Depends: (linux-image-\S+)", depends)
    assert found, f"apt does not know {META_PACKAGES[series]}: run apt-get update"
    return found[1]


def _unpacked(package):
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / f"{package}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (CACHE / package).exists():
            with TemporaryDirectory(dir=CACHE) as work:
                subprocess.run(["apt-get", "download", "-qq", package], cwd=work, check=True)
                _extract(next(Path(work).glob("*.deb")), Path(work, "kept"))
                Path(work, "kept").rename(CACHE / package)
    return CACHE / package


def _extract(deb, target):
    (target / "modules").mkdir(parents=True)
    with (
        subprocess.Popen(["dpkg-deb", "--fsys-tarfile", deb], stdout=subprocess.PIPE) as dpkg,
        tarfile.open(fileobj=dpkg.stdout, mode="r|") as archive,
    ):
        for member in archive:
            name, is_module, compression = Path(member.name).name.partition(".ko")
            if name.startswith("vmlinuz-") and member.isfile():
                (target / "vmlinuz").write_bytes(archive.extractfile(member).read())
            elif is_module and name in MODULES:
                module = archive.extractfile(member).read()
                path = target / f"modules/{MODULES.index(name):02}-{name}.ko"
                path.write_bytes(lzma.decompress(module) if compression else module)
