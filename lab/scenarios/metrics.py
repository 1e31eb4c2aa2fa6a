"""Metrics: scalar summaries of one channel, written as `settling:altitude_m=200+-1@5..`."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from ...components.channels import CHANNELS, Channels
from ...components.scenario_events import ChannelMonitor
from ...engine.errors import InputError, make_unknown_name_error, prefix_errors

BEARING_CHANNELS = ("heading_deg", "track_deg")
NUMBER_PATTERN = r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:e[-+]?\d{1,2})?"
_METRIC_PATTERN = re.compile(
    rf"(?:(?P<weight>{NUMBER_PATTERN})\*)?(?:(?P<kind>\w+):)?(?P<channel>\w+)"
    rf"(?:=(?P<target>{NUMBER_PATTERN})(?:(?:\+-|±)(?P<band>{NUMBER_PATTERN}))?)?"
    rf"(?:@(?P<start>{NUMBER_PATTERN})?(?:\.\.(?P<end>{NUMBER_PATTERN})?)?)?"
)

_KINDS: dict[str, Callable[[ChannelMonitor], float]] = {
    "final": lambda monitor: monitor.accumulator.last_value,
    "min": lambda monitor: monitor.minimum,
    "max": lambda monitor: monitor.maximum,
    "mean": lambda monitor: monitor.accumulator.error_sum / monitor.accumulator.tick_count,
    "travel": lambda monitor: monitor.accumulator.total_variation,
    "rms": lambda monitor: math.sqrt(
        monitor.accumulator.square_sum / monitor.accumulator.tick_count
    ),
    "hold": lambda monitor: (
        monitor.accumulator.time_weighted_error_sum
        / math.comb(monitor.accumulator.tick_count + 1, 2)
    ),
    "overshoot": lambda monitor: monitor.accumulator.overshoot,
    "settling": lambda monitor: round(monitor.accumulator.settled_s, 9),
    "reach": lambda monitor: round(monitor.accumulator.reached_s, 9),
}
_TARGET_KINDS = ("rms", "hold", "overshoot", "settling", "reach")
_BAND_KINDS = ("settling", "hold")  # `tune` reports how a hold settles
TIME_KINDS = ("settling", "reach")


@dataclass(frozen=True)
class Metric:
    """A parsed metric, which applies to `channel` from `from_s` to `to_s`."""

    name: str  # as it was written, without its weight
    kind: str
    channel: str
    target: float | None
    band: float | None
    from_s: float
    to_s: float
    weight: float  # in a cost

    def derive_name(self, kind: str) -> str:
        """Return the name of the metric of `kind` with the same channel, target and interval."""
        suffix = self.name.partition(":")[2]
        if kind not in _BAND_KINDS:
            suffix = re.sub(f"([+]-|±){NUMBER_PATTERN}", "", suffix)
        return f"{kind}:{suffix}"

    def make_monitor(self) -> ChannelMonitor:
        """Return the component that accumulates this metric during the flight."""
        offset = Channels.fields[self.channel].offset
        monitor = ChannelMonitor(channel=offset, from_s=self.from_s, to_s=self.to_s)
        monitor.accumulator.update(
            is_enabled=True, target=self.target or 0.0, band=self.band or 0.0
        )
        monitor.accumulator.period = 360.0 * (self.channel in BEARING_CHANNELS)
        return monitor

    def read_value(self, monitor: ChannelMonitor) -> float | None:
        """Return the value, or None if the interval or the target was never reached."""
        if not monitor.accumulator.tick_count:
            return None
        value = _KINDS[self.kind](monitor)
        return value if math.isfinite(value) else None


@lru_cache(maxsize=1024)
def parse_metric(text: str) -> Metric:
    """Parse `[WEIGHT*][KIND:]CHANNEL[=TARGET[+-BAND]][@FROM[..TO]]`, or raise InputError."""
    normalized = "".join(text.lower().split())
    with prefix_errors(f"metric '{text:.60}'"):
        if len(normalized) > 200 or not (match := _METRIC_PATTERN.fullmatch(normalized)):
            raise InputError(
                "write KIND:CHANNEL, as in max:altitude_m or rms:altitude_m=200@10..60"
            )
        kind, channel = match["kind"] or "final", match["channel"]
        if kind not in _KINDS:
            raise make_unknown_name_error("kind", kind, _KINDS)
        if channel not in CHANNELS:
            raise make_unknown_name_error("channel", channel, CHANNELS)
        weight, target, band, from_s, to_s = (
            None if match[name] is None else float(match[name])
            for name in ("weight", "target", "band", "start", "end")
        )
        if kind in _TARGET_KINDS and target is None:
            raise InputError(f"needs a target, as in {kind}:{channel}=0")
        if kind not in _TARGET_KINDS and target is not None:
            raise InputError(f"{kind} takes no target; these do: {', '.join(_TARGET_KINDS)}")
        if kind == "mean" and channel in BEARING_CHANNELS:
            raise InputError(f"a bearing has no mean; use rms:{channel}=DEGREES")
        if band is not None and (band <= 0 or kind not in _BAND_KINDS):
            raise InputError(f"band {band:g} is invalid; only settling and hold take one, above 0")
        from_s, to_s = from_s or 0.0, math.inf if to_s is None else to_s
        if not 0 <= from_s <= to_s:
            raise InputError(
                f"interval {from_s:g}..{to_s:g} must increase from 0 or later, as in @10..60"
            )
        name, weight = normalized.rpartition("*")[2], 1.0 if weight is None else weight
        return Metric(name, kind, channel, target, band, from_s, to_s, weight)
