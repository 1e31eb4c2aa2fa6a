"""Batteries, servos, ESCs and motors."""
