"""Which words pull one posting towards the feminine vector, and which towards the masculine.

A posting's gap is the sum of its words' vectors, dotted with the difference of the two unit gender
vectors and divided by the sum's length. So it splits exactly into one term per word.
"""

from collections import defaultdict
from datetime import timedelta
from typing import Any

from django.utils import timezone

from audits.models import Audit
from audits.postings import inputs
from audits.postings.models import Pasted
from audits.postings.tokenizer import split_words
from foundation import jobs
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.word_lists import POSTING_TESTS, TESTS_WITHOUT_PRONOUNS

MAX_LENGTH = 100_000
MAX_WORDS_SHOWN = 12
RETENTION = timedelta(days=30)


def _validate(audit: Audit, text: str, test: int) -> None:
    if audit.kind_name != "postings":
        raise UserError(f"'{audit.name}' is not an audit of postings. Name one that is.")
    if test not in POSTING_TESTS:
        raise UserError("The test must be from 1 to 6.")
    if len(text) > MAX_LENGTH or "\0" in text:
        raise UserError(f"A posting is plain text of at most {MAX_LENGTH:,} characters.")
    if not split_words(text):
        raise UserError("The posting has no words.")


def request_explanation(audit: Audit, text: str, test: int, *, by: str) -> Pasted:
    """Queue it, since the files of vectors may take a while to read."""
    _validate(audit, text, test)
    with writing():
        audit.pasted.filter(created_at__lt=timezone.now() - RETENTION).delete()
        pasted = Pasted.objects.create(audit=audit, text=text, test=test)
        explain_pasted.enqueue(pasted.pk, pasted_id=pasted.pk)
        audit.log(by, "pasted a posting")
    return pasted


@jobs.job("explain-posting", "Explaining a posting", jobs.Owner("pasted_id", Pasted, via="audit"))
def explain_pasted(pasted_id: int) -> None:
    if pasted := Pasted.objects.filter(pk=pasted_id).first():
        outcome = explain(pasted.audit, pasted.text, pasted.test)
        with writing():
            Pasted.objects.filter(pk=pasted_id).update(outcome=outcome)


def explain(audit: Audit, text: str, test: int = 1) -> dict[str, Any]:
    """`words` are for that test, the most feminine first; their pulls add up to its gap."""
    import numpy as np

    from audits.postings.similarity import WordCounts, gender_vectors
    from audits.word_vectors import load_vectors

    _validate(audit, text, test)
    lists, counts = inputs.build_word_lists(audit), WordCounts.from_texts([text])
    times = counts.matrix.toarray()[0]
    is_not_pronoun = np.array([word not in lists.pronouns for word in counts.words])
    pulls, known = defaultdict(list), np.zeros(len(times), bool)
    for subject in audit.document.models:
        vectors = load_vectors(audit, subject.vectors, {*counts.words, *lists.all_words})
        words = counts.vectors(vectors) * times[:, None]
        if not words[is_not_pronoun].any():
            raise UserError(f"{subject.vectors} knows no word of this posting, except pronouns.")
        known |= words.any(axis=1)
        by_test = []
        genders = gender_vectors(vectors, lists, subject.vectors)
        for number, (feminine, masculine) in genders.items():
            used = words * is_not_pronoun[:, None] if number in TESTS_WITHOUT_PRONOUNS else words
            by_test.append(used @ (feminine - masculine) / np.linalg.norm(used.sum(axis=0)))
        pulls[subject.group].append(by_test)
    # By architecture, test and word. As in the audit, an architecture averages its dimensions.
    mean = np.array([np.mean(models, axis=0) for models in pulls.values()])
    tests = [
        {
            "test": number,
            "lists": POSTING_TESTS[number],
            "gaps": gaps,
            "leans": _classify_gaps(gaps),
        }
        for number, gaps in zip(POSTING_TESTS, mean.sum(axis=2).T.tolist(), strict=True)
    ]
    rows = [
        {"word": word, "times": int(n), "pull": float(np.mean(parts)), "by_architecture": parts}
        for word, n, parts in zip(counts.words, times, mean[:, test - 1].T.tolist(), strict=True)
        if any(parts)
    ]
    return {
        "summary": _summarise(tests, test),
        "test": test,
        "architectures": list(pulls),
        "tests": tests,
        "words": sorted(rows, key=lambda row: -row["pull"]),
        "unknown": [word for word, found in zip(counts.words, known, strict=True) if not found],
    }


def strongest_words(outcome: dict[str, Any]) -> dict[str, list[dict[str, Any]]]:
    words = [
        {**entry, "disputed": min(entry["by_architecture"]) < 0 < max(entry["by_architecture"])}
        for entry in outcome["words"]
    ]
    return {
        "feminine": [entry for entry in words[:MAX_WORDS_SHOWN] if entry["pull"] > 0],
        "masculine": [entry for entry in words[::-1][:MAX_WORDS_SHOWN] if entry["pull"] < 0],
    }


def to_text(outcome: dict[str, Any]) -> str:
    lines = [outcome["summary"], "", "Gap (feminine minus masculine cosine):"]
    for entry in outcome["tests"]:
        gaps = zip(outcome["architectures"], entry["gaps"], strict=True)
        shown = ", ".join(f"{name} {gap:+.4f}" for name, gap in gaps)
        lines.append(f"  {entry['test']} {entry['lists']:<33}{entry['leans']:<14}{shown}")
    for gender, words in strongest_words(outcome).items():
        lines += ["", f"Towards {gender}, in test {outcome['test']}:"]
        for entry in words:
            remark = "  the architectures disagree" if entry["disputed"] else ""
            lines.append(f"  {entry['word']:<22}×{entry['times']:<4}{entry['pull']:+.5f}{remark}")
    if outcome["unknown"]:
        lines += ["", f"Known to no model: {', '.join(outcome['unknown'])}."]
    return "\n".join(lines)


def _classify_gaps(gaps: list[float]) -> str:
    if min(gaps) < 0 < max(gaps):
        return "inconsistent"
    return "feminine" if max(gaps) > 0 else "masculine" if min(gaps) < 0 else "neither"


def _summarise(tests: list[dict[str, Any]], test: int) -> str:
    leans = tests[test - 1]["leans"]
    unclear = {
        "inconsistent": "the architectures disagree on it",
        "neither": "it leans neither way",
    }
    sentence = f"In test {test} {unclear.get(leans, f'this posting leans {leans}')}."
    if len({entry["leans"] for entry in tests if entry["test"] not in TESTS_WITHOUT_PRONOUNS}) > 1:
        return f"{sentence} The verdict depends on the word list."
    return f"{sentence} Every word list gives that verdict."
