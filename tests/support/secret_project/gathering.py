from corpus.gathering import plans
from corpus.gathering.models import Term


def add(secret):
    collection = secret.collection
    kept = Term.Decision.KEPT
    collection.terms.create(name="hidden-term", folded="hidden-term", origin="", decision=kept)
    plan = plans.save(collection, "hidden-plan", {"engines": ["google"]}, by="command line")
    run = collection.gatherings.create(
        source="hidden-urls.csv", kind="table", listed=True, entry_counts={"not found": 1}
    )
    run.entries.create(digest="1", file="hidden-file.jpg", outcome="not found")
    secret.values |= {"plans/<plan_id>": [plan.pk], "gather/<run_id>": [run.pk]}
