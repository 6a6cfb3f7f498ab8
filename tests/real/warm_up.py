"""The real bugs, each after much ordinary work with the same types and sites."""

import json
import shutil
from pathlib import Path

BUGS = Path(__file__).with_name("bugs")
WARM_UPS = Path(__file__).with_name("warm_ups")
CASES = json.loads((BUGS / "cases.json").read_text())
# jq's bug needs a string to print, and these have none.
ORDINARY_RECORDS = '{"name": "depot", "city": 7}\n' * 20_000


def write_input(case, folder, *, warm):
    """Put the case's input into the folder that it runs in."""
    script = Path(shutil.copy(BUGS / case["argv"][-1], folder))
    if not warm:
        return
    is_data = script.suffix == ".json"
    before = ORDINARY_RECORDS if is_data else (WARM_UPS / f"ordinary{script.suffix}").read_text()
    script.write_text(f"{before}\n{script.read_text()}")
