// Goes back to what the live ranker of $slot replaced: another, or (null) none. No row if none is live.
// The mark keeps scheduled training away from the slot.
MATCH (state:SimGraphState {id: 0})
MATCH (live:SimGraphRanker {slot: $slot, version: state[$slot]})
OPTIONAL MATCH (former:SimGraphRanker {slot: $slot, version: live.replaces})
SET state[$slot] = former.version, state[$slot + '_rolled_back'] = true
RETURN live.version AS withdrawn, former.version AS version
