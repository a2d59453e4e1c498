"""A visit from the public link may correct only the answers that it gave itself."""

from annotation.models import Revision
from crowd.participants import visits
from foundation.accounts.researchers import hashed

NOT_HERE = "That picture was answered at another address of this study, and that answer stands."


def stamped(request: str) -> str:
    """An answer's request id, as it is stored. It starts with the id of its visit."""
    visit = visits.current.get()
    return f"{visit}-{hashed(request)[:32]}" if visit else request


def is_allowed(label_id: int) -> bool:
    if not (visit := visits.current.get()):
        return True
    return not Revision.objects.filter(label=label_id).exclude(request__startswith=visit).exists()
