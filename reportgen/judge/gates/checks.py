"""How one number fares against one limit, and what a gate's checks come to together."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from reportgen.common.wording import decimals
from reportgen.config import Gate
from reportgen.metrics import Metric
from reportgen.result import GateResult, MetricValue
from reportgen.result.model import GATE_SLACK
from reportgen.statistics.doubts import Span

_REFERENCES = {"baseline": "baseline", "previous": "previous build", "earlier": "earlier periods"}
MISSING_SCORES = "missing scores could put it past the limit. Score those examples, or give them one with `unmarked`"


@dataclass(frozen=True)
class Check:
    """One limit. It is broken by a `margin` below 0, and else not judged if there is a `doubt`."""

    wording: str = ""
    margin: float | None = None
    is_clear: Callable[[], bool] = lambda: True
    """Whether the shortfall is too large to be chance."""
    doubt: str | None = None
    worst_margin: float | None = None
    """The margin, were the missing scores all to go against the run."""
    is_waived: bool = False
    """Whether `--accept` sets the limit aside."""


def conclude(gate: Gate, draft: GateResult, opening: str, checks: Sequence[Check], chance: float) -> GateResult:
    """Fill in a result from its checks. `chance` is about how far chance alone moves the number."""
    broken = [check for check in checks if is_short(check.margin, draft.value)]
    failed = [check for check in broken if not gate.only_if_clear or check.is_clear()]
    doubts = [check.doubt for check in checks if check.doubt]
    if any(_could_be_overturned(check, draft.value, chance if gate.only_if_clear else 0.0) for check in checks):
        doubts.append(MISSING_SCORES)
    told = "; ".join(check.wording for check in failed or checks if check.wording)
    message = f"{opening}, {told}." if told else f"{opening}."
    margins = [check.margin for check in checks if check.margin is not None and math.isfinite(check.margin)]
    draft = draft.model_copy(update={"margin": min(margins, default=None)})
    if failed:
        return draft.model_copy(update={"passed": False, "message": message})
    if doubts:
        return not_judged(gate, draft, f"{message} The gate was not judged: {doubts[0]}.")
    if broken:
        message += " That could be chance, which this gate excuses."
    if any(check.is_waived for check in checks):
        return accepted(draft, f"{message} It was accepted as the standard.")
    return draft.model_copy(update={"passed": True, "message": message})


def not_judged(gate: Gate, draft: GateResult, message: str) -> GateResult:
    is_let_through = gate.if_not_judged == "pass"
    if is_let_through:
        message += " `if_not_judged: pass` lets it through."
    return draft.model_copy(update={"passed": is_let_through, "judged": False, "message": message})


def accepted(draft: GateResult, message: str) -> GateResult:
    return draft.model_copy(update={"passed": True, "judged": False, "accepted": True, "message": message})


def rule_of(gate: Gate, *keys: str) -> str:
    """Put the gate's limits into words, or only those of the given keys."""
    forms = {
        "min": "minimum {:g}",
        "max": "maximum {:g}",
        "max_drop": f"at most {{:g}} worse than the {_REFERENCES[gate.against]}",
        "max_gap": "at most {:g} between groups",
    }
    limits = {key: getattr(gate, key) for key in keys or forms}
    return " and ".join(forms[key].format(limit) for key, limit in limits.items() if limit is not None)


def is_short(margin: float | None, value: float | None) -> bool:
    """Say whether a margin is below 0 by more than the last bits of the arithmetic on such a value."""
    return (margin or 0.0) < -GATE_SLACK * max(abs(value or 0.0), 1.0)


def worst_of(metric: Metric, value: float, span: Span) -> float:
    return min([value, *span], key=metric.merit)


def clearly_apart(first: MetricValue, second: MetricValue, gap: float, strictness: float = 1.0) -> bool:
    """Test a gap without pairing, by squaring and adding the facing halves of the two intervals."""
    lower, higher = sorted([first, second], key=lambda row: row.value or 0.0)
    if lower.value is None or lower.high is None or higher.value is None or higher.low is None:
        return True
    return gap > strictness * math.hypot(lower.high - lower.value, higher.value - higher.low)


def places_for(value: float, *margins: float | None) -> int:
    """Count the decimals that it takes to show any shortfall."""
    shortfalls = [-margin for margin in margins if margin and math.isfinite(margin) and margin < -GATE_SLACK]
    return min(max([decimals(value), *(1 - math.floor(math.log10(shortfall)) for shortfall in shortfalls)]), 8)


def _could_be_overturned(check: Check, value: float | None, chance: float) -> bool:
    if check.margin is None or check.worst_margin is None:
        return False
    return is_short(check.worst_margin, value) and check.margin - check.worst_margin > chance
