"""What an estimate from several coders' labels speaks for."""

from dataclasses import replace

from analysis.datasets import compared_groups
from analysis.datasets.dataset import Dataset
from analysis.findings import CODERS, Population
from analysis.stats.clustered import Measurement, Shares


def describe(data: Dataset, measured: Measurement | Shares, units: str) -> Population:
    """In a table that does not name its coders, nothing shows how they differ."""
    population = compared_groups.describe_population(data, measured, units)
    if data.column("coder"):
        return population
    return replace(population, fixed={**population.fixed, CODERS: 2})
