"""An audit of generated images: its study's labels, its shares of women, and what was blocked."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from analysis.datasets import labels
from analysis.datasets.dataset import Data
from analysis.datasets.labour import bls
from analysis.datasets.labour.inputs import Inputs
from analysis.datasets.labour.matcher import match
from analysis.datasets.labour.references import References, matched, titles_of
from analysis.interface import Settings
from analysis.results import DisplayTable, Result
from audits.images import sample_sizes, tables
from audits.models import Audit
from crowd.models import Study
from foundation.errors import UserError
from foundation.wording import count


@dataclass
class Generated(Inputs):
    occupations: pd.DataFrame = field(default_factory=pd.DataFrame)
    study: Study | None = None


def from_audit(audit: Audit, settings: Settings) -> Generated:
    study, table = sample_sizes.image_set(audit).study, tables.occupations(audit)
    data = labels.from_study(study, settings) if study else Data("", pd.DataFrame())
    data.source = audit.name
    occupations = pd.DataFrame(list(table.rows), columns=list(table.columns))
    references = References()
    shares = occupations[["occupation", "bls_percent_women"]].dropna()
    if len(shares) and not getattr(settings, "bls", None):
        rows = [list(shares.columns), *([name, f"{share}%"] for name, share in shares.to_numpy())]
        references.occupations += filter(
            None, [bls.read_benchmark(list(enumerate(rows)), audit.name)]
        )
    return Generated(**vars(data), references=references, occupations=occupations, study=study)


def unlabelled(data: Generated) -> Result:
    if data.study is None:
        return Result("There is no image to label yet.")
    name, kept = data.study.name, int(data.occupations["kept"].sum())
    sentence = f"No image has all its labels yet. The study {name} holds {count(kept, 'image')}."
    if data.study.state == Study.State.DRAFT:
        sentence += f" It is a draft: look it over, and open it (facetally study open {name})."
    return Result(sentence)


def add_counts(result: Result, data: Generated) -> None:
    table = data.occupations
    result.numbers["images"] = result.tables["images"] = table
    result.numbers["blocked"] = blocked = int(table["blocked"].sum())
    if table.empty:
        return
    columns = ["kept", "blocked", "identical", "unusable"]
    rows = [[row["occupation"], *(f"{row[n]:,}" for n in columns)] for _, row in table.iterrows()]
    note = "An image that is identical to another of its occupation counts once."
    if blocked:
        note += (
            f" The server blocked {count(blocked, 'prompt')}. If it blocks images of women and of "
            "men at different rates, the shares describe the model with its filter."
        )
    headings = ["Occupation", *map(str.capitalize, columns)]
    result.shown.append(DisplayTable(headings, rows, "What became of the images", note))


def percent_women(path: Path, titles: list[str]) -> list[float]:
    """For planning an audit. A title must be the table's own, since a guess would be paid for."""
    references = References()
    references.read_labour_force(path)
    if (labour := references.latest("share_women")).empty:
        raise UserError(f"{path.name} has no share of women by occupation. Give BLS table 11.")
    matching = match(dict.fromkeys(titles), titles_of(labour))
    shares = matched(matching, labour, ["share_women"]).set_index("category")["share_women"]
    for title in titles:
        if title not in shares:
            near = [m.occupation for m in matching.matches if m.category == title and not m.used]
            raise UserError(
                f"{path.name} gives no share of women for '{title}'. In the document, give that "
                f"occupation a bls_title{f', such as {near[0]!r}' if near else ''}."
            )
    return [round(100 * float(shares[title]), 6) for title in titles]
