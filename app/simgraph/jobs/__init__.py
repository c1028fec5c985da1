"""The use cases, one module for each. The CLI, the server and the Python interface call these."""
