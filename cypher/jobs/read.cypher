// The job $id, or the $limit newest when that is null, and for how long each has not been heard of.
MATCH (job:SimGraphJob) WHERE $id IS NULL OR job.id = $id
RETURN job.record AS record, abs(timestamp() - job.saved) / 1000.0 AS silent_seconds
ORDER BY job.created DESC LIMIT $limit
