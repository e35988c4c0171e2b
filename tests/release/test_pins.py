"""Programs written against a release keep working, and a seed keeps its numbers."""

import json
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

pins = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("pins.py"))))
RECORDED = json.loads(pins.NUMBERS.read_text())


@pytest.mark.parametrize("case", RECORDED)
def test_a_seed_gives_its_recorded_numbers(case):
    found, recorded = pins.numbers(pins.cases()[case]()), dict(RECORDED[case])
    assert found["status"] == recorded.pop("status")
    for column, values in recorded.items():
        assert found[column] == pytest.approx(values, rel=0, abs=1e-9, nan_ok=True), column


def test_nothing_public_is_lost():
    assert set(json.loads(pins.SURFACE.read_text())) - set(pins.surface()) == set()
