// Whether any server has a job that is queued or running, and was heard of within $seconds.
RETURN EXISTS {
  MATCH (job:SimGraphJob) WHERE job.is_under_way AND abs(timestamp() - job.saved) <= 1000 * $seconds
} AS found
