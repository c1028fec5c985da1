// Deletes up to $limit ended jobs beyond the $keep newest.
MATCH (job:SimGraphJob)
WITH job ORDER BY job.created DESC SKIP $keep
WITH job WHERE job.saved < timestamp() - 60000
WITH job LIMIT $limit
DELETE job
RETURN count(*) AS deleted
