// Communities
// The largest communities (purple), with their leading members and what they discuss (pink). The table view
// says how much of each one's feed comes from inside it. This is empty until you have run simadmin topics
// and simadmin bubbles.
MATCH (bubble:Bubble)
WITH bubble ORDER BY bubble.size DESC LIMIT 6
CALL (bubble) {
  MATCH path = (bubble)-[:LED_BY]->(:User)
  RETURN path LIMIT 3
  UNION ALL
  MATCH path = (bubble)-[edge:DISCUSSES]->(:Topic)
  RETURN path ORDER BY edge.share DESC LIMIT 2
}
RETURN bubble.name AS community, bubble.size AS size, bubble.inside AS inside, path
LIMIT 30
