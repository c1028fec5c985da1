// What a person needs to recognise the posts $ids.
UNWIND $ids AS id
MATCH (post:Post {id: id})
OPTIONAL MATCH (post)<-[:POSTED]-(author)
RETURN id, post.text AS text, author.name AS author
