"""Real-time synthesis of motor and wind sound."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pygame

from ..engine.ecs.fields import Floats
from .stderr_redirect import suppress_stderr
lazy from .settings import Settings

SAMPLE_RATE_HZ = 22050
CHUNK_SAMPLES = 1536  # longer than a slow frame, and short enough to track the throttle


class SoundLevels(NamedTuple):
    """The motor's frequency, and volumes from 0 to 1."""

    motor_hz: float = 0.0
    motor_volume: float = 0.0
    wind_volume: float = 0.0


SILENCE = SoundLevels()


class Synthesizer:
    """Generates audio chunks, interpolating the levels across each to avoid clicks."""

    def __init__(self) -> None:
        self._previous_levels, self._phase, self._noise_offset = SILENCE, 0.0, 0
        spectrum = np.fft.rfft(np.random.default_rng(0).standard_normal(CHUNK_SAMPLES * 32))
        noise = np.fft.irfft(spectrum / (1 + (np.arange(len(spectrum)) / 1200) ** 1.5))
        self._wind_noise = noise / abs(noise).max()

    def generate_chunk(self, levels: SoundLevels) -> Floats:
        """Return CHUNK_SAMPLES samples, ramping from the previous levels to `levels`."""
        frequencies_hz, motor, wind = np.linspace(self._previous_levels, levels, CHUNK_SAMPLES).T
        phases = self._phase + np.cumsum(frequencies_hz) * 2 * np.pi / SAMPLE_RATE_HZ
        self._previous_levels, self._phase = levels, phases[-1] % (2 * np.pi)
        self._noise_offset = (self._noise_offset + CHUNK_SAMPLES) % len(self._wind_noise)
        noise = self._wind_noise[self._noise_offset : self._noise_offset + CHUNK_SAMPLES]
        harmonics = sum(np.sin(phases * order) / order for order in range(1, 7))
        return 0.13 * motor * harmonics * (1 + 0.6 * noise) + 0.45 * wind * noise


class SoundPlayer:
    """Streams synthesized audio to the mixer, if sound is enabled in `settings`."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._synthesizer, self._previous_levels = settings, Synthesizer(), SILENCE

    @cached_property
    def channel(self) -> pygame.Channel | None:
        """The mixer channel, or None if there is no audio device."""
        try:
            with suppress_stderr():
                pygame.mixer.init(SAMPLE_RATE_HZ, -16, 1, 512, allowedchanges=0)
        except pygame.error:
            return None
        return pygame.Channel(0)

    def queue_audio(self, levels: SoundLevels) -> None:
        """Fill the channel's queue with audio at `levels`. Call it once per frame."""
        levels = levels if self._settings.sound else SILENCE
        if (levels != SILENCE or self._previous_levels != SILENCE) and self.channel:
            for _ in range(2):
                if not self.channel.get_queue():
                    samples = (self._synthesizer.generate_chunk(levels) * 32767).astype(np.int16)
                    self.channel.queue(pygame.mixer.Sound(buffer=samples.data))
                    self._previous_levels = levels
