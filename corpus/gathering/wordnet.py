"""WordNet's kinds of people (Princeton University), read from the user's copy of its files."""

import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from django.conf import settings

from foundation.errors import UserError

FILES = ("data.noun", "index.noun")
DEFAULT_PATHS = (
    "/usr/share/wordnet",
    "/usr/local/WordNet-3.0/dict",
    "~/nltk_data/corpora/wordnet",
    "~/nltk_data/corpora/wordnet.zip",
)
INSTALL_HINT = (
    "Install Debian's wordnet-base, or download WNdb-3.0.tar.gz from wordnet.princeton.edu, "
    "and set FACETALLY_WORDNET to its path."
)
SLURS = ("disparagement", "ethnic_slur", "obscenity")
OFFENSIVE = re.compile(
    r"\b(offensive (term|name|slang|word)s?|offensively|derogatory|disparaging(ly)?|slur|pejorative"
    r"|obscene|vulgar (term|slang|expression)s?|contemptuous(ly)? (term|name)|insulting|ethnic"
    r" slang|terms? of (abuse|contempt|disparagement)|considered offensive)\b"
)
GENDERED = (
    "female male woman women man men girl boy lady gentleman mother father wife husband sister "
    "brother daughter son aunt uncle niece nephew king queen prince princess lord widow widower "
    "bride groom maid monk nun"
)
GENDER_WORDS = frozenset(GENDERED.split())
GENDERED_ENDING = re.compile(
    r"((?<!hu)(?<!sha)(?<!ger)(?<!ro)(?<!otto)man|woman|boy|girl|maid|wife|lady|mother|father"
    r"|(tr|d|t|n|h|r)ess|trix)$"
)
NOT_ENDINGS = ("witness", "business", "press", "highness", "illness", "chess")
HEAD_ENDS = re.compile(r"\b(who|whose|whom|that|which|of|in|with|to|for|by|from|on|at)\b|[;:]")


@dataclass(frozen=True)
class Synset:
    lemmas: list[str]
    pointers: list[tuple[str, str, int]]
    """Symbol, target, and the lemma that it holds for, from 1; 0 for all."""
    gloss: str


@dataclass(frozen=True)
class Word:
    name: str
    meaning: str = ""
    gendered: bool = False
    offensive: bool = False


def find(given: Path | None = None) -> "WordNet | None":
    """An explicit path must exist. Without one, search the usual install locations."""
    if named := given or settings.WORDNET:
        return WordNet(Path(named).expanduser())
    locations = [os.environ.get("WNSEARCHDIR", ""), *DEFAULT_PATHS]
    paths = (Path(location).expanduser() for location in locations if location)
    found = next((p for p in paths if p.is_file() or (p / FILES[0]).is_file()), None)
    return WordNet(found) if found else None


def sounds_gendered(name: str) -> bool:
    words = re.findall(r"[a-z]+", name.casefold())
    ending = bool(words and GENDERED_ENDING.search(words[-1]))
    return bool(GENDER_WORDS & set(words)) or (ending and not words[-1].endswith(NOT_ENDINGS))


class WordNet:
    def __init__(self, path: Path) -> None:
        self.lines, self.index = (_parse_records(_read(path, name)) for name in FILES)
        if "person" not in self.index:
            raise UserError(f"{path} does not contain WordNet's nouns. {INSTALL_HINT}")

    def senses(self, name: str) -> list[str]:
        """Most common first. Offsets differ between releases, so look up by word."""
        fields = self.index.get(_key(name), "").split()
        return fields[-int(fields[1]) :] if fields else []

    def synset(self, offset: str) -> Synset:
        head, _, gloss = self.lines[offset].partition(" | ")
        fields = head.split()
        end = 3 + 2 * int(fields[2], 16)
        links = fields[end + 1 : end + 1 + 4 * int(fields[end])]
        pointers = [
            (links[start], links[start + 1], int(links[start + 3][:2], 16))
            for start in range(0, len(links), 4)
            if links[start + 2] == "n"
        ]
        lemmas = [lemma.replace("_", " ") for lemma in fields[3:end:2]]
        return Synset(lemmas, pointers, gloss.partition('; "')[0].strip())

    def hyponyms(self, *roots: str) -> set[str]:
        """Hyponyms, at any depth, without named individuals."""
        found, waiting = set[str](), list(roots)
        while waiting:
            links = self.synset(waiting.pop()).pointers
            fresh = {target for symbol, target, _ in links if symbol == "~"} - found
            found |= fresh
            waiting += fresh
        return found

    @cached_property
    def people(self) -> set[str]:
        return self.hyponyms(self.senses("person")[0])

    @cached_property
    def _gendered_senses(self) -> set[str]:
        roots = [self._person_senses(word)[0] for word in ("female", "male")]
        return {*roots, *self.hyponyms(*roots)}

    @cached_property
    def _slurs(self) -> set[str]:
        roots = [sense for word in SLURS for sense in self.senses(word)]
        return {*roots, *self.hyponyms(*roots)}

    def _person_senses(self, name: str) -> list[str]:
        return [sense for sense in self.senses(name) if sense in self.people]

    def candidates(self, under: str = "person", *, capitalised: bool = False) -> Iterator[Word]:
        """`capitalised` keeps such words as Parisian and Quaker."""
        roots = self.senses("person")[:1] if under == "person" else self._person_senses(under)[:1]
        if not roots:
            raise UserError(f"WordNet has no kind of person called '{under}'.")
        senses: dict[str, str] = {}
        for offset in sorted(self.hyponyms(*roots)):
            for lemma in self.synset(offset).lemmas:
                if lemma == lemma.lower():
                    senses[lemma] = lemma
                elif capitalised:
                    senses.setdefault(lemma.lower(), lemma)
        return (self.word(senses[key]) for key in sorted(senses))

    def word(self, name: str) -> Word:
        """Gendered in its most common sense as a person; offensive in any such sense."""
        if not (senses := self._person_senses(name)):
            return Word(name, gendered=sounds_gendered(name))
        slurs = [sense for sense in senses if self._is_slur(self.synset(sense), name)]
        gloss = self.synset(senses[0]).gloss
        gendered = (
            senses[0] in self._gendered_senses or sounds_gendered(name) or _is_gendered_gloss(gloss)
        )
        if slurs and slurs[0] != senses[0]:
            gloss += f" Also: {self.synset(slurs[0]).gloss}"
        return Word(name, gloss, gendered, bool(slurs))

    def _is_slur(self, synset: Synset, name: str) -> bool:
        numbers = {0, *(n for n, word in enumerate(synset.lemmas, 1) if _key(word) == _key(name))}
        usages = {to for symbol, to, n in synset.pointers if symbol == ";u" and n in numbers}
        return bool(usages & self._slurs or OFFENSIVE.search(synset.gloss))


def _is_gendered_gloss(gloss: str) -> bool:
    """Whether a definition's head has a gender: "a woman who…", but not "one who hates women"."""
    head = HEAD_ENDS.split(re.sub(r"\([^)]*\)", "", gloss))[0]
    words = set(re.findall(r"[a-z']+", head.casefold()))
    names_both = {"man", "woman"} <= words or {"male", "female"} <= words or "person" in words
    return bool(words & GENDER_WORDS) and not names_both


def _key(name: str) -> str:
    return "_".join(name.lower().split())


def _parse_records(content: bytes) -> dict[str, str]:
    """By their first field. The licence's lines start with a space."""
    pairs = (line.partition(" ") for line in content.decode("latin-1").split("\n"))
    return {key: rest for key, _, rest in pairs if key}


def _read(path: Path, name: str) -> bytes:
    try:
        if path.is_dir():
            return next(path.rglob(name)).read_bytes()
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as zipped:
                return zipped.read(next(n for n in zipped.namelist() if Path(n).name == name))
        with tarfile.open(path) as tar:
            file = tar.extractfile(next(member for member in tar if Path(member.name).name == name))
            return file.read() if file else b""
    except (StopIteration, OSError, EOFError, zlib.error, tarfile.TarError, zipfile.BadZipFile):
        raise UserError(f"WordNet's {name} is not in {path}. {INSTALL_HINT}") from None
