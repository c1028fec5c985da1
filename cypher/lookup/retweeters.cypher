// The $limit users who last retweeted the post $id.
MATCH (:Post {id: $id})<-[retweet:RETWEETED]-(user)
WITH user ORDER BY retweet.at DESC, user.id LIMIT $limit
RETURN collect(user.id) AS users
