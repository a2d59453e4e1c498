"""The researcher's pages for whole images: a list, one image, and its removal on request."""

import hashlib
import unicodedata

from django.contrib import messages
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from corpus.cropping import whole_images
from corpus.models import Image, ImageOccurrence
from corpus.moderation import takedowns, visibility
from corpus.views.collections import find_collection, ids_on_page
from foundation.accounts import access
from foundation.models import Project
from foundation.web.middleware import repeatable

IMAGES_PER_PAGE = 24
THUMBNAIL_SIDE = 320
OCCURRENCES_SHOWN = 50
REMOVED = "The image was removed from this project, and cannot be added again."
REMOVED_AND_COMPARING = (
    "The image was removed, and cannot be added again. The project's other images of the same size "
    "are being compared with it in the background, and any match will be removed too."
)
NO_ORIGINAL_HASH = (
    "The hash of this upload's original was not recorded. The original is recognised by encoding "
    "it again, which can fail if the image libraries have changed since the upload. If you have "
    "that file, look for it under “Find or remove one image”."
)


def _find_image(request: HttpRequest, image_id: int) -> Image:
    return get_object_or_404(Image, pk=image_id, collection__project__members=request.user.pk)


def image_list(request: HttpRequest, name: str) -> HttpResponse:
    collection, faceless = find_collection(request, name), "faceless" in request.GET
    rows = collection.images.filter(face_count=0) if faceless else collection.images.all()
    total = collection.faceless_count if faceless else collection.image_count
    page, ids = ids_on_page(request, rows, total, IMAGES_PER_PAGE)
    images = Image.objects.filter(pk__in=ids).order_by("pk").prefetch_related("occurrences")
    context = {"collection": collection, "page": page, "images": images, "faceless": faceless}
    return render(request, "corpus/images.html", context)


def photograph(request: HttpRequest, image_id: int) -> HttpResponse:
    side = THUMBNAIL_SIDE if "small" in request.GET else whole_images.SIDE
    visibility.require_access(request, image := _find_image(request, image_id))
    try:
        picture = whole_images.render_jpeg(image, side)
    except FileNotFoundError:
        raise Http404 from None
    return HttpResponse(picture, content_type="image/jpeg")


def image_page(request: HttpRequest, image_id: int) -> HttpResponse:
    image = _find_image(request, image_id)
    copies = list(visibility.find_copies(image).values_list("pk", flat=True))
    rows = ImageOccurrence.objects.filter(image__in=copies).select_related("image__collection")
    context = {"image": image, "occurrences": rows[:OCCURRENCES_SHOWN], "total": rows.count()}
    return render(request, "corpus/image.html", context)


@require_http_methods(["GET", "POST"])
def find_image(request: HttpRequest, name: str) -> HttpResponse:
    """By path, by hash, or by a copy of the file, which is not stored."""
    collection = find_collection(request, name)
    typed = (request.POST or request.GET).get("file", "")
    query = unicodedata.normalize("NFC", typed.strip()).replace("\\", "/")
    not_found = f"There is no file '{query}' here. Include its folder, such as nurse/01.jpg."
    if copy := request.FILES.get("copy"):
        query = hashlib.file_digest(copy, "sha256").hexdigest()
        not_found = f"No image here is identical to {copy.name}."
    named = ImageOccurrence.objects.filter(file=query).values("image")
    found = Image.objects.filter(Q(pk__in=named) | Q(sha256=query.lower()))
    if not (images := [image for image in found if image.collection_id == collection.pk]):
        messages.error(request, not_found if query else "Enter a path, or choose a file.")
        return redirect(collection)
    if len(images) > 1:
        messages.info(request, f"{len(images)} images have that name. This is the first.")
    return repeatable(redirect("image", images[0].pk))


@require_http_methods(["GET", "POST"])
def take_down(request: HttpRequest, image_id: int) -> HttpResponse:
    image = _find_image(request, image_id)
    project, back = image.collection.project, image.collection.get_absolute_url()
    picture = reverse("photograph", args=[image.pk])
    return confirm_takedown(request, project, image.sha256, image.stored_name, picture, back)


def confirm_takedown(
    request: HttpRequest, project: Project, sha256: str, stored_name: str, picture: str, back: str
) -> HttpResponse:
    access.require_editor(request, project)
    hashes = visibility.equivalent_hashes(project.pk, {sha256})
    uploads = visibility.find_uploads(project.pk, hashes)
    unrecorded = not all(upload.original_sha256 for upload in uploads)
    if request.method == "POST":
        done = takedowns.take_down(project, sha256, stored_name, by=request.user.get_username())
        messages.success(request, REMOVED if done else REMOVED_AND_COMPARING)
        if unrecorded:
            messages.info(request, NO_ORIGINAL_HASH)
        return redirect(back)
    copies = visibility.project_images(project.pk).filter(sha256__in=hashes)
    context = {
        "picture": picture,
        "back": back,
        "collections": sorted(set(copies.values_list("collection__name", flat=True))),
        "caveat": NO_ORIGINAL_HASH if unrecorded else "",
    }
    return render(request, "corpus/takedown.html", context)
