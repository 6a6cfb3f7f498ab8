"""The JSON Schema of `report json`. Other tests here hold more kinds of run against it."""

import copy
import json

import jsonschema
import pytest

from tests.native.cases import build
from tests.reports.formats import read_json, report_schema, written


def test_the_schema_is_one():
    jsonschema.Draft202012Validator.check_schema(report_schema())


def test_it_describes_every_key_of_every_kind_of_finding(dangzero, many_bugs):
    mismatch = dangzero.run(build("bounds/operators.cpp"), "wrongly")
    report = read_json(written(dangzero, "json", many_bugs.directory, mismatch.directory))
    kinds = report_schema()["$defs"]["finding"]["properties"]["kind"]["enum"]
    assert {finding["kind"] for finding in report["findings"]} == set(kinds)
    assert any(finding["holders"] for finding in report["findings"])


@pytest.mark.parametrize(
    "damage",
    [
        lambda report: report.update(format=2),
        lambda report: report["runs"][0].pop("coverage"),
        lambda report: report["findings"][0].update(kind="stack-overflow"),
        lambda report: report["findings"][0]["stacks"]["free"][1].update(line="24"),
    ],
)
def test_it_rejects_what_is_not_a_report(many_bugs, damage):
    report = copy.deepcopy(many_bugs.report)
    damage(report)
    with pytest.raises(jsonschema.ValidationError):
        read_json(json.dumps(report))


def test_it_accepts_keys_that_a_later_version_adds(many_bugs):
    report = copy.deepcopy(many_bugs.report)
    report["findings"][0]["later"] = 1
    jsonschema.validate(report, report_schema())
