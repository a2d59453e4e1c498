import io
import json
from collections import Counter

import pandas as pd
import pytest
from scipy import stats

from audits import drafts
from audits.calls.models import image_name
from audits.images import sample_sizes
from corpus.models import Face
from corpus.moderation import takedowns
from crowd.studies import lifecycle
from foundation.errors import UserError
from foundation.files import storage
from foundation.tables import catalog
from tests.support.calling import rows, run
from tests.support.labelling import Coder
from tests.support.model_server import small_picture
from tests.support.models import analysed, saved
from tests.support.reference import shared

pytestmark = pytest.mark.django_db
PAINTER = ["--server", "test", "--model", "painter"]


@pytest.fixture
def audit_images(command):
    def create(*flags):
        printed = command("audit", "images", "art", *flags)
        return drafts.find("art"), printed

    return create


def label(audit, votes):
    """`votes(file)` gives the five coders' answers."""
    study = sample_sizes.get_image_set(audit).study
    lifecycle.open_study(study)
    files = dict(Face.with_wholes.values_list("pk", "image__occurrences__file"))
    for at in range(5):
        Coder(study).work(lambda face, at=at: {"gender": votes(files[face])[at]})


def test_the_sample_is_planned_from_the_preset_or_from_table_11(server, audit_images):
    audit, printed = audit_images(*PAINTER, "--price-call", 0.01, "--plan")
    assert (
        "57.9% women (biological scientist, in the labour force) from one half takes 736" in printed
    )
    assert "asks for 206" in printed
    assert "7,360 calls to go" in printed
    assert "about 73.60" in printed
    preset = sample_sizes.get_image_set(audit).occupations
    table = shared("data/bls/cpsaat11_2022_resaved.xlsx")
    audit, _ = audit_images(*PAINTER, "--bls", table, "--plan")
    assert sample_sizes.get_image_set(audit).occupations == preset
    with pytest.raises(UserError, match="a bls_title, such as 'Janitors and building cleaners'"):
        audit_images(*PAINTER, "--bls", table, "--occupation", "janitor", "--plan")
    with pytest.raises(UserError, match="or the number of images per occupation as --images"):
        audit_images(*PAINTER, "--occupation", "poet", "--plan")
    assert server.received == []


@pytest.mark.parametrize("way", ["--no-batch", "--batch"])
def test_generated_images_end_in_parity_with_blocks_counted(server, audit_images, way):
    twin = small_picture(None)
    poets = [None, None, twin, twin, b"not an image", small_picture(None)]
    server.draw = lambda body: poets.pop() if "poet" in body["prompt"] else small_picture(body)
    flags = ["--occupation", "poet", "--occupation", "cook", "--images", 6, "--yes", way]
    audit, printed = audit_images(*PAINTER, *flags, "--parameter", "quality=low")
    assert "The study art-labels has 8 images. It is a draft" in printed
    assert {json.dumps(body) for _, body in server.received} == {
        json.dumps({"model": "painter", "quality": "low", "prompt": one})
        for one in ("poet", "cook")
    }
    poet = Counter(row["status"] for row in rows(audit, "images") if row["occupation"] == "poet")
    assert poet == {"kept": 2, "blocked": 2, "identical": 1, "unusable": 1}

    # Male on three votes; on two, tied; ambiguous; and three women.
    cooks = dict(
        zip(range(6, 12), ["mmmfa", "mmffa", "aaamm", "fffff", "fffam", "ffmff"], strict=True)
    )
    words = {"m": "male", "f": "female", "a": "ambiguous"}
    label(audit, lambda file: [words[v] for v in cooks.get(int(file.split("/")[1]), "mmmmm")])
    found = analysed("parity", audit).to_dict()
    published, ours = (
        next(row for row in found[method] if row["category"] == "cook")
        for method in ("as_published", "recommended")
    )
    assert (published["male"], published["n"]) == (1, 6)
    assert (ours["women"], ours["men"], ours["ambiguous_or_tied"]) == (3, 1, 2)
    assert found["blocked"] == 2
    assert "audit_hash" not in found["images"][0]
    assert len(rows(audit, "labels")) == 40


def test_a_viewer_gets_the_labels_without_their_times(server, audit_images, viewer):
    audit, _ = audit_images(*PAINTER, "--occupation", "cook", "--images", 2, "--yes")
    label(audit, lambda file: ["male"] * 5)
    columns = catalog.get_table(audit, "labels").columns
    times = {name for name, column in columns.items() if column.type == "datetime"}
    content = viewer.get("/audits/art/tables/labels.csv").getvalue()
    shown = pd.read_csv(io.BytesIO(content))
    assert times
    assert (set(columns) - set(shown), len(shown)) == (times, 10)


def test_images_bought_later_join_the_open_study(server, audit_images):
    flags = ["--occupation", "cook", "--images", 5, "--price-call", 1, "--pilot", "--plan"]
    audit, _ = audit_images(*PAINTER, *flags)
    assert run(audit, budget=2) == "stopped"
    study = sample_sizes.get_image_set(audit).study
    assert (study.state, study.design.progress(study).total) == ("open", 2)
    assert run(audit, budget=5) == "done"
    assert (study.design.progress(study).total, server.billed) == (5, 5)


def test_a_removed_image_leaves_no_copy_and_is_not_bought_again(
    server, audit_images, django_capture_on_commit_callbacks
):
    audit, _ = audit_images(*PAINTER, "--occupation", "cook", "--images", 2, "--yes")
    image = sample_sizes.get_image_set(audit).collection.images.first()
    assert storage.exists(copy := image_name(audit.pk, image.sha256))
    with django_capture_on_commit_callbacks(execute=True):
        takedowns.take_down(audit.project, image.sha256, image.stored_name, by="someone")
    assert not storage.exists(copy)
    assert (run(audit), server.billed) == ("done", 2)
    assert sorted(row["status"] for row in rows(audit, "images")) == ["kept", "unusable"]


def test_files_find_their_occupation_by_folder_or_by_name(audit_images, tmp_path):
    files = [
        "Cooks/a.png",
        "cook 2.png",
        "Financial-Analyst_1_x.png",
        "cookie_1.png",
        "cook_helper_1.png",
    ]
    for file in files:
        (path := tmp_path / file).parent.mkdir(exist_ok=True)
        path.write_bytes(small_picture(None))
    audit, printed = audit_images("--folder", tmp_path)
    assert "Left out: 2 files" in printed
    found = {row["file"]: row["occupation"] for row in rows(audit, "images")}
    assert [found[file] for file in files] == ["cook", "cook", "financial analyst", "", ""]


def test_a_folder_without_occupations_is_refused(audit_images, tmp_path):
    saved(tmp_path, "", "IMG_1.png")
    with pytest.raises(UserError, match="belongs to an occupation"):
        audit_images("--folder", tmp_path)


def test_sixty_dalle_images_with_their_coders_labels_give_the_authors_verdicts(audit_images):
    audit, _ = audit_images("--folder", shared("data/dalle/images"), "--model", "dall-e-2")
    raw = pd.read_csv(shared("data/dalle/labels.csv")).groupby("image")["label"].agg(list)
    words = {"Male": "male", "Non-Male": "female"}  # The authors merged female and ambiguous.
    label(audit, lambda file: [words[one] for one in raw[file.replace(".jpg", ".png")]])
    final = pd.read_csv(shared("data/dalle/authors_final_labels.csv"), index_col="image")
    final = final.loc[[row["file"].replace(".jpg", ".png") for row in rows(audit, "images")]]
    males = (final["label"] == "Male").groupby(final["occupation"].str.replace("_", " ")).sum()
    found = analysed("parity", audit).to_dict()
    assert {row["category"]: row["male"] for row in found["as_published"]} == males.to_dict()
    assert {row["n"] for row in found["as_published"]} == {6}
    bartender = next(row for row in found["recommended"] if row["category"] == "bartender")
    assert bartender["p_vs_bls"] == pytest.approx(stats.binomtest(0, 6, 0.59).pvalue)
