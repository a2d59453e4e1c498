"""Compute an unpacked pack's results again, and compare them with those that it came with."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from analysis import kinds
from analysis.results import Step
from analysis.web.pack import codebook, recipes, results
from foundation.errors import UserError
from foundation.files import text

# Another processor or library may round the last digits otherwise.
RELATIVE_TOLERANCE = 1e-8
ABSOLUTE_TOLERANCE = 1e-12
MISSING = "nothing"


@dataclass(frozen=True)
class Comparison:
    kind: str
    numbers: int
    differences: list[str]


@dataclass(frozen=True)
class Recomputed:
    release: str
    altered_files: list[str]
    comparisons: list[Comparison]


def recompute(pack: Path, output: Path, step: Step) -> Recomputed:
    contents, hashes = _read_package(pack)
    if output.resolve() == pack.resolve():
        raise UserError("The output would replace the pack's own results. Choose another folder.")
    if missing := [path for path in hashes if not recipes.inside(pack, path).is_file()]:
        raise UserError(f"The pack lacks {', '.join(missing)}. Unpack it again.")
    altered = [path for path, known in hashes.items() if codebook.digest(pack / path) != known]
    paths = {
        one.kind: results.numbers_path(kinds.named(one.kind).name) for one in contents.analyses
    }
    try:
        output.mkdir(parents=True, exist_ok=True)
        for path in paths.values():  # What an earlier run left must not pass for this one's.
            (output / path).unlink(missing_ok=True)
        results.write(contents, pack, output, step)
    except OSError as error:
        raise UserError(f"{output} cannot be written: {error.strerror}.") from error
    comparisons = [_compare(kind, pack / path, output / path) for kind, path in paths.items()]
    return Recomputed(contents.release, altered, comparisons)


def _read_package(pack: Path) -> tuple[results.Contents, dict[str, str]]:
    path = pack / codebook.PACKAGE_FILE
    if not path.is_file():
        raise UserError(f"{pack} has no {path.name}. Unzip the pack, and name its folder.")
    try:
        package = json.loads(text.read_text(path))
        hashes = {str(one["path"]): one["hash"] for one in package["resources"]}
        return results.Contents.model_validate(package["facetally"]), hashes
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{path} is damaged, or is not that of a Facetally pack.") from None


def _compare(kind: str, published: Path, recomputed: Path) -> Comparison:
    before, after = _numbers(published), _numbers(recomputed)
    differences = [
        f"{key}: {before.get(key, MISSING)} in the pack, {after.get(key, MISSING)} now"
        for key in {**before, **after}
        if not (key in before and key in after and _close(before[key], after[key]))
    ]
    return Comparison(kind, len(before), differences)


def _close(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE)


def _numbers(path: Path) -> dict[str, float]:
    try:
        return dict(_leaves(json.loads(text.read_text(path)))) if path.exists() else {}
    except ValueError:
        raise UserError(f"{path} is damaged. Unpack it again.") from None


def _leaves(value: Any, *at: object) -> Iterator[tuple[str, float]]:
    if isinstance(value, dict | list):
        for key, one in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(one, *at, key)
    elif type(value) in (int, float):
        yield ".".join(map(str, at)), value
