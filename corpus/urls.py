from django.urls import path

from corpus.views import collections, images

urlpatterns = [
    path("collections/<str:name>/", collections.collection_page, name="collection"),
    path("new/collection/", collections.upload, name="new-collection"),
    path("collections/<str:name>/upload/", collections.upload, name="collection-upload"),
    path("collections/<str:name>/retry/", collections.retry, name="collection-retry"),
    path("collections/<str:name>/activity/", collections.activity, name="collection-activity"),
    path("collections/<str:name>/discard/", collections.discard, name="discard"),
    path("collections/<str:name>/find/", images.find_image, name="find-image"),
    path("collections/<str:name>/images/", images.image_list, name="collection-images"),
    path("images/<int:image_id>/", images.image_page, name="image"),
    path("images/<int:image_id>/remove/", images.take_down, name="take-down"),
    path(
        "collections/<str:name>/<slug:table>.<slug:ending>",
        collections.download,
        name="collection-table",
    ),
    path("crops/<int:face_id>.jpg", collections.crop, name="crop"),
    path("images/<int:image_id>.jpg", images.photograph, name="photograph"),
]
