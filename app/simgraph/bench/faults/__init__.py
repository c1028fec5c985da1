"""Strikes a small service under load with faults, and checks that nothing is lost."""
