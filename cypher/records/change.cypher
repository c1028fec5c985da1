// $rows: [user, target, record numbers to add, record numbers to remove], for links of one kind.
// They live on the link, so whatever removes it takes them along.
// $imported is true or null. A stream removes only those old links that it brought itself.
UNWIND $rows AS row
MATCH (user:User {id: row[0]})
MATCH (target:%{label} {id: row[1]})
CALL (user, target, row) {
  MATCH (user)-[link:%{type}]->(target)
  SET link.records = [record IN coalesce(link.records, []) WHERE NOT record IN row[2] + row[3]] + row[2],
      link.imported = coalesce($imported, link.imported)
}
