// Those of the posts $ids that await their labels, as [post, time, author, text].
UNWIND $ids AS id
MATCH (post:Post {id: id}) WHERE post.story IS NULL AND post.text IS NOT NULL AND NOT post:SimGraphErased
WITH post ORDER BY post.at, post.id
RETURN collect([post.id, coalesce(post.at, 0), head([(post)<-[:POSTED]-(user) | user.id]), post.text]) AS rows
