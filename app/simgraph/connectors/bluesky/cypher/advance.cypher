// Sets $values, unless another process has claimed the stream. The first write waits for such a claim.
MATCH (stream:SimGraphStream {id: 'bluesky'})
SET stream.locked = true
WITH stream WHERE stream.owner = $owner
SET stream += $values
RETURN true AS owned
