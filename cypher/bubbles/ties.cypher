// Each pair of bubbles with ties between them, and its share of all ties.
MATCH (source:Bubble)-[tie:TIED_TO]->(target)
RETURN source.id AS source, target.id AS target, tie.weight AS weight
ORDER BY source, target
