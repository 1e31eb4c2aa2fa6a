"""RCForge's optional landing gear, for an aeroplane that has no wheels."""

from .airframe import Contact, Part
from .format import RcAircraft


def add_landing_gear(aircraft: RcAircraft) -> RcAircraft:
    """Return a copy of `aircraft` with tricycle gear, or `aircraft` itself if it has wheels."""
    span_m = aircraft.reference.span_m
    if any(point.kind == "wheel" for point in aircraft.contact_points):
        return aircraft
    box = {"massKg": 0.045, "positionM": (-0.01, 0, 0.12), "sizeM": (0.24, 0.42 * span_m, 0.14)}
    part = Part.parse({"id": "added-gear", "kind": "equipment", "color": "#555555", **box})
    positions_m = {
        "nose": (0.22, 0),
        "left": (-0.08, -0.21 * span_m),
        "right": (-0.08, 0.21 * span_m),
    }
    wheels = [
        Contact.parse(
            {"id": f"added-{name}-wheel", "kind": "wheel", "positionM": (x, y, 0.21)}
            | {"steering": name == "nose", "spanLinked": name != "nose"}
        )
        for name, (x, y) in positions_m.items()
    ]
    changes = {
        "parts": [*aircraft.parts, part],
        "contact_points": [*aircraft.contact_points, *wheels],
    }
    return aircraft.model_copy(update=changes)
