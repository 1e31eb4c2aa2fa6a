"""An RC transmitter is not read through the gamepad mapping that SDL generates for it."""

import ctypes

import pygame
from pygame._sdl2 import controller

from trimtab.sandbox.pilot.devices import is_gamepad
from trimtab.sandbox.pilot.profile import STICKS

# As SDL generates on Linux from EdgeTX's HID descriptor, which has axes, buttons and no hat.
RADIO_MAPPING = "a:b0,b:b1,x:b3,y:b4,back:b10,start:b11,leftx:a0,lefty:a1,rightx:a3,righty:a4,"
EDGETX_GUID = "030068cd09120000544f000011010000"
XBOX_360_GUID = "030000005e0400008e02000010010000"


def test_mapped_transmitter_moves_no_control_until_calibrated(user):
    user.open_flight("park-trainer")
    radio = user.attach_controller(*[0] * 8)
    guid = pygame.Joystick(0).get_guid()
    radio.detach_device()
    sdl = ctypes.CDLL(pygame.joystick.__file__)
    sdl.SDL_GameControllerAddMapping(f"{guid},Radio,{RADIO_MAPPING}".encode())

    user.open_flight("park-trainer")
    radio = user.attach_controller(*[0] * 8)
    assert controller.is_controller(0) and "Calibrate" in user.app.message
    radio.set_inputs(a0=1, a1=-1, a2=1, a3=1, a4=1)
    user.run_for(0.3)
    assert user.state["time_s"] > 0.2
    assert [user.flight.plane.controls[name] for name in STICKS] == [0, 0, 0, 0]
    radio.detach_device()


def test_edgetx_radio_with_dpad_is_not_gamepad():
    mapping = {"leftx": "a0", "lefty": "a1", "dpup": "h0.1"}
    assert is_gamepad(XBOX_360_GUID, mapping)
    assert not is_gamepad(EDGETX_GUID, mapping)
