"""What GitHub's "SARIF support for code scanning" requires of a file, and its limits."""

import gzip
import json
from urllib.parse import urlsplit


def check_for_github(document):
    assert len(gzip.compress(document, compresslevel=6)) <= 10_000_000
    log = json.loads(document)
    assert log["$schema"]
    assert log["version"] == "2.1.0"
    assert 1 <= len(log["runs"]) <= 20
    for run in log["runs"]:
        assert run["tool"]["driver"]["name"]
        for rule in run["tool"]["driver"]["rules"]:
            check_rule(rule)
        assert len(run.get("results", ())) <= 25_000
        for result in run.get("results", ()):
            check_result(result)


def check_rule(rule):
    assert rule["id"]
    assert len(rule["name"]) <= 255
    assert 0 < len(rule["shortDescription"]["text"]) <= 1000
    assert 0 < len(rule["fullDescription"]["text"]) <= 1000
    assert rule["help"]["text"]
    assert len(rule["properties"]["tags"]) <= 10
    assert 0 < float(rule["properties"]["security-severity"]) <= 10


def check_result(result):
    assert result["message"]["text"]
    assert result["partialFingerprints"]
    assert 1 <= len(result["locations"]) <= 10
    flows = [flow for each in result.get("codeFlows", ()) for flow in each["threadFlows"]]
    steps = [step["location"] for flow in flows for step in flow["locations"]]
    assert len(steps) <= 1000
    assert len(result["relatedLocations"]) < 100
    for location in result["locations"] + result["relatedLocations"] + steps:
        check_place(location["physicalLocation"])
    for stack in result.get("stacks", ()):
        for frame in stack["frames"]:
            if "physicalLocation" in frame["location"]:
                check_place(frame["location"]["physicalLocation"])


def check_place(place):
    uri = place["artifactLocation"]["uri"]
    assert uri
    assert urlsplit(uri).scheme in ("", "file")
    assert place["region"]["startLine"] >= 1
