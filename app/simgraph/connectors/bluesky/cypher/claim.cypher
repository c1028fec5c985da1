// Makes $owner the only process that may move the cursor. Unless it enrols, nobody waits for that any more.
MERGE (stream:SimGraphStream {id: 'bluesky'})
SET stream.owner = $owner, stream.enrols = $enrols
WITH stream WHERE NOT $enrols
MATCH (visit:SimGraphVisit)
DELETE visit
