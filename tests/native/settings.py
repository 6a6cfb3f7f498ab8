"""The ways of running a program under dangzero that the tests go through."""

import os
from dataclasses import dataclass, field, replace

import pytest

from dangzero_cli.launch.probe import try_mechanism

# It may read any checkout path, but has no other privilege.
AS_NOBODY = (
    *("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"),
    *("--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"),
    "--securebits=+no_setuid_fixup",
)
# Tried, as a container or a distribution's backports make the kernel's version a poor guide. One
# that the kernel has but that misses the bug stays in, so that its tests fail.
MECHANISMS = [
    name
    for name in ("guard", "uffd", "mprotect")
    if name == "mprotect" or (failure := try_mechanism(name)) is None or failure.supported
]
FREES_PER_SCAN = 500


@dataclass(frozen=True)
class Setting:
    """Options and variables for `dangzero run`, and who runs it."""

    name: str
    options: tuple = ()
    variables: dict = field(default_factory=dict)
    mechanism: str | None = None
    unprivileged: bool = False

    def run(self, dangzero, *arguments, env=None, prefix=(), **options):
        """As `Dangzero.run`."""
        if self.unprivileged and os.geteuid() == 0:
            dangzero.cwd.chmod(0o777)
            prefix = (*AS_NOBODY, *prefix)
        variables = self.variables | (env or {})
        return dangzero.run(*self.options, *arguments, env=variables, prefix=prefix, **options)

    def as_user(self):
        """The same, for a user who is not root."""
        return replace(self, name=f"{self.name}-user", unprivileged=True)

    def reclaiming(self, frees=FREES_PER_SCAN):
        """The same, with a scan after every few frees."""
        variables = self.variables | {"DANGZERO_RECLAIM_AFTER": str(frees)}
        return replace(self, name=f"{self.name}-reclaiming", variables=variables)


HOST = Setting("host", mechanism=MECHANISMS[0])
KML = Setting("kml", ("--backend", "kml"), mechanism="kml")
REVOKE = {name: Setting(name, ("--revoke", name), mechanism=name) for name in MECHANISMS}
HARDEN = Setting("harden", ("--mode", "harden"))
SURVIVE = Setting("survive", ("--mode", "survive"))
SAMPLE = Setting("sample", ("--sample",))
BOUNDS = [Setting(f"bounds-{side}", ("--bounds", side)) for side in ("after", "before")]
KEEP_GOING = Setting("keep-going", ("--keep-going",))

BACKENDS = [HOST, KML]
EVERY_MECHANISM = [*REVOKE.values(), KML]


def on(*settings):
    """Run the test once for each setting, which it gets as the `setting` fixture."""
    return pytest.mark.parametrize("setting", settings, ids=lambda each: each.name, indirect=True)


@pytest.fixture
def setting(request):
    """The setting that `on` chose, with the guest built if it needs one."""
    if "kml" in request.param.options:
        request.getfixturevalue("guest")
    return request.param
