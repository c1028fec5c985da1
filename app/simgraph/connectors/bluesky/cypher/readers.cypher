// The enrolled readers and members, longest away first.
MATCH (reader:SimGraphReader) WHERE NOT reader:SimGraphErased
RETURN reader.id, reader.bluesky_seen AS seen, reader.bluesky_days, coalesce(reader.bluesky_fetched, 0),
  reader.bluesky_listed_as
ORDER BY seen
