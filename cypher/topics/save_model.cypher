// The model that gives new posts their topics, as JSON.
CREATE (:SimGraphTopics {text: $text, version: randomUUID()})
