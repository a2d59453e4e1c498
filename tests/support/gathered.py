"""Read what a collection has gathered, as its exported tables give it."""

from collections import Counter

from corpus import collections
from foundation.tables import catalog
from tests.support.whole import checked_records


def rows(table, *columns, name="c"):
    """Sorted tuples of these columns; or, with none named, one dict per row."""
    records = checked_records(catalog.get_table(collections.find(name), table))
    return sorted(tuple(record[c] for c in columns) for record in records) if columns else records


def outcomes(name="c"):
    """By the last part of each file's name."""
    found = rows("gathered", "file", "outcome", name=name)
    return {file.rpartition("/")[2]: outcome for file, outcome in found}


def assert_counts_are_true(name="c"):
    collection = collections.find(name)
    assert collection.image_count == collection.images.count()
    for run in collection.gatherings.all():
        for kept, table in ((run.entry_counts, run.entries), (run.search_counts, run.searches)):
            assert kept == Counter(table.values_list("outcome", flat=True))
