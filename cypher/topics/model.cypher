// No row until `simadmin topics` has stored a model.
MATCH (model:SimGraphTopics)
RETURN model.text AS text, model.version AS version
