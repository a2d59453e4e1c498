from django.urls import path

from corpus.gathering import views

AT = "collections/<str:name>"
urlpatterns = [
    path("new/gathering/", views.new_collection, name="new-gathering"),
    path(f"{AT}/gather/", views.overview, name="gathering"),
    path(f"{AT}/gather/activity/", views.activity, name="gathering-activity"),
    path(f"{AT}/gather/table/", views.upload_table, name="gathering-table"),
    path(f"{AT}/gather/<int:run_id>/", views.run_page, name="gathering-run"),
    path(f"{AT}/categories/", views.categories, name="categories"),
    path(f"{AT}/categories/add/", views.add_categories, name="add-categories"),
    path(f"{AT}/plans/new/", views.edit_plan, name="new-plan"),
    path(f"{AT}/plans/<int:plan_id>/", views.edit_plan, name="plan"),
    path(f"{AT}/plans/<int:plan_id>/start/", views.start_wave, name="start-wave"),
]
