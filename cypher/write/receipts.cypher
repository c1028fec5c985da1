// $rows: [idempotency key, digest of the batch that came with it]
UNWIND %{rows} AS row
CREATE (:SimGraphReceipt {id: row[0], digest: row[1], at: timestamp()})
