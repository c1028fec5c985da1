// Stops new posts being labelled, until there is a model again.
MATCH (model:SimGraphTopics)
DELETE model
