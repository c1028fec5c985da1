"""Results laid out as tables and plots, for a terminal or one HTML file."""
