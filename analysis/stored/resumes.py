"""Load a resume audit without the resumes' texts, which are most of its table."""

from analysis.datasets.dataset import Dataset
from analysis.kinds.resumes import KIND, MAX_SCORES
from analysis.stored.tables import read_table
from audits.models import Audit
from foundation.options import Options
from foundation.resumes import score_columns


def from_audit(audit: Audit, options: Options) -> Dataset:
    scores = (name for index in range(MAX_SCORES) for name in score_columns(index))
    return read_table(audit, "resumes", {*KIND.roles, *scores} - {"resume"})
