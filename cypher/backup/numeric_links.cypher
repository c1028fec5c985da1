// The relationships with internal ids from $first to $last. Those that have only numbers and plain names come
// as lines for the offline importer, grouped by header. The row whose header is null has the ids of the rest.
UNWIND range($first, $last) AS id
MATCH (source)-[link]->(target) WHERE id(link) = id
WITH id, id(source) + ',' + id(target) AS ends, type(link) AS type, properties(link) AS values
WITH id, ends, type, values,
  reduce(header = CASE WHEN type =~ '\\w+' THEN ':START_ID,:END_ID,:TYPE' END, key IN keys(values) |
    header + CASE
      WHEN NOT key =~ '\\w+' THEN null
      WHEN values[key] IS :: INTEGER THEN ',' + key + ':long'
      WHEN values[key] IS :: FLOAT THEN ',' + key + ':double'
    END) AS header
RETURN header, collect(CASE
  WHEN header IS NULL THEN id
  ELSE reduce(line = ends + ',' + type, key IN keys(values) | line + ',' + toString(values[key]))
END) AS rows
