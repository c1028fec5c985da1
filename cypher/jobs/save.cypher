// Creates or updates a job's record. Its server does so every few seconds until it has ended.
MERGE (job:SimGraphJob {id: $id})
ON CREATE SET job.created = timestamp()
SET job += $values, job.saved = timestamp()
RETURN job.is_unwanted AS is_unwanted
