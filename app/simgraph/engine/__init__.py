"""The live state: apply an event, answer a query."""
