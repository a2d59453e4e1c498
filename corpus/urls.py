from django.urls import path

from corpus import image_views, upload_views, views

urlpatterns = [
    path("collections/<str:name>/", views.collection, name="collection"),
    path("new/collection/", upload_views.upload, name="new-collection"),
    path("collections/<str:name>/upload/", upload_views.upload, name="collection-upload"),
    path("collections/<str:name>/retry/", upload_views.retry, name="collection-retry"),
    path("collections/<str:name>/activity/", views.activity, name="collection-activity"),
    path("collections/<str:name>/discard/", views.discard, name="discard"),
    path("collections/<str:name>/find/", image_views.find_image, name="find-image"),
    path("collections/<str:name>/images/", image_views.image_list, name="collection-images"),
    path("images/<int:image_id>/", image_views.image_page, name="image"),
    path("images/<int:image_id>/remove/", image_views.take_down, name="take-down"),
    path(
        "collections/<str:name>/<slug:table>.<slug:ending>", views.download, name="collection-table"
    ),
    path("crops/<int:face_id>.jpg", views.crop, name="crop"),
    path("images/<int:image_id>.jpg", image_views.photograph, name="photograph"),
]
