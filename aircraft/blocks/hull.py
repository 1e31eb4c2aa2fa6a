"""A block craft's contact points: the outermost corners of its collision boxes."""

from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...components.contact import ContactPoint
from ...components.craft import Craft
from ...engine.ecs.entities import EntityGroup
from ...engine.ecs.fields import Floats

_CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))


def find_extreme_corners(
    centres_m: Floats, half_sizes_m: Floats
) -> tuple[NDArray[np.intp], Floats]:
    """Return the box index and position of each corner that is not between two others on an axis.

    The result includes the convex hull's vertices. Finding only those would need SciPy, which is
    slow to import.
    """
    boxes = np.arange(len(centres_m))
    for axis in range(3):  # only the two ends of a row of equal boxes can be extreme
        boxes = boxes[_find_extreme_rows(np.hstack([centres_m[boxes], half_sizes_m[boxes]]), axis)]
    corners = (centres_m[boxes, None] + half_sizes_m[boxes, None] * _CORNERS).reshape(-1, 3)
    order = np.lexsort(corners.T)
    distinct = order[np.append(True, _find_row_changes(corners[order]))]
    points = corners[distinct]
    extreme = distinct[
        _find_extreme_rows(points, 0)
        & _find_extreme_rows(points, 1)
        & _find_extreme_rows(points, 2)
    ]
    return boxes[extreme // len(_CORNERS)], corners[extreme]


def _find_extreme_rows(rows: Floats, column: int) -> NDArray[np.bool_]:
    """Return a mask of the minimum and maximum in `column`, per group of otherwise equal `rows`."""
    other_columns = np.delete(rows, column, axis=1)
    order = np.lexsort([rows[:, column], *other_columns.T])
    breaks, is_extreme = _find_row_changes(other_columns[order]), np.ones(len(rows), bool)
    is_extreme[order[1:-1]] = breaks[:-1] | breaks[1:]
    return is_extreme


def _find_row_changes(rows: Floats) -> Any:
    return (rows[1:] != rows[:-1]).any(axis=1)


def rebuild_contact_points(entity_group: EntityGroup[Craft], crash_speed_mps: float) -> None:
    """Replace each frame's shape-derived contact points with those of its current shapes."""
    entity_group.remove(
        [entity for entity, point in entity_group.find(ContactPoint) if point.from_shape]
    )
    shapes = entity_group.root.shapes
    points = []
    for frame_index in np.unique(shapes.get_column("frame")):
        (shape_indices,) = np.nonzero(shapes.get_column("frame") == frame_index)
        box_indices, corners = find_extreme_corners(
            shapes.get_column("centre_m")[shape_indices],
            shapes.get_column("half_size_m")[shape_indices],
        )
        for shape_index, corner in zip(shape_indices[box_indices], corners.tolist(), strict=True):
            shape = shapes[shape_index]
            point = ContactPoint(
                frame=frame_index, position_m=corner, crash_speed_mps=crash_speed_mps
            )
            point.update(friction=shape.friction, restitution=shape.restitution, from_shape=True)
            points.append([point])
    entity_group.add(points)
