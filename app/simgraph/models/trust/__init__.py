"""How far each account has earned reach."""
