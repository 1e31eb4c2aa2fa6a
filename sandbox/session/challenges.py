"""The schema and loader of challenge files: an aircraft, a start, and an ordered list of goals."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from ...aircraft.definition import Definition, load_aircraft
from ...engine.errors import InputError, prefix_errors
from ...fileio.files import Source, read_table
from ...fileio.resources import CHALLENGES
from ...fileio.schema import ANY_CASE, NonNegative, Positive, Schema
from ...lab.scenarios.scenario_file import Trigger
from ...sim.start import Start
from ...worlds.world_file import WorldFile, load_world

_Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]


class TargetCircle(Schema):
    """A circle on the ground."""

    north_m: _Coordinate
    east_m: _Coordinate = 0.0
    radius_m: Annotated[float, Field(gt=0, le=1e5)]


class Gate(TargetCircle):
    """A vertical ring, which must be crossed in the direction of `heading_deg`."""

    height_m: _Coordinate  # of its centre, above the field
    heading_deg: float = 0.0


class Goal(Schema):
    """One step of a challenge. It sets exactly one of `when`, `gate`, `land` and `drop`."""

    say: str = ""  # an action name in braces, such as {pitch_up}, is replaced by its key
    when: Annotated[list[Trigger], Field(max_length=20)] = Field(default_factory=list)
    for_s: NonNegative = 0.0  # how long `when` must remain true
    gate: Gate | None = None
    land: TargetCircle | None = None  # the touchdown target
    drop: TargetCircle | None = None  # the cargo impact target

    @model_validator(mode="after")
    def _check_single_condition(self) -> Self:
        if sum(map(bool, (self.when, self.gate, self.land, self.drop))) != 1:
            raise InputError("set exactly one of `when`, `gate`, `land` and `drop`")
        return self


class ChallengeFile(Schema):
    """The contents of a challenge file."""

    format: Literal[1] = 1
    title: str
    description: str = ""
    order: int = 100  # the sort key in the hangar
    aircraft: str
    world: str | dict[str, Any] | None = None
    start: Start = Field(default_factory=Start)
    view: Annotated[Literal["split", "top", "side", "chase", "pilot", "fpv"], ANY_CASE] = "chase"
    # Minimize the time, minimize the distance from the targets, or maximize the duration.
    score: Annotated[Literal["time", "distance", "duration"], ANY_CASE] = "time"
    medals: tuple[NonNegative, NonNegative, NonNegative] | None = None  # gold, silver and bronze
    limit_s: Positive = 900.0
    motor: bool = True
    goal: Annotated[list[Goal], Field(min_length=1, max_length=200)]


@dataclass(frozen=True)
class Challenge:
    """A challenge file with its aircraft and world loaded."""

    name: str  # the key of the best score in the settings
    file: ChallengeFile
    aircraft: Definition
    world: WorldFile

    def is_better_score(self, score: float, other: float) -> bool:
        """Return whether `score` is strictly better than `other`."""
        return score > other if self.file.score == "duration" else score < other

    def format_score(self, score: float) -> str:
        """Return `score` as text with its unit."""
        return f"{score:.1f} {'m' if self.file.score == 'distance' else 's'}"

    def get_medal(self, score: float) -> str:
        """Return the name of the best medal that `score` earns, or ""."""
        thresholds = zip(("Gold", "Silver", "Bronze"), self.file.medals or (), strict=False)
        return next(
            (name for name, threshold in thresholds if not self.is_better_score(threshold, score)),
            "",
        )


def load_challenge(challenge: Source) -> Challenge:
    """Load `challenge`, a bundled name or a path, with its aircraft and world."""
    path = CHALLENGES.find_path(challenge)
    table = read_table(path)
    with prefix_errors(path):
        file = ChallengeFile.parse(table)
        aircraft = load_aircraft(file.aircraft, path.parent)
        world = load_world(file.world or aircraft.default_world, path.parent)
    name = path.stem if path.parent == CHALLENGES.directory else str(path.resolve())
    return Challenge(name, file, aircraft, world)


def load_bundled_challenges() -> list[Challenge]:
    """Load every bundled challenge, sorted by `order`."""
    return sorted(
        map(load_challenge, CHALLENGES.list_names()), key=lambda challenge: challenge.file.order
    )
