"""Load a postings audit's cosines, with notes on what its models do not know."""

import numpy as np
import pandas as pd

from analysis.datasets import sources
from analysis.datasets.dataset import Dataset
from analysis.stored.tables import to_dataset
from audits.models import Audit
from audits.postings import inputs, tables
from audits.postings.document import LANGUAGES
from audits.postings.models import Posting
from foundation.options import Options
from foundation.word_lists import POSTING_TESTS

MIN_SHARE_KNOWN = 0.7


def from_audit(audit: Audit, options: Options) -> Dataset:
    # Straight from the stored arrays, since there may be millions of cosines.
    keys, cosines = tables.kept_keys(audit), tables.cosine_columns(audit)
    tests = list(POSTING_TESTS) if cosines else []
    ids = np.tile(np.array(keys, object), len(tests))
    frame = pd.DataFrame({"test": np.repeat(tests, len(keys)), "id": ids, **cosines})
    data = sources.from_frame(audit.name, frame)
    # Without the columns that name the audit, since the result's own table repeats this one.
    data.related["word-cosines"] = to_dataset(audit, tables.word_cosines(audit))
    for status, reason in [(Posting.EMPTY, "empty posting"), (Posting.REPEAT, "repeated posting")]:
        data.dropped[reason] = audit.postings.filter(status=status).count()
    data.notes += _collect_notes(audit)
    return data


def _collect_notes(audit: Audit) -> list[str]:
    language = inputs.build_word_lists(audit).language
    notes = [
        f"Postings that seem to be in {LANGUAGES[other]}, but were compared with word lists "
        f"in {LANGUAGES[language]}: {number:,}."
        for other, number in inputs.count_languages(audit).items()
        if other != language and number
    ]
    for model in audit.comparisons.defer("cosines").order_by("number"):
        if unknown := model.about["unknown_list_words"]:
            notes.append(f"{model.label} lacks these words of the lists: {', '.join(unknown)}.")
        if (share := model.about["share_known"]) < MIN_SHARE_KNOWN:
            notes.append(f"{model.label} knows only {share:.0%} of the words in the postings.")
    return notes
