// Takes the first $limit off the queue of readers who wait to be enrolled.
MATCH (visit:SimGraphVisit)
WITH visit, visit.id AS id ORDER BY visit.at LIMIT $limit
DELETE visit
RETURN collect(id) AS readers
