// No row until `simadmin topics` has stored a model.
MATCH (model:SimGraphTopics)
RETURN model.version AS version
