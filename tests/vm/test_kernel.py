"""The patched kernel, probed without the runtime."""

import pytest

from tests.vm.support import PROGRAMS, program


@pytest.mark.parametrize("probe", ["probe_ring0", "probe_aliases", "probe_faults"])
def test_every_check_passes_and_the_kernel_stays_quiet(dangzero, guest, probe):
    script = '"$0"; dmesg --level=emerg,alert,crit,err,warn >&2'
    result = dangzero("vm", "shell", "--memory", "256M", "sh", "-ec", script, program(probe, "-O2"))

    *checks, verdict = result.stdout.splitlines()
    assert (result.status, verdict, result.stderr) == (0, "all passed", ""), result
    assert len(checks) == (PROGRAMS / f"{probe}.c").read_text().count(" check(")
