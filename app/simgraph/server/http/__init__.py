"""The REST API: a thin front over `service.live`."""
