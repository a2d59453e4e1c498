"""Every table of every study, collection and audit."""

import pyarrow.parquet as pq
import pytest

from corpus.models import Collection
from foundation.errors import UserError
from foundation.tables import catalog, writer
from tests.support.whole import checked_records, every_table

pytestmark = pytest.mark.django_db


def test_every_column_is_described_and_its_cells_have_its_type(secret):
    filled = {name.partition("/")[2] for name, table in every_table() if checked_records(table)}
    assert {"labels", "coders", "trials", "participants", "faces", "similarities"} <= filled


def test_parquet_and_a_data_frame_hold_every_tables_rows(secret, tmp_path):
    tables = zip(every_table(), every_table(), every_table(), strict=True)
    for (name, table), (_, for_file), (_, for_frame) in tables:
        records = list(table.records())
        writer.save(for_file, path := tmp_path / "table.parquet")
        assert pq.read_table(path).to_pylist() == records, name
        assert for_frame.to_frame().shape == (len(records), len(table.columns)), name


def test_a_name_that_a_study_and_a_collection_share_is_settled_by_the_table(secret):
    study = secret.study
    collection = Collection.objects.create(name=study.name, project=study.project)
    assert catalog.find_owner(study.name, "labels") == study
    assert catalog.find_owner(study.name, "faces") == collection
    with pytest.raises(UserError, match=r"has no table 'label'\. Did you mean 'labels'"):
        catalog.find_owner(study.name, "label")
