"""All settings come from the environment; docs/running.md lists the variables."""

import os
import re
from pathlib import Path
from urllib.parse import urlsplit

from facetally import backends
from facetally.backends import variable
from foundation.errors import UserError
from foundation.files import data_folder


def _flag(name: str) -> bool:
    value = variable(name).lower()
    if value not in ("", "0", "false", "no", "1", "true", "yes"):
        raise UserError(f"{name} must be 1 or 0, not '{value}'.")
    return value in ("1", "true", "yes")


def _amount(name: str, default: float) -> float:
    value = variable(name)
    if value and not value.replace(".", "", 1).isdecimal():
        raise UserError(f"{name} must be a number, such as {default}, not '{value}'.")
    return float(value or default)


HOME = data_folder.folder()
MODELS_FOLDER = os.environ.get("FACETALLY_MODELS", "")
AUDIT_FILES = variable("FACETALLY_AUDIT_FILES")
OFFLINE = _flag("FACETALLY_OFFLINE")
PUBLIC_URL = variable("FACETALLY_PUBLIC_URL").rstrip("/")
PROLIFIC_API = variable("FACETALLY_PROLIFIC_API").rstrip("/") or "https://api.prolific.com/api/v1"
SEARXNG_URL = os.environ.get("FACETALLY_SEARXNG_URL", "")
SERPAPI_URL = variable("FACETALLY_SERPAPI_URL").rstrip("/")
COMMONS_API = variable("FACETALLY_COMMONS_API")
WORDNET = os.environ.get("FACETALLY_WORDNET", "")
CONTACT = " ".join(os.environ.get("FACETALLY_CONTACT", "").split())
ALLOW_ADDRESSES = os.environ.get("FACETALLY_ALLOW_ADDRESSES", "")
HOST_DELAY = _amount("FACETALLY_HOST_DELAY", 0.3)
DOWNLOAD_MB = _amount("FACETALLY_DOWNLOAD_MB", 30)
DOWNLOAD_SECONDS = _amount("FACETALLY_DOWNLOAD_SECONDS", 30)
SECRET_KEY = data_folder.secret_key()
DEBUG = False

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if PUBLIC_URL:
    _public = urlsplit(PUBLIC_URL)
    if _public.scheme not in ("http", "https") or not _public.hostname or _public.path:
        raise UserError(
            f"FACETALLY_PUBLIC_URL must look like https://study.example.org, not '{PUBLIC_URL}'."
        )
    ALLOWED_HOSTS.append(_public.hostname)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PUBLIC_URL.startswith("https:")
if SESSION_COOKIE_SECURE:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
    SECURE_HSTS_SECONDS = 365 * 24 * 3600

# A request is spooled to the disk before anyone is asked to sign in, so the limit is low.
REQUEST_BYTES = 100_000_000
DATA_UPLOAD_MAX_MEMORY_SIZE = 3_000_000
_rate_factor = variable("FACETALLY_RATE_FACTOR") or "1"
if not re.fullmatch(r"[1-9]\d{0,5}", _rate_factor):
    raise UserError(f"FACETALLY_RATE_FACTOR must be a whole number from 1, not '{_rate_factor}'.")
RATE_FACTOR = int(_rate_factor)

INSTALLED_APPS = [
    "facetally",
    "analysis",
    "experiments",
    "audits",
    "annotation",
    "crowd",
    "corpus",
    "foundation",
    "drf_spectacular_sidecar",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
]

MIDDLEWARE = [
    "foundation.web.middleware.security_headers",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "foundation.web.middleware.RequestLimits",
    "django.middleware.common.CommonMiddleware",
    # Inside CommonMiddleware, which sets Content-Length.
    "foundation.options.middleware.RenderMentions",
    "foundation.web.middleware.sessionless_fast_path",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "facetally.middleware.rejected_forms.RefillRejectedForm",
    "facetally.middleware.form_receipts.DeduplicateForms",
]
MESSAGE_STORAGE = "facetally.middleware.rejected_forms.MessageStorage"

ROOT_URLCONF = "facetally.urls"

# The wheel carries templates/ and static/ inside this package; a checkout has them beside it.
_package = Path(__file__).resolve().parent
_assets = _package if (_package / "templates").is_dir() else _package.parent

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "OPTIONS": {
            "builtins": [
                "django.templatetags.static",
                "django.contrib.humanize.templatetags.humanize",
                "foundation.web.filters",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets / "static"]
WHITENOISE_USE_FINDERS = True

MEDIA_ROOT = HOME / "files"
DATA_UPLOAD_MAX_NUMBER_FILES = 501  # 500 images and their table.
STORAGES = {
    "default": backends.storage(),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

DATABASES = {"default": backends.database(HOME)}
BROKER_URL = backends.broker()
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

AUTH_USER_MODEL = "foundation.Researcher"
AUTH_PASSWORD_VALIDATORS = [
    {
        "NAME": "django.contrib.auth.password_validation.MinimumLengthValidator",
        "OPTIONS": {"min_length": 10},
    },
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "facetally.api.policies.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["facetally.api.policies.StrictJSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "facetally.api.policies.FormatFromURL",
    "DEFAULT_PAGINATION_CLASS": "facetally.api.policies.Pagination",
    "DEFAULT_METADATA_CLASS": None,
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "facetally.api.policies.handle_exception",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Facetally",
    "VERSION": "1",
    "DESCRIPTION": "An error is 400 with its cause, 401 without a valid token, 403 if your role "
    "does not allow it, and 404 for what is not in your projects.",
    "SCHEMA_PATH_PREFIX": "/api/",
    "SERVE_PERMISSIONS": REST_FRAMEWORK["DEFAULT_PERMISSION_CLASSES"],
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    # Without the default hook that gathers choices: kinds share option names, not their choices.
    "POSTPROCESSING_HOOKS": ["facetally.api.policies.complete_schema"],
}

TIME_ZONE = "UTC"
USE_I18N = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "filters": {"secret_paths": {"()": "foundation.logs.RedactionFilter"}},
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(message)s"}},
    "handlers": {
        "stderr": {
            "class": "logging.StreamHandler",
            "formatter": "plain",
            "filters": ["secret_paths"],
        }
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"level": "ERROR"},
        # A few threads with a queue behind them is the design, not an overload.
        "waitress.queue": {"level": "ERROR"},
        "matplotlib": {"level": "ERROR"},
    },
}
