"""The fault suite, which injects faults into a small service under load and checks that nothing is lost."""
