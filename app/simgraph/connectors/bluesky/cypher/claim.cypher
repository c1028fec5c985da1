// Makes $owner the only process that may move the cursor.
MERGE (stream:SimGraphStream {id: 'bluesky'})
SET stream.owner = $owner
