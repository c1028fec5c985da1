// Deletes the records of format V003 whose results list users or words of posts.
MATCH (job:SimGraphJob) WHERE job.record CONTAINS '"result":{"items":'
DELETE job
