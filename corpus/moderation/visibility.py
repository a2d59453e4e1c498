"""Who may see an image. Every page, URL and export that serves one checks here.

An image is hidden while it is withheld or removed after a report, or is the copy of an upload that
was left out. A crop is hidden with its image, and while it is discarded. Only the project's editors
get what is hidden, and only on the console's pages, where they review it.
"""

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import Http404, HttpRequest

from corpus import signals
from corpus.models import Collection, Face, Image
from corpus.signals import UploadInfo
from foundation.accounts import access
from foundation.models import Project

Visibility = Image.Visibility
REPORTED = (Visibility.WITHHELD, Visibility.REMOVED)


def shown_faces(path: str = "") -> Q:
    """The faces that are not hidden. `path` leads to them, such as "item__face__"."""
    return Q(**{f"{path}image__visibility": Visibility.VISIBLE, f"{path}discarded": False})


def require_access(request: HttpRequest, image: Image, face: Face | None = None) -> None:
    """For the console's URL of an image, or of a face in it."""
    if image.visibility != Visibility.VISIBLE or (face and face.discarded):
        require_reviewer(request, image.collection.project)


def require_reviewer(request: HttpRequest, project: Project) -> None:
    if not access.can_edit(request.user, project):
        raise Http404


def project_images(project_id: int) -> QuerySet[Image]:
    # As a join, SQLite may choose to start from the collections, and read all their images.
    project_collection = Collection.objects.filter(pk=OuterRef("collection"), project=project_id)
    return Image.objects.filter(Exists(project_collection))


def find_uploads(project_id: int, hashes: set[str]) -> list[UploadInfo]:
    return [upload for find in signals.upload_finders for upload in find(project_id, hashes)]


def equivalent_hashes(project_id: int, hashes: set[str]) -> set[str]:
    """These hashes, with those of their uploads and of their uploads' originals."""
    expanded = hashes.union(*(upload.hashes for upload in find_uploads(project_id, hashes)))
    return hashes if expanded == hashes else equivalent_hashes(project_id, expanded)


def find_copies(image: Image) -> QuerySet[Image]:
    """The same picture throughout the project, this one included."""
    project_id = image.collection.project_id
    return project_images(project_id).filter(
        sha256__in=equivalent_hashes(project_id, {image.sha256})
    )


def set_visibility(image: Image, visibility: str) -> None:
    """Apply a report or its review to every copy. Call it in a transaction."""
    hashes = dict(find_copies(image).values_list("pk", "sha256"))
    images = Image.objects.filter(pk__in=hashes)
    images.update(visibility=visibility)
    if visibility == Visibility.VISIBLE:
        left_out = _left_out_hashes(find_uploads(image.collection.project_id, set(hashes.values())))
        images.filter(sha256__in=left_out).update(visibility=Visibility.LEFT_OUT)
    signals.visibility_changed.send(Image, image_ids=list(hashes))


def sync_with_uploads(project_id: int, hashes: set[str]) -> None:
    """Hide or restore these uploads' copies to match the uploads. Call it in a transaction."""
    found = find_uploads(project_id, hashes)
    left_out, known = _left_out_hashes(found), {upload.sha256 for upload in found}
    images = project_images(project_id).filter(sha256__in=hashes & known)
    changed = []
    for image in images.exclude(visibility__in=REPORTED):
        wanted = Visibility.LEFT_OUT if image.sha256 in left_out else Visibility.VISIBLE
        if image.visibility != wanted:
            Image.objects.filter(pk=image.pk).update(visibility=wanted)
            changed.append(image.pk)
    if changed:
        signals.visibility_changed.send(Image, image_ids=changed)


def find_hidden(project_id: int, hashes: set[str]) -> dict[str, str]:
    """The initial visibility of new images that are hidden elsewhere in the project."""
    found = find_uploads(project_id, hashes)
    all_hashes = hashes.union(*(upload.hashes for upload in found))
    copies = project_images(project_id).filter(sha256__in=all_hashes)
    hidden = dict(copies.exclude(visibility=Visibility.VISIBLE).values_list("sha256", "visibility"))
    for upload in found:
        if reported := [hidden[sha] for sha in upload.hashes if hidden.get(sha) in REPORTED]:
            hidden |= dict.fromkeys(upload.hashes, reported[0])
    return dict.fromkeys(_left_out_hashes(found), Visibility.LEFT_OUT.value) | hidden


def _left_out_hashes(found: list[UploadInfo]) -> set[str]:
    """An image stays visible if another participant's accepted upload is the same file."""
    confirmed = [upload for upload in found if upload.confirmed]
    accepted = {upload.sha256 for upload in confirmed if upload.accepted}
    return {upload.sha256 for upload in confirmed} - accepted
