"""Use cases: joins the store to the rest."""
