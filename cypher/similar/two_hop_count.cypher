// How many relationships of one type project_around.cypher reads for the users $users, about.
UNWIND $users AS id
MATCH (:User {id: id})-[:%{type}]->(other)
WITH DISTINCT other
RETURN sum(1 + COUNT { (other)-[:%{type}]->() }) AS count
