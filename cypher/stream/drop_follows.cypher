// Deletes the follows that the stream brought before the time $before, for the idle users in $rows.
UNWIND $rows AS id
MATCH (user:User {id: id}) WHERE NOT EXISTS { (user)-[:POSTED|RETWEETED|LIKED|SAW]->() }
MATCH (user)-[follow:FOLLOWS]->() WHERE follow.records IS NOT NULL AND follow.at < $before
DELETE follow
