// Communities
// The three largest communities (purple), each with two leading members and the topic (pink) that it
// discusses most. The table view says how much of each one's feed comes from inside it. This is empty until
// you have run simadmin topics and simadmin bubbles.
MATCH (bubble:Bubble)
WITH bubble ORDER BY bubble.size DESC LIMIT 3
CALL (bubble) {
  MATCH path = (bubble)-[edge:LED_BY]->(:User)
  RETURN path ORDER BY edge.rank LIMIT 2
  UNION ALL
  MATCH path = (bubble)-[edge:DISCUSSES]->(:Topic)
  RETURN path ORDER BY edge.share DESC LIMIT 1
}
RETURN bubble.name AS community, bubble.size AS size, bubble.inside AS inside, path
LIMIT 9
