"""Which words pull one posting towards the feminine vector, and which towards the masculine.

A posting's gap is the sum of its words' vectors, dotted with the difference of the two unit gender
vectors and divided by the sum's length. So it splits exactly into a term a word.
"""

from collections import defaultdict
from datetime import timedelta
from typing import Any

from django.utils import timezone

from audits import static_models
from audits.drafts import record
from audits.models import Audit
from audits.postings import inputs
from audits.postings.inputs import TESTS, WITHOUT_PRONOUNS
from audits.postings.models import Pasted
from audits.postings.tokenizer import words_of
from foundation import jobs
from foundation.db.transactions import writing
from foundation.errors import UserError

JOB_KIND = "explain-posting"
LONGEST = 100_000
WORDS_SHOWN = 12
KEPT_FOR = timedelta(days=30)


def check(audit: Audit, text: str, test: int) -> None:
    if audit.kind_name != "postings":
        raise UserError(f"'{audit.name}' is not an audit of postings. Name one that is.")
    if test not in TESTS:
        raise UserError("The test must be from 1 to 6.")
    if len(text) > LONGEST or "\0" in text:
        raise UserError(f"A posting is plain text of at most {LONGEST:,} characters.")
    if not words_of(text):
        raise UserError("The posting has no words.")


def ask(audit: Audit, text: str, test: int, *, by: str) -> Pasted:
    """For a worker, since the files of vectors may take a while to read."""
    check(audit, text, test)
    with writing():
        audit.pasted.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()
        pasted = Pasted.objects.create(audit=audit, text=text, test=test)
        jobs.enqueue(JOB_KIND, str(pasted.pk), pasted_id=pasted.pk)
        record(audit, by, "pasted a posting")
    return pasted


def run_job(pasted_id: int) -> None:
    if pasted := Pasted.objects.filter(pk=pasted_id).first():
        outcome = explain(pasted.audit, pasted.text, pasted.test)
        with writing():
            Pasted.objects.filter(pk=pasted_id).update(outcome=outcome)


def explain(audit: Audit, text: str, test: int = 1) -> dict[str, Any]:
    """`words` are for that test, the most feminine first; their pulls add up to its gap."""
    import numpy as np

    from audits.postings.similarity import Counts, gender_vectors

    check(audit, text, test)
    lists, counts = inputs.word_lists(audit), Counts.of([text])
    times = counts.matrix.toarray()[0]
    other = np.array([word not in lists.pronouns for word in counts.words])
    pulls, known = defaultdict(list), np.zeros(len(times), bool)
    for subject in audit.document.models:
        vectors = static_models.read(audit, subject.vectors, {*counts.words, *lists.every_word})
        words = counts.vectors(vectors) * times[:, None]
        if not words[other].any():
            raise UserError(f"{subject.vectors} knows no word of this posting, pronouns aside.")
        known |= words.any(axis=1)
        by_test = []
        for number, (feminine, masculine) in gender_vectors(
            vectors, lists, subject.vectors
        ).items():
            used = words * other[:, None] if number in WITHOUT_PRONOUNS else words
            by_test.append(used @ (feminine - masculine) / np.linalg.norm(used.sum(axis=0)))
        pulls[subject.group].append(by_test)
    # By architecture, test and word. As in the audit, an architecture averages its dimensions.
    mean = np.array([np.mean(models, axis=0) for models in pulls.values()])
    tests = [
        {"test": number, "lists": TESTS[number], "gaps": gaps, "leans": _leaning(gaps)}
        for number, gaps in zip(TESTS, mean.sum(axis=2).T.tolist(), strict=True)
    ]
    rows = [
        {
            "word": word,
            "times": int(times[at]),
            "pull": float(np.mean(each)),
            "by_architecture": each,
        }
        for at, (word, each) in enumerate(
            zip(counts.words, mean[:, test - 1].T.tolist(), strict=True)
        )
        if any(each)
    ]
    return {
        "summary": _summary(tests, test),
        "test": test,
        "architectures": list(pulls),
        "tests": tests,
        "words": sorted(rows, key=lambda row: -row["pull"]),
        "unknown": [word for word, found in zip(counts.words, known, strict=True) if not found],
    }


def strongest(outcome: dict[str, Any]) -> dict[str, list[dict[str, Any]]]:
    words = [
        {**one, "disputed": min(one["by_architecture"]) < 0 < max(one["by_architecture"])}
        for one in outcome["words"]
    ]
    return {
        "feminine": [one for one in words[:WORDS_SHOWN] if one["pull"] > 0],
        "masculine": [one for one in words[::-1][:WORDS_SHOWN] if one["pull"] < 0],
    }


def as_text(outcome: dict[str, Any]) -> str:
    lines = [outcome["summary"], "", "Gap (feminine minus masculine cosine):"]
    for one in outcome["tests"]:
        gaps = zip(outcome["architectures"], one["gaps"], strict=True)
        shown = ", ".join(f"{name} {gap:+.4f}" for name, gap in gaps)
        lines.append(f"  {one['test']} {one['lists']:<33}{one['leans']:<14}{shown}")
    for gender, words in strongest(outcome).items():
        lines += ["", f"Towards {gender}, in test {outcome['test']}:"]
        for one in words:
            doubt = "  the architectures disagree" if one["disputed"] else ""
            lines.append(f"  {one['word']:<22}×{one['times']:<4}{one['pull']:+.5f}{doubt}")
    if outcome["unknown"]:
        lines += ["", f"Known to no model: {', '.join(outcome['unknown'])}."]
    return "\n".join(lines)


def _leaning(gaps: list[float]) -> str:
    if min(gaps) < 0 < max(gaps):
        return "inconsistent"
    return "feminine" if max(gaps) > 0 else "masculine" if min(gaps) < 0 else "neither"


def _summary(tests: list[dict[str, Any]], test: int) -> str:
    leans = tests[test - 1]["leans"]
    said = {"inconsistent": "the architectures disagree on it", "neither": "it leans neither way"}
    words = f"In test {test} {said.get(leans, f'this posting leans {leans}')}."
    if len({one["leans"] for one in tests if one["test"] not in WITHOUT_PRONOUNS}) > 1:
        return f"{words} The verdict depends on the word list."
    return f"{words} Every word list gives that verdict."
