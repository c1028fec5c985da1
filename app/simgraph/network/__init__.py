"""What happens in a network: events, ids, and follows and shares as arrays."""
