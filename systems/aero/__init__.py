"""Aerodynamic forces: the airflow, sails, lifting surfaces and the fuselage."""
