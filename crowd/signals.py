"""Signals for higher apps. Receivers run in the sender's transaction."""

from django.dispatch import Signal

standing_changed = Signal()
"""A person passed or failed the attention checks, was excluded or restored, or their submission was
returned or reinstated.

Argument: `person`.
"""

verifying = Signal()
"""A link names a submission that the study has not seen. A receiver rejects it with UserError, or
returns True if the recruiting site confirmed it.

It is sent outside any transaction, so a receiver may call that site. Arguments: `study`; `arrival`,
a `crowd.recruiters.base.Arrival`.
"""

created = Signal()
"""A person's record was made on their arrival. Argument: `person`."""

arrived = Signal()
"""A person opened a study's link.

Arguments: `person`; `tokens`, those of the people who have used this browser, in any study.
"""

finished = Signal()
"""A person got their completion code. Argument: `person`."""

withdrawing = Signal()
"""A person is marked as withdrawn, and their design must erase their work. Argument: `person`."""

withdrawn = Signal()
"""A person's data is gone from a study, and must go from whatever was derived from it.

Arguments: `person`; `study`, sent once for their own and once for each that held their images
or their labels.
"""

outdated = Signal()
"""Something in a study's tables was replaced or revoked, so cached results must be deleted.

Argument: `study`.
"""
