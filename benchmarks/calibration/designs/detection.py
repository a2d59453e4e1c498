"""A detector's rate, where the faces in one photograph are missed together."""

from benchmarks.calibration.designs.machine_coder import faces_in_photographs
from benchmarks.calibration.simulation import Design, Draw, Random


def _simulate(rng: Random, rate: float) -> Draw:
    return Draw([faces_in_photographs(rng, rate, 150).rename(columns={"hit": "detected"})], rate)


DESIGNS = [Design("detection", "150 photographs of 1 to 8 faces", _simulate, 0.85, is_tested=False)]
