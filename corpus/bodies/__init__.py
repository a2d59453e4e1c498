"""Persons in images, and the face-ism index of each face."""
