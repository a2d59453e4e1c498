"""Recompute an unzipped pack's results, and compare them with those that it came with."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from analysis import kinds
from analysis.web.pack import analyses, codebook
from foundation.errors import UserError
from foundation.files import text
from foundation.files.data_folder import RELEASE
from foundation.progress import Progress

# Another processor or library may round the last digits differently.
RELATIVE_TOLERANCE = 1e-8
ABSOLUTE_TOLERANCE = 1e-12
MISSING = "nothing"


class Comparison(NamedTuple):
    kind: str
    numbers: int
    differences: list[str]


class Recomputation(NamedTuple):
    release: str
    altered_files: list[str]
    comparisons: list[Comparison]


def recompute(pack: Path, output: Path, progress: Progress) -> Recomputation:
    contents, hashes = _read_package(pack)
    if output.resolve() == pack.resolve():
        raise UserError("The output would replace the pack's own results. Choose another folder.")
    if missing := [path for path in hashes if not analyses.path_in_pack(pack, path).is_file()]:
        raise UserError(f"The pack is missing {', '.join(missing)}. Unzip it again.")
    altered = [path for path, known in hashes.items() if codebook.digest(pack / path) != known]
    names = [kinds.get_kind(recipe.kind).name for recipe in contents.analyses]
    paths = {name: analyses.numbers_path(name) for name in names}
    try:
        output.mkdir(parents=True, exist_ok=True)
        for path in paths.values():  # An earlier run's file must not be taken for this one's.
            (output / path).unlink(missing_ok=True)
        analyses.write_results(contents, pack, output, progress)
    except OSError as error:
        raise UserError(f"{output} cannot be written: {error.strerror}.") from error
    is_older = contents.release != RELEASE
    comparisons = [
        _compare(kind, pack / path, output / path, is_older) for kind, path in paths.items()
    ]
    return Recomputation(contents.release, altered, comparisons)


def _read_package(pack: Path) -> tuple[analyses.Contents, dict[str, str]]:
    path = pack / codebook.PACKAGE_FILE
    if not path.is_file():
        raise UserError(f"{pack} has no {path.name}. Unzip the pack, and name its folder.")
    try:
        package = json.loads(text.read_text(path))
        hashes = {str(file["path"]): file["hash"] for file in package["resources"]}
        return analyses.Contents.model_validate(package["facetally"]), hashes
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{path} is damaged, or is not from a Facetally pack.") from None


def _compare(kind: str, published: Path, recomputed: Path, is_older: bool) -> Comparison:
    """A later release may give further numbers, which contradict nothing in the pack."""
    before, after = _read_numbers(published), _read_numbers(recomputed)
    differences = [
        f"{key}: {before.get(key, MISSING)} in the pack, {after.get(key, MISSING)} now"
        for key in (before if is_older and before else {**before, **after})
        if not (key in before and key in after and _is_close(before[key], after[key]))
    ]
    return Comparison(kind, len(before), differences)


def _is_close(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE)


def _read_numbers(path: Path) -> dict[str, float]:
    try:
        return dict(_leaves(json.loads(text.read_text(path)))) if path.exists() else {}
    except ValueError:
        raise UserError(f"{path} is damaged. Unzip it again.") from None


def _leaves(value: Any, *at: object) -> Iterator[tuple[str, float]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(item, *at, key)
    elif type(value) in (int, float):
        yield ".".join(map(str, at)), value
