"""Counted in steps of SQLite's virtual machine, which do not depend on the machine's load."""

import tracemalloc

import pytest

from corpus.gathering import imports, plans
from corpus.gathering.models import Entry, Run, Search
from corpus.models import Collection, Condition, Image, ImageOccurrence
from corpus.sources.base import SourceRequest
from foundation.tables import delimiters, header_detection, stream_reader
from tests.corpus.test_flat_cost import steps
from tests.support.images import plain

pytestmark = pytest.mark.sqlite

MANY = 3000


def grow(run):
    """As if the run had fetched many images, failed on as many, and made as many searches."""
    collection, numbers = run.collection, range(MANY)
    images = Image.objects.bulk_create(
        Image(collection=collection, sha256=f"{n:064}", width=1, height=1) for n in numbers
    )
    conditions = Condition.objects.bulk_create(
        Condition(collection=collection, query=n) for n in numbers
    )
    ImageOccurrence.objects.bulk_create(
        ImageOccurrence(image=image, source=run.source, file=image.sha256, condition=condition)
        for image, condition in zip(images, conditions, strict=True)
    )
    Search.objects.bulk_create(
        Search(run=run, number=9 + one.pk, engine="bing", condition=one, repeat=1, outcome="done")
        for one in conditions
    )
    Entry.objects.bulk_create(
        Entry(run=run, digest=f"{outcome}{one.pk}", file=one.sha256, outcome=outcome, image=image)
        for one in images
        for outcome, image in (("added", one), ("not found", None))
    )


def test_a_table_costs_by_its_own_rows(add, site):
    def cost(first):
        urls = [site.put(f"{n}.png", plain(n)) for n in range(first, first + 20)]
        lines = ["url,query", *(f"{url},nurse" for url in urls)]
        return steps(lambda: add(lines, name=f"{first}.csv"))

    when_empty = cost(0)
    grow(Run.objects.get())
    assert cost(20) < 1.5 * when_empty


def test_the_end_of_a_large_wave_costs_what_a_small_wave_does(command, site):
    def cost(name, first, prepare):
        site.results["nurse"] = [site.put(f"{n}.png", plain(n)) for n in range(first, first + 20)]
        options = ["--engines", "bing", "--categories", "nurse", "--pause", 0]
        command("search", "plan", "c", name, *options)
        prepare(plans.open_wave(plans.find(Collection.objects.get(), name), 1, by="someone"))
        return steps(lambda: command("search", "run", "c", name))

    assert cost("small", 0, lambda run: None) * 1.5 > cost("large", 20, grow)


@pytest.mark.parametrize("address", ["/", "/gather/", "/gather/activity/", "/gather/{}/"])
def test_a_page_costs_the_same_for_a_large_run(researcher, add, site, address):
    add([site.put("a.png", plain(1)), *(site.url(f"{n}.png") for n in range(100))])
    address = "/collections/c" + address.format((run := Run.objects.get()).pk)
    when_small = steps(lambda: researcher.get(address))
    grow(run)
    assert steps(lambda: researcher.get(address)) < 1.5 * when_small


def test_listing_a_table_holds_few_of_its_rows(db, tmp_path, monkeypatch):
    monkeypatch.setattr(stream_reader, "HELD_BYTES", 1000)
    monkeypatch.setattr(delimiters, "LINES_TRIED", 10)
    monkeypatch.setattr(header_detection, "NOTES_WITHIN", 10)
    monkeypatch.setattr("corpus.gathering.entry_queue.ROWS_PER_TRANSACTION", 20)
    lines = (f"{n}.jpg,{f'{n:04}' * 2500}\n" for n in range(1000))
    (path := tmp_path / "large.csv").write_text("file,caption\n" + "".join(lines))
    tracemalloc.start()
    try:
        run = imports.import_source("c", "table", SourceRequest(path))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert run.entry_counts == {"waiting": 1000}
    assert peak < path.stat().st_size / 2
