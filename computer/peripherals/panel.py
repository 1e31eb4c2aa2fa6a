"""CCPE's monitor panel: a grid of modules."""

from ..binding import Api, main_thread
from .context import PeripheralBlock
from .panel_modules import Button, Knob, Module, Toggle
from .screen import Screen

PANEL_WIDTH = 10
_MODULE_TYPES: dict[str, type[Module]] = {cls.kind: cls for cls in (Toggle, Knob, Button, Screen)}


class Panel(Api):
    """A panel. Modules without an `at` are laid out in rows, below the others."""

    def __init__(self, block: PeripheralBlock) -> None:
        self.modules: dict[int, Module] = {}
        specs = block.entry.panel or []
        sizes = [spec.size or _MODULE_TYPES[spec.type].default_size for spec in specs]
        bottom_edges = [
            spec.at[1] + size[1] for spec, size in zip(specs, sizes, strict=True) if spec.at
        ]
        x, y, bottom = 0, max(bottom_edges, default=0), max(bottom_edges, default=0)
        for spec, (width, height) in zip(specs, sizes, strict=True):
            if (position := spec.at) is None:
                x, y = (0, bottom) if x + width > PANEL_WIDTH else (x, y)
                position, x, bottom = (x, y), x + width, max(bottom, y + height)
            module = self.modules[spec.id] = _MODULE_TYPES[spec.type](block.name, spec, position)
            if isinstance(module, Knob) and block.context.is_ccpe_before(1, 0, 8):
                module.full_scale = 100.0

    @main_thread
    def get_module(self, module_id: int) -> Api | None:
        """Return the module `module_id`, or None."""
        return self.modules.get(module_id)

    @main_thread
    def get_cell_module(self, x: int, y: int) -> Api | None:
        """Return the module that covers the cell (`x`, `y`), or None."""
        for module in self.modules.values():
            left, top, width, height = module.box
            if 0 <= x - left < width and 0 <= y - top < height:
                return module
        return None

    @main_thread
    def play_nice_sound(self) -> None:
        """Do nothing, since sound is not simulated."""

    play_sound = play_nice_sound
