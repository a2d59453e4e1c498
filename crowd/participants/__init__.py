"""The people in a study, coders and participants alike, from arrival to withdrawal."""
