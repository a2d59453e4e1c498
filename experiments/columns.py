from foundation.tables.reserved_columns import IMAGE_CHANGED, is_reserved  # noqa: F401
