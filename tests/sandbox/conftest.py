"""A real window on SDL's dummy driver, and a driver for it that only posts events."""

import ctypes

import pygame
import pytest

from trimtab.computer import worker
from trimtab.sandbox.app import App
from trimtab.sandbox.launch import make_flight_screen_factory


class User:
    """Operates a window through pygame events."""

    def __init__(self, size=(640, 360)):
        self.app = App(size)

    @property
    def screen(self):
        return self.app.screen

    @property
    def flight(self):
        return self.app.screens[0].flight

    @property
    def state(self):
        return self.flight.plane.state

    def open_flight(self, name, **options):
        self.app.replace_screens(make_flight_screen_factory(name, **options)(self.app))
        self.run_frames(1, 0)

    def post_event(self, event_type, **attributes):
        pygame.event.post(pygame.Event(event_type, **attributes))

    def run_frames(self, frame_count, dt_s=0.1):
        for _ in range(frame_count):
            self.app.run_frame(dt_s)

    def run_for(self, seconds, fps=10):
        self.run_frames(round(seconds * fps), 1 / fps)

    def post_key(self, name, is_down):
        event_type = pygame.KEYDOWN if is_down else pygame.KEYUP
        self.post_event(event_type, key=pygame.key.key_code(name), mod=0, unicode="")

    def press_keys(self, *names):
        for name in names:
            self.hold_key(name, 0)

    def hold_key(self, name, seconds, fps=10):
        self.post_key(name, True)
        self.run_for(seconds, fps)
        self.post_key(name, False)
        self.run_frames(1, 0)

    def click_at(self, position_px):
        for event_type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP):
            self.post_event(event_type, pos=position_px, button=pygame.BUTTON_LEFT)
        self.run_frames(3, 0)

    def to_pixels(self, position):
        return tuple(round(coordinate * self.app.canvas.scale) for coordinate in position)

    def click_widget(self, name):
        self.run_frames(1, 0)  # widgets exist once they are drawn
        self.click_at(self.to_pixels(self.screen.widgets[name].box.center))

    def select_option(self, name, text):
        """Click the row containing `text` in the list or drop-down list `name`."""
        self.run_frames(1, 0)
        if name in self.screen.widgets:
            self.click_widget(name)
        rows = [row for row in self.screen.widgets if row.startswith(f"{name}: ")]
        self.click_widget(next(row for row in rows if text in row.removeprefix(name)))

    def drop_file(self, path):
        self.post_event(pygame.DROPFILE, file=str(path))
        self.run_frames(1, 0)


class Controller:
    """An SDL virtual joystick, which the window detects like a physical one."""

    def __init__(self, user, axes, gamepad=False):
        try:
            self._sdl = sdl = ctypes.CDLL(pygame.joystick.__file__)
            sdl.SDL_JoystickOpen.restype = ctypes.c_void_p
        except OSError, AttributeError:
            pytest.skip("SDL's virtual joysticks cannot be reached here")
        self._user, self._index = (
            user,
            sdl.SDL_JoystickAttachVirtual(int(gamepad), len(axes), 15, 0),
        )
        self._joystick = ctypes.c_void_p(sdl.SDL_JoystickOpen(self._index))
        self.set_inputs(**{f"a{index}": value for index, value in enumerate(axes)})

    def set_inputs(self, **readings):
        for name, value in readings.items():
            if name[0] == "a":
                self._sdl.SDL_JoystickSetVirtualAxis(
                    self._joystick, int(name[1:]), round(value * 32767)
                )
            else:
                self._sdl.SDL_JoystickSetVirtualButton(self._joystick, int(name[1:]), value)
        self._user.run_frames(2, 0)

    def detach_device(self):
        self._sdl.SDL_JoystickDetachVirtual(self._index)
        self._user.run_frames(1, 0)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("TRIMTAB_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def user(monkeypatch):
    monkeypatch.setattr(worker, "FIRST_WAIT_S", 5)  # so that machine load cannot delay a program
    user = User()
    user.restart_app = lambda: (user.app.close(), user.__init__())
    user.attach_controller = lambda *axes, **options: Controller(user, axes, **options)
    yield user
    user.app.close()
