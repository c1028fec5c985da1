// No row until `simadmin topics` has run to its end.
MATCH (model:SimGraphTopics)
RETURN model.version AS version
