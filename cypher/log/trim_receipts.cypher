// Forgets up to $limit idempotency keys older than $seconds.
MATCH (receipt:SimGraphReceipt) WHERE receipt.at <= timestamp() - 1000 * $seconds
WITH receipt LIMIT $limit
DELETE receipt
RETURN count(*) AS deleted
