"""The screen base classes and the widgets, which do not depend on any particular screen."""
