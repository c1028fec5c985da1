// Replaces the model that gives new posts their topics, as JSON.
MERGE (model:SimGraphTopics)
SET model.text = $text, model.version = randomUUID()
