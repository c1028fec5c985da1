// Opens or closes the queue of readers who wait to be enrolled. Closing empties it.
MERGE (stream:SimGraphStream {id: 'bluesky'})
SET stream.enrols = $enrols
WITH stream WHERE NOT $enrols
MATCH (visit:SimGraphVisit)
DELETE visit
