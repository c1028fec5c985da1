// Up to $limit idempotency keys older than $seconds, by the wall clock and by the steady time.
MATCH (state:SimGraphState {id: 0})
MATCH (receipt:SimGraphReceipt)
WHERE receipt.at <= timestamp() - 1000 * $seconds AND receipt.at <= 1000 * (state.steady_time - $seconds)
WITH receipt LIMIT $limit
RETURN collect(receipt.id) AS ids
