// $rows: [user, record numbers, targets]. The user's links of one kind that have any of either.
UNWIND $rows AS row
MATCH (:User {id: row[0]})-[link:%{type}]->(target)
WHERE any(record IN link.records WHERE record IN row[1]) OR (row[2] <> [] AND target.id IN row[2])
RETURN collect([row[0], target.id, coalesce(link.records, [])]) AS links
