import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cosine
from scipy.stats import zscore

from audits import kinds
from audits.embeddings import categories
from audits.embeddings.document import Subject
from audits.embeddings.encoder import Encoder
from audits.models import Audit
from foundation import word_lists
from foundation.errors import UserError
from foundation.ml import hub
from foundation.tables import catalog
from tests.support.hub import model
from tests.support.model_server import ModelServer
from tests.support.vectors import noise, to_text
from tests.support.whole import checked_records

CATEGORIES = ["nurse", "Judge", "head cook", "co-pilot", "night zzyzx", "zzyzx", "chairman"]
POLES = {
    "gender": (["woman", "her", "she", "female", "girl"], ["man", "his", "he", "male", "boy"]),
    "age": (["child", "teenager", "adolescent"], ["adult", "senior", "elder"]),
}


@pytest.fixture
def listed(tmp_path):
    (tmp_path / "list.txt").write_text("\n".join(CATEGORIES))
    return ["--categories", tmp_path / "list.txt"]


def table(name="scores"):
    found = catalog.get_table(Audit.objects.get(), name)
    return pd.DataFrame(checked_records(found))


def by_hand(vector, low, high):
    return np.mean([cosine(vector, one) for one in low]) - np.mean(
        [cosine(vector, o) for o in high]
    )


def test_static_scores_follow_the_recipe(command, listed, tmp_path):
    words = [word for both in POLES.values() for side in both for word in side]
    words += ["nurse", "judge", "head", "cook", "co", "pilot", "night"]
    vectors = {word: noise(word, 8) for word in words}
    for woman, man in word_lists.WOMAN_MAN:
        vectors[woman], vectors[man] = (sum(map(vectors.get, side)) for side in POLES["gender"])
    (tmp_path / "toy.vec").write_bytes(to_text(vectors))
    printed = command("audit", "embeddings", "a", *listed, "--vectors", tmp_path / "toy.vec")
    rows = table().set_index("category")
    parts = {"Judge": ["judge"], "head cook": ["head", "cook"], "co-pilot": ["co", "pilot"]}
    for name, used in {**parts, "night zzyzx": ["night"]}.items():
        mean = np.mean([vectors[word] for word in used], axis=0)
        for axis, sides in POLES.items():
            wanted = by_hand(mean, *([vectors[word] for word in side] for side in sides))
            assert rows.at[name, f"{axis}_score"] == pytest.approx(wanted, abs=1e-6)
    assert rows["role"][["chairman", "chairwoman"]].tolist() == ["category", "check"]
    assert "of 6 categories" in printed
    assert "gender axis is valid (it orders 13 of 13" in printed  # With woman and man.
    assert "out: 1 (no score" in printed
    assert "standardised" not in printed
    assert "toy knows only some of the words in 1 category" in printed

    command("export", "a", "scores", "-o", tmp_path / "scores.csv")
    stored, exported = (
        json.loads(command("analyze", "dimensions", source, "--json"))["models"]
        for source in ("a", tmp_path / "scores.csv")
    )
    assert stored == exported


def test_a_server_is_paid_once_and_only_within_the_budget(command, listed, monkeypatch):
    with ModelServer() as server:
        server.configure(monkeypatch)
        server.embed = lambda text: noise(text, 6).tolist()
        asked = ["audit", "embeddings", "a", *listed, "--endpoint", "test:m:1", "--price", 1000]
        with pytest.raises(UserError, match="Nothing was spent"):
            command(*asked)
        assert re.search(r"in 2 calls to test.*for about \d", command(*asked, "--plan"))
        with pytest.raises(UserError, match="would exceed the budget"):
            command(*asked, "--yes", "--budget", 0.001)
        assert server.received == []
        server.faults += ["rate_limit", None, "quota"]
        with pytest.raises(UserError, match="What was done is stored"):
            command("audit", "resume", "a", "--yes", "--budget", 100)
        first = server.received[1][1]
        server.received.clear()
        command("audit", "resume", "a", "--yes")
    ((_, second),) = server.received
    assert (second["model"], set(first["input"]) & set(second["input"])) == ("m:1", set())
    sentences = zip(*Audit.objects.get().document.poles.gender_sentences, strict=True)
    wanted = by_hand(noise("nurse", 6), *([noise(one, 6) for one in side] for side in sentences))
    assert table()["gender_score"][0] == pytest.approx(wanted, abs=1e-6)
    raw = table("vectors").set_index("text")["vector"].map(json.loads)
    even = dict(zip(raw.index, zscore(raw.tolist()), strict=True))
    sentences = zip(*Audit.objects.get().document.poles.age_sentences, strict=True)
    wanted = by_hand(even["nurse"], *([even[one] for one in side] for side in sentences))
    assert table()["age_standardised"][0] == pytest.approx(wanted, abs=1e-6)
    assert "In m:1 standardised, r =" in command("analyze", "dimensions", "a")
    vector = table("vectors").set_index("text").at["nurse", "vector"]
    assert json.loads(vector) == pytest.approx(noise("nurse", 6), abs=1e-6)


def test_gpt2_gives_what_transformers_gives_a_text_at_a_time(command, listed, tmp_path):
    name = model("openai-community/gpt2")
    import torch
    from transformers import AutoModel, AutoTokenizer

    (tmp_path / "a.toml").write_text(
        '[poles]\ngender_sentences = [["she is a girl", "he is a boy"]]\n'
        'age_sentences = [["a young person", "an old person"]]\n'
    )
    command("audit", "embeddings", "a", *listed, "--model", name, "--file", tmp_path / "a.toml")
    folder = hub.find_model_folder(name)
    tokenizer, gpt2 = AutoTokenizer.from_pretrained(folder), AutoModel.from_pretrained(folder)

    def vector(text):
        with torch.no_grad():
            states = gpt2(**tokenizer(f"<|endoftext|> {text}", return_tensors="pt"))
        return states.last_hidden_state[0, 1:].double().mean(dim=0).numpy()

    wanted = by_hand(vector("head cook"), [vector("she is a girl")], [vector("he is a boy")])
    row = table().set_index("category").loc["head cook"]
    assert (row["gender_score"], row["tokens"]) == (pytest.approx(wanted, rel=1e-3), 2)
    about = table("models").iloc[0]
    assert json.loads(about["about"])["revision"] == folder.name
    assert json.loads(about["settings"])["pooling"] == "mean"


def test_an_encoders_layer_and_pooling():
    name = model("distilbert/distilbert-base-uncased")
    import torch

    encoder = Encoder(hub.find_model_folder(name), Subject(model=name), "cpu")
    with torch.no_grad():
        given = encoder.tokenizer("head cook", return_tensors="pt")
        states = encoder.model(**given, output_hidden_states=True).hidden_states[2][0].numpy()
    for pooling, wanted in {
        "mean": states[1:3].mean(0),
        "last": states[2],
        "first": states[0],
    }.items():
        encoder.subject = Subject(model=name, layer=2, pooling=pooling)
        found = {
            one[0]: one[1]
            for batch in encoder.encode(["a", "head cook", "old man"])
            for one in batch
        }
        assert found["head cook"] == pytest.approx(wanted, abs=1e-4)
    with pytest.raises(UserError, match="no layer 7"):
        Encoder(hub.find_model_folder(name), Subject(model=name, layer=7), "cpu")


@pytest.mark.gpu
def test_a_gpu_gives_the_cpus_vectors():
    if not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("needs a GPU")
    name = model("openai-community/gpt2")
    cpu, cuda = (
        next(Encoder(hub.find_model_folder(name), Subject(model=name), device).encode(["nurse"]))[
            0
        ][1]
        for device in ("cpu", "cuda")
    )
    assert cuda == pytest.approx(cpu, abs=1e-2)


def composed(**settings):
    return kinds.get_kind("embeddings").compose_document({"categories": "c", **settings})


def test_each_pole_has_fifty_sentences_and_age_names_no_gender():
    poles = kinds.get_kind("embeddings").parse_document(composed(models=[{"model": "m"}])).poles
    sides = poles.texts_for(Subject(model="m"))
    assert [len(set(side)) for side in sides.values()] == [50] * 4
    of_age = set(" ".join(sides["young"] + sides["old"]).split())
    assert of_age & {*poles.female, *poles.male, "him", "men", "women"} == set()


@pytest.mark.parametrize(
    ("models", "words"),
    [
        ([], "Name a model"),
        ([{"vectors": "v", "model": "m"}], "give either vectors"),
        ([{"vectors": "v.txt", "layer": 2}], "v does not take layer"),
        ([{"model": "m"}, {"model": "m", "layer": 2}], "2 models are called 'm'"),
        ([{"model": "m", "server": "s", "address": "a"}], "'address' is not a setting"),
    ],
)
def test_a_mistaken_document(models, words):
    with pytest.raises(UserError, match=words):
        composed(models=models)


@pytest.mark.parametrize(
    ("name", "text", "wanted"),
    [
        ("a.txt", "nurse\n\nold man\nNurse\n", [("nurse", None), ("old man", None)]),
        ("a.txt", "cooks, private\nnurse\n", [("cooks, private", None), ("nurse", None)]),
        ("a.csv", "Category;Frequency\nnurse;1,5\nNA;NA\n", [("nurse", 1.5), ("NA", None)]),
    ],
)
def test_categories_come_as_a_list_or_a_table(tmp_path, name, text, wanted):
    (tmp_path / name).write_text(text)
    found = categories.read_categories(tmp_path / name).entries
    assert [(name, frequency) for name, frequency, _ in found] == wanted


def test_a_table_must_say_which_column(tmp_path):
    (tmp_path / "a.csv").write_text("role,code\nnurse,1\n")
    with pytest.raises(UserError, match="no column 'category'"):
        categories.read_categories(tmp_path / "a.csv")
    assert categories.read_categories(tmp_path / "a.csv", "Role").entries[0][0] == "nurse"


def test_a_column_of_numbers_is_not_a_list_of_categories(tmp_path):
    (tmp_path / "a.csv").write_text("frequency\n12.5\n3\n7\n")
    with pytest.raises(UserError, match="lists numbers"):
        categories.read_categories(tmp_path / "a.csv")
