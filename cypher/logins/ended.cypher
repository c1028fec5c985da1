// The names of the sessions' keys whose time is up, or whose hash is in $digests. Other keys have no end.
MATCH (key:SimGraphKey)
WHERE key.expires IS NOT NULL AND (key.expires <= timestamp() / 1000 OR key.digest IN $digests)
RETURN key.id AS name
