// The job $id, or the $limit newest when that is null, and for how long each has not been heard of.
// $routine chooses those that servers started or the others, unless it is null.
MATCH (job:SimGraphJob)
WHERE coalesce(job.id = $id, true) AND coalesce(coalesce(job.is_routine, false) = $routine, true)
RETURN job.record AS record, abs(timestamp() - job.saved) / 1000.0 AS silent_seconds
ORDER BY job.created DESC LIMIT $limit
