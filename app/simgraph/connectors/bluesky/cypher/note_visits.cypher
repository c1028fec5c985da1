// Dates the visits of those of $readers who are enrolled. The others join the queue, of up to $most.
UNWIND $readers AS id
OPTIONAL MATCH (reader:User:SimGraphReader {id: id})
SET reader.bluesky_days = reader.bluesky_days + toInteger(reader.bluesky_seen / 86400 < $now / 86400),
    reader.bluesky_seen = $now
WITH id WHERE reader IS NULL
WITH collect(id) AS newcomers
MATCH (stream:SimGraphStream {id: 'bluesky', enrols: true})
WITH newcomers, $most - COUNT { (:SimGraphVisit) } AS room WHERE room > 0
UNWIND newcomers[..room] AS id
MERGE (visit:SimGraphVisit {id: id})
ON CREATE SET visit.at = timestamp()
