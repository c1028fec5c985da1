// Marks the job $id, so that its server ends it when it next saves the record.
MATCH (job:SimGraphJob {id: $id}) WHERE job.is_under_way
SET job.is_unwanted = true
