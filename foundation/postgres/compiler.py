"""JSON is stored as text, so a query that looks inside it casts it first."""

from typing import Any

from django.db.backends.postgresql import compiler
from django.db.models import Func
from django.db.models.fields.json import KeyTransform


def _on_jsonb(node: Any) -> Any:
    if not isinstance(node, KeyTransform):
        return Func(node, template="(%(expressions)s)::jsonb", output_field=node.output_field)
    node = node.copy()
    node.set_source_expressions([_on_jsonb(node.lhs)])
    return node


class SQLCompiler(compiler.SQLCompiler):
    def compile(self, node: Any) -> Any:
        return super().compile(_on_jsonb(node) if isinstance(node, KeyTransform) else node)


class SQLAggregateCompiler(compiler.SQLAggregateCompiler, SQLCompiler):
    pass


class SQLDeleteCompiler(compiler.SQLDeleteCompiler, SQLCompiler):
    pass


class SQLUpdateCompiler(compiler.SQLUpdateCompiler, SQLCompiler):
    pass


SQLInsertCompiler = compiler.SQLInsertCompiler
