"""Writes a synthetic input. Usage: case.py FILE.FUNCTION [ARGUMENT]..., from tests/cases."""

import importlib
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cases"))
file, function = sys.argv[1].split(".")
sys.stdout.buffer.write(getattr(importlib.import_module(file), function)(*sys.argv[2:]))
