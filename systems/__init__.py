"""The built-in systems. `schedule.py` defines their order."""
