"""Propellers, rotors, and the motors and batteries that drive them."""
