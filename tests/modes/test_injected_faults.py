"""The benchmark's fault injector breaks jq under glibc, and not under --mode survive."""

from dataclasses import replace

import pytest

from tests.bench.survival import FAULTS, Experiment

SEEDS = (1, 2)


@pytest.fixture(scope="module")
def experiment():
    return Experiment(orders=500)


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: f"{fault.kind}-{fault.size}")
def test_jq_survives(experiment, fault):
    frequent = replace(fault, one_in=20)
    assert experiment.correct_runs(frequent, SEEDS, survive=False) == 0
    assert experiment.correct_runs(frequent, SEEDS, survive=True) == len(SEEDS)
