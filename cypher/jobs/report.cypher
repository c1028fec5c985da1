// The HTML report of the job $id, if it made one.
MATCH (job:SimGraphJob {id: $id}) WHERE job.report IS NOT NULL
RETURN job.report AS report
