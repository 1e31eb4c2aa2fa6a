"""The Python API. Start with `Simulation`.

Its names are imported when first used, so that the calculators can start without the rest.
"""

from ..engine.errors import InputError, InputWarning
lazy from .aircraft import Aircraft
lazy from .failure import FlightError
lazy from .recording.recording import Recording
lazy from .simulation import Simulation

__all__ = ["Aircraft", "FlightError", "InputError", "InputWarning", "Recording", "Simulation"]
