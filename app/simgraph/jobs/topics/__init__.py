"""Topics, stories and bubbles: finding, storing and evaluating them."""
