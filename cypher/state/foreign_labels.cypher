// Which of the labels that SimGraph writes are already in use.
RETURN [label IN [
  CASE WHEN EXISTS { (:User) } THEN 'User' END,
  CASE WHEN EXISTS { (:Post) } THEN 'Post' END
] WHERE label IS NOT NULL] AS labels
