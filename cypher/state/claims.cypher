// The open transactions that want the lock $name, oldest first.
SHOW TRANSACTIONS YIELD metaData, startTime, transactionId, status
WHERE metaData.simgraph_lock = $name AND NOT status STARTS WITH 'Terminated'
RETURN metaData.token AS token, metaData.database AS database
ORDER BY datetime(startTime), transactionId
