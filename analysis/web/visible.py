from analysis.web.access import visible_runs as runs

__all__ = ["runs"]
