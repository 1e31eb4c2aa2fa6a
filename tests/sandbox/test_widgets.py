"""The widget set, driven by pygame events."""

import pygame

from trimtab.sandbox.draw.canvas import Box
from trimtab.sandbox.ui.widgets import WidgetScreen


class Gallery(WidgetScreen):
    def __init__(self, app):
        super().__init__(app)
        self.results = []

    def draw_contents(self, canvas):
        report = self.results.append
        self.draw_drop_down("menu", Box(0, 0, 200, 30), {"one": 1, "two": 2}, 1, report)
        self.draw_button("button", Box(0, 32, 200, 30), lambda: report("clicked"))
        self.draw_slider("slider", Box(300, 0, 216, 16), 0.0, 50.0, report)
        self.draw_field("field", Box(300, 50, 200, 30), "a\x00\x1b\ud83d\nb", report)
        self.draw_list("list", Box(600, 0, 300, 300), {f"{n}": n for n in range(1000)}, report)


def open_gallery(user):
    user.app.replace_screens(gallery := Gallery(user.app))
    user.run_frames(1, 0)
    return gallery.results


def drag_pointer(user, start, end):
    user.post_event(pygame.MOUSEBUTTONDOWN, pos=user.to_pixels(start), button=pygame.BUTTON_LEFT)
    user.post_event(pygame.MOUSEMOTION, pos=user.to_pixels(end), rel=(0, 0), buttons=(1, 0, 0))
    user.post_event(pygame.MOUSEBUTTONUP, pos=user.to_pixels(end), button=pygame.BUTTON_LEFT)
    user.run_frames(2, 0)


def test_release_outside_button_cancels_click(user):
    results = open_gallery(user)
    drag_pointer(user, (50, 40), (50, 400))
    assert results == []
    user.click_widget("button")
    assert results == ["clicked"]


def test_open_drop_down_blocks_clicks_on_covered_widgets(user):
    results = open_gallery(user)
    user.click_widget("menu")
    user.click_at(user.to_pixels((50, 46)))
    assert results == [1]
    for close in (
        lambda: user.press_keys("escape"),
        lambda: user.click_at(user.to_pixels((400, 8))),
    ):
        user.click_widget("menu")
        close()
        assert results == [1] and "button" in user.screen.widgets


def test_slider_follows_pointer_and_clamps_to_maximum(user):
    results = open_gallery(user)
    drag_pointer(user, (408, 8), (1200, 500))
    assert results == [25.0, 50.0]


def test_list_scrolls_by_scroll_bar_and_wheel(user):
    results = open_gallery(user)
    drag_pointer(user, (896, 20), (896, 700))
    user.click_widget("list: 999")
    user.post_event(pygame.MOUSEWHEEL, x=0, y=100)
    user.run_frames(1, 0)
    user.click_widget("list: 0")
    assert results == [999, 0]


def test_field_with_control_characters_changes_only_when_typed_in(user):
    results = open_gallery(user)
    user.click_widget("field")
    user.press_keys("return")
    assert results == []
    user.click_widget("field")
    user.post_event(pygame.TEXTINPUT, text="new")
    user.press_keys("return")
    assert results == ["new"]
