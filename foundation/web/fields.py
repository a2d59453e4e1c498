from foundation.web.uploaded_files import FilesField  # noqa: F401
