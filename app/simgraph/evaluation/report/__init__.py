"""Lays a result out as tables and plots, for a terminal or one HTML file."""
