"""The similarity measure, the native builder and the update strategies."""
