"""The demo and the bug catalogue under a filter like Docker's, on a new kernel and an old one."""

from dataclasses import dataclass

import pytest

from tests.native.batch import check_cases
from tests.native.cases import FINDING_STATUS, build
from tests.native.catalogue import TOPICS
from tests.native.settings import MECHANISMS, Setting
from tests.support import ROOT, compile_program


@dataclass(frozen=True)
class Filtered(Setting):
    """Its name says what older_kernel.c refuses."""

    def run(self, dangzero, *arguments, **options):
        prefix = (build("limits/older_kernel.c"), self.name)
        return super().run(dangzero, *arguments, prefix=prefix, **options)


@pytest.mark.parametrize("refused", ["docker", "docker,guard"])
def test_the_demo(dangzero, refused):
    demo = compile_program(ROOT / "examples/session_timeout.c")
    result = Filtered(refused).as_user().run(dangzero, demo)
    assert (result.status, result.finding["kind"]) == (FINDING_STATUS, "use-after-free")
    left = [name for name in MECHANISMS if name != "uffd" and name not in refused]
    assert result.run["mechanisms"] == left[:1]


@pytest.mark.parametrize("topic", TOPICS)
def test_the_catalogue(dangzero, subtests, topic):
    # These fail under the filter without us too.
    cases = [case for case in topic() if "SYS_clone3" not in case.arguments]
    result = check_cases(dangzero, subtests, Filtered("docker,guard").as_user(), cases)
    assert result.run["mechanisms"] == ["mprotect"]
