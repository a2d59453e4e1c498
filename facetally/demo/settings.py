from facetally.settings import *  # noqa: F403

# Only here does a link sign someone in without a password.
ROOT_URLCONF = "facetally.demo.views"
# Cookies ignore ports, so the usual name would sign the visitor out of their real installation.
SESSION_COOKIE_NAME = "demo-session"
