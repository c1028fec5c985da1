// For each topic that has them, the key terms that none of its public posts uses any longer, sensitive ones aside.
MATCH (topic:Topic)
WITH topic, [term IN topic.terms WHERE NOT EXISTS {
  MATCH (topic)<-[:ABOUT]-(post)
  WHERE coalesce(post.group, post.hidden, post.visibility) IS NULL AND NOT coalesce(post.sensitive, false)
    AND toLower(normalize(post.text, NFKC)) CONTAINS term
}] AS unused
WHERE unused <> []
RETURN topic.id AS id, topic.terms AS terms, unused
