"""The check of the runtime's layers and seams."""

import pytest

from native.tests.check_layers import violations


@pytest.mark.parametrize(
    ("path", "line", "complaint"),
    [
        ("heap/heap.c", '#include "scan/mark.h"', "lies above it"),
        ("finding/event.c", "region_holds(REGION_PLAIN, address)", "which heap"),
        ("scan/leaks.c", '#include "heap/large/large.h"', "inside a heap"),
        ("os/world.c", "context->uc_mcontext.gregs[REG_RIP]", "belongs in arch/"),
        ("mode/sample.c", '__asm__("pause");', "belongs in arch/"),
        ("misc/things.c", "", "no place"),
    ],
)
def test_a_breach_is_named(path, line, complaint):
    (violation,) = violations(path, line)
    assert complaint in violation


def test_comments_and_lower_layers_are_free():
    assert not list(violations("scan/mark.c", '/* REG_RIP */\n#include "heap/heap.h"\n'))
