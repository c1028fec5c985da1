// The open transactions that want the lock $name, oldest first.
SHOW TRANSACTIONS YIELD metaData, startTime, transactionId, status
WHERE metaData.simgraph_lock = $name AND NOT status STARTS WITH 'Terminated'
RETURN metaData AS claim
ORDER BY datetime(startTime), transactionId
