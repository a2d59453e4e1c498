import json

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cosine

import facetally
from audits.models import Audit
from audits.postings import similarity
from audits.postings.tokenizer import split_words
from foundation.errors import UserError
from tests.support.reference import shared
from tests.support.vectors import POSTINGS, gendered, to_text

MODELS = {"cbow_s3.txt": 3, "cbow_s5.txt": 5, "skip_s4.txt": 4}


@pytest.fixture
def run(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def audit(postings=POSTINGS, *more, **made):
        (tmp_path / "p.csv").write_text(postings, "utf-8")
        (tmp_path / "w.txt").write_text("woman", "utf-8")
        for name, size in MODELS.items():
            (tmp_path / name).write_bytes(to_text(gendered(size, **made)))
        return command("audit", "postings", "a", "--postings", "p.csv", "--vectors", *MODELS, *more)

    return audit


@pytest.fixture
def exported(command, tmp_path):
    def table(name):
        command("export", "a", name, "-o", tmp_path / f"{name}.csv")
        return pd.read_csv(tmp_path / f"{name}.csv")

    return table


def test_the_reference_to_a_millionth(command, exported):
    jobs = shared("data/jobs")
    printed = command(
        *("audit", "postings", "a", "--postings", jobs / "postings_en.csv.gz", "--vectors"),
        *(jobs / "word2vec_googlenews_300d_subset.bin", jobs / "glove_twitter_25d_subset.txt.gz"),
        *("--feminine", jobs / "garg_female.txt", "--masculine", jobs / "garg_male.txt"),
    )
    wanted = pd.read_csv(jobs / "expected_similarities.csv").to_numpy()
    assert np.abs(exported("similarities").iloc[:, :6].to_numpy() - wanted).max() < 1e-6
    summary = pd.read_csv(jobs / "expected_summary.csv")
    for source in ("a", jobs / "expected_similarities.csv"):
        tests = json.loads(command("analyze", "postings", source, "--json"))["tests"]
        found = pd.json_normalize(tests, sep="_").rename(
            columns=lambda name: name.removeprefix("by_architecture_")
        )
        assert found[summary.columns].equals(summary)
    assert "the verdict depends on the word list" in printed
    assert "glove_25 lacks these words of the lists: aunts, hers, nephew" in printed


def test_cleaning():
    text = "Sênior<br>C++/Java, 24h 🚀 P&amp;D: ac\u0327a\u0303o <5 anos d'água_x"
    assert split_words(text) == "sênior c java h p d ação anos d água x".split()  # noqa: SIM905


def test_rows_are_sorted_out_and_cosines_follow_the_recipe(run, exported, command):
    printed = run()
    assert "3 postings, after leaving out 1 empty and 1 repeated" in printed
    assert "so there is no verdict" in printed
    rows = exported("postings").fillna("")
    assert rows[["status", "repeat_of"]].sum(axis=1).tolist() == [
        *("kept", "kept", "repeatb", "empty", "kept")
    ]
    vectors, found = gendered(5), exported("similarities").set_index(["test", "id"])
    words = ["the", "engineer", "is", "driven", "competitive", "will", "lead"]
    listed = exported("lists").query("gender == 'feminine'")
    for test, held in [(2, [*words, "he"]), (3, words)]:
        feminine = np.mean([vectors[w] for w in listed["word"][listed["test"] == test]], axis=0)
        wanted = 1 - cosine(np.mean([vectors[word] for word in held], axis=0), feminine)
        assert found.at[(test, "b"), "cbow_5_f"] == pytest.approx(wanted, abs=1e-6)
    assert found["skipgram_4_m"].xs("e", level="id").isna().all()

    exported("word-cosines")
    stored = json.loads(command("analyze", "postings", "a", "--json"))
    assert "audit_hash" not in facetally.analyze("postings", "a").tables["word-cosines"]
    files = ["similarities.csv", "--word-cosines", "word-cosines.csv"]
    again = json.loads(command("analyze", "postings", *files, "--json"))
    for key in ("tests", "spread_over_dimensions", "word_cosines"):
        assert again[key] == stored[key]
    wanted = 1 - cosine(vectors["man"], vectors["boy"])
    assert stored["word_cosines"]["man"]["boy"]["cbow 5"] == pytest.approx(wanted, abs=1e-6)


def test_portuguese_is_told_from_the_postings(run, exported):
    postings = "Descrição;Cargo\nVaga de enfermeira, com atenção;x\nVaga de líder para obra;y\n"
    printed = run(postings, language="pt", leans={"enfermeira": -1, "atenção": -1, "líder": 2})
    assert "Word lists in Portuguese" in printed
    first = exported("similarities").query("test == 6")
    assert (first["cbow_3_f"] > first["cbow_3_m"]).tolist() == [True, False]


def test_vectors_of_another_language_are_refused(run):
    with pytest.raises(UserError, match="Are its vectors for Portuguese"):
        run(POSTINGS, "--language", "pt")


def test_repeats_may_be_told_by_their_words(run):
    postings = "text\nThe nurse: 2 posts\nthe NURSE (3 posts)\n"
    assert "2 postings" in run(postings, "--plan")
    assert "1 posting, after leaving out 0 empty and 1" in run(postings, "--repeats", "words")


def test_a_resumed_audit_reads_only_the_models_that_are_left(run, monkeypatch):
    real, read = similarity.compute_cosines, []

    def failing_once(counts, vectors, lists, name):
        read.append(name)
        if len(read) == 2:
            raise UserError("The disk is full.")
        return real(counts, vectors, lists, name)

    monkeypatch.setattr(similarity, "compute_cosines", failing_once)
    with pytest.raises(UserError, match="disk is full"):
        run()
    assert "Table 2" in run()
    assert read == ["cbow_s3.txt", "cbow_s5.txt", "cbow_s5.txt", "skip_s4.txt"]


@pytest.mark.parametrize(
    ("postings", "more", "words"),
    [
        ("id,advert\n1,the nurse\n", [], "no column 'text'"),
        ("id,text\n1,the nurse\n1,the cook\n", [], "row 3: row 2 has the same id"),
        ('id,text\n1,"the nurse\n2,the cook\n', [], "row 2: a quotation mark"),
        ("id,text\n1,\n", [], "has no text"),
        ("text\nnurse\n", [], "language could not be detected"),
        (POSTINGS, ["--vectors", "cbow=cbow_s3.txt"], "both be cbow in 3 dimensions"),
        (POSTINGS, ["--vectors", "p.csv"], "is not word vectors"),
        (POSTINGS, ["--feminine", "p.csv"], "Give both"),
        (POSTINGS, ["--feminine", "w.txt", "--masculine", "w.txt"], "Both word lists contain"),
        (POSTINGS, ["--feminine", "p.csv", "--masculine", "w.txt"], "row 2: .* is not one word"),
    ],
)
def test_bad_input_leaves_no_audit(run, postings, more, words):
    with pytest.raises(UserError, match=words):
        run(postings, *more)
    assert not Audit.objects.exists()


def test_a_blank_name_for_the_posting_is_explained(run, command):
    run()
    for name in ("", " "):
        with pytest.raises(UserError, match="There is no file"):
            command("audit", "explain", "a", name)


@pytest.mark.parametrize("test", [2, 4])
def test_the_words_pulls_add_up_to_the_postings_gap(run, exported, command, tmp_path, test):
    run()
    (tmp_path / "one.txt").write_text(pd.read_csv("p.csv")["text"][0] + " zzyzx", "utf-8")
    found = json.loads(command("audit", "explain", "a", "one.txt", "--test", test, "--json"))
    row = exported("similarities").set_index(["test", "id"]).loc[test, "a"]
    gaps = [row[f"{model}_f"] - row[f"{model}_m"] for model in ("cbow_3", "cbow_5", "skipgram_4")]
    wanted = [np.mean(gaps[:2]), gaps[2]]
    assert found["tests"][test - 1]["gaps"] == pytest.approx(wanted)
    assert sum(one["pull"] for one in found["words"]) == pytest.approx(np.mean(wanted))
    assert (found["words"][0]["word"], found["unknown"]) == (
        {2: "she", 4: "caring"}[test],
        ["zzyzx"],
    )
    assert "leans feminine" in command("audit", "explain", "a", "one.txt")
