"""Find a study's faces by their ids, or by the names of their files."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import takewhile

from annotation import spellings
from annotation.face_tables import Parts, path_parts
from annotation.models import Item
from crowd.models import Study
from foundation.batches import batched

IDS_PER_QUERY = 900
EXPORTED_CROP = re.compile(r"(?:^|/)faces/([0-9]{1,18})\.jpg$")


class UnknownFaceError(ValueError):
    pass


class FaceFinder:
    """Holds only what a table's `ids` and `files` could mean. It returns items' ids."""

    def __init__(self, study: Study, ids: Iterable[str], files: Iterable[str]) -> None:
        self._items = Item.objects.filter(pool=study.pk)
        self._by_id: dict[int, int] = {}
        self._by_name: defaultdict[str, list[tuple[Parts, int]]] = defaultdict(list)
        self._folders: set[str] = set()
        self._holders: defaultdict[Parts, set[str]] = defaultdict(set)
        """For a name that the table has in several paths: its folders, by what follows them."""
        self._known_depths: set[int] = set()
        """Where the table names one of the study's folders, counting up from a file's own."""
        paths = [path_parts(file) for file in files if file]
        numbers = {*map(_number, ids), *map(_crop_number, paths)}
        for some in batched(numbers - {None}, IDS_PER_QUERY):
            self._by_id.update(self._items.filter(face__in=some).values_list("face", "pk"))
        if paths:
            self._look_up_names({path[-1] for path in paths})
        self._note_folders(paths)

    def item(self, face: str, file: str) -> int:
        """Given both, they must agree: ids from another installation mean other faces here."""
        named = self._find_by_file(file) if file else None
        if face:
            if (number := _number(face)) is None:
                raise ValueError(
                    f"'{face}' is not a face's id. If the column holds file names, name it as "
                    "file=NAME and name no column for ids, as face="
                )
            item = self._by_id.get(number)
            if named is not None and item not in named:
                raise ValueError(
                    f"the face {face} is not in '{file}'. If these ids are not this study's, "
                    "name no column for them, as face="
                )
            if item is None:
                raise UnknownFaceError(f"this study has no face {face}")
            return item
        if named is None:
            raise ValueError("it names no face")
        if len(named) > 1:
            raise ValueError(
                f"'{file}' could be any of {len(named)} faces, since the photograph shows "
                "several or the name is in several folders. Give the folder or the face's id"
            )
        return min(named)

    def _find_by_file(self, file: str) -> set[int]:
        """The items whose paths end most like this one."""
        path = path_parts(file)
        fits = [(self._fit(path, known), item) for known, item in self._by_name.get(path[-1], ())]
        if crop := self._by_id.get(_crop_number(path) or 0):
            fits.append((2, crop))
        if not (best := max((fit for fit, _ in fits), default=0)):
            raise UnknownFaceError(f"this study has no face from the file '{file}'")
        return {item for fit, item in fits if fit == best}

    def _fit(self, path: Parts, known: Parts) -> int:
        pairs = list(zip(path[-2::-1], known[-2::-1], strict=False))
        shared = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
        # bucket/3.jpg may be nurse/3.jpg, but not if the table's folders tell files apart.
        holders = self._holders.get(path[-1 - shared :], ())
        tells_apart = shared in self._known_depths or len(holders) > 1
        return 0 if shared < len(pairs) and tells_apart else 1 + shared

    def _note_folders(self, paths: list[Parts]) -> None:
        namesakes = Counter(path[-1] for path in paths)
        for path in paths:
            for depth, folder in enumerate(path[-2::-1]):
                if namesakes[path[-1]] > 1:
                    self._holders[path[-1 - depth :]].add(folder)
                if folder in self._folders:
                    self._known_depths.add(depth)

    def _look_up_names(self, wanted: set[str]) -> None:
        occurrences = self._items.values_list("pk", "face__image__occurrences__file", "face__crop")
        for item, file, crop in occurrences.iterator():
            path = path_parts(file or "")
            self._folders.update(path[:-1])
            for name in {path[-1], path[-1].rpartition(".")[0]} & wanted:
                self._by_name[name].append((path, item))
            if (name := crop.rpartition("/")[2]) in wanted:
                self._by_name[name].append(((name,), item))


def _number(face: str) -> int | None:
    digits = spellings.plain_digits(face)
    return int(digits) if digits.isdecimal() and len(digits) < 19 else None


def _crop_number(path: Parts) -> int | None:
    """The study's images.zip calls a crop faces/ID.jpg."""
    return int(found[1]) if (found := EXPORTED_CROP.search("/".join(path))) else None
