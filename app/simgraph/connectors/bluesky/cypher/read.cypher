// Where the stream stands; empty before its first run.
OPTIONAL MATCH (stream:SimGraphStream {id: 'bluesky'})
RETURN coalesce(properties(stream), {}) AS stream
