"""A running server: the log follower, the event writer, the scheduler, the PROB export and HTTP."""
