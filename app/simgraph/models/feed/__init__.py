"""`feed`, the default model: signals from several sources, a fixed blend, and a learned ranker."""
