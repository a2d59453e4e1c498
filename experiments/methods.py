"""A methods paragraph for a paper, from the study's document and its real counts."""

from crowd.models import Study
from experiments.attrition import Flow
from experiments.protocol import Protocol
from foundation.wording import count


def paragraph(study: Study) -> str:
    flow = Flow(study)
    protocol = flow.protocol
    sentences = [
        f"Of {count(flow.arrived, 'person', 'people')} who arrived, {flow.consented:,} consented."
    ]
    if len(flow.arms) > 1:
        weights = ":".join(map(str, protocol.weights.values()))
        sentences.append(
            f"After the instructions, {flow.randomised:,} were assigned to {len(flow.arms)} arms "
            f"({', '.join(protocol.weights)}; {weights}) {flow.rule}."
        )
    sentences += _stimuli(protocol)
    for arm in flow.arms:
        where = f"In the arm {arm.name}" if len(flow.arms) > 1 else "Of those who started"
        others = "; ".join(f"{words.lower()}: {n:,}" for words, n in arm.rows() if n)
        sentences.append(
            f"{where}, {arm.finished:,} of {arm.randomised:,} finished"
            + (f" ({others})." if others else ".")
        )
    if flow.simulated:
        sentences.append(f"Simulated people made up {flow.simulated:,} of the arrivals.")
    return " ".join(sentences)


def _stimuli(protocol: Protocol) -> list[str]:
    if not protocol.stimuli:
        return []
    return [
        f"Each was given {protocol.stimuli_per_person:,} of {len(protocol.stimuli):,} stimuli, "
        "those least used so far in their arm, in random order."
    ]
