// Deletes up to $limit ended jobs beyond the $keep newest, among the $routine ones or the others.
MATCH (job:SimGraphJob) WHERE coalesce(job.is_routine, false) = $routine
WITH job ORDER BY job.created DESC SKIP $keep
WITH job WHERE job.saved < timestamp() - 60000
WITH job LIMIT $limit
DELETE job
RETURN count(*) AS deleted
