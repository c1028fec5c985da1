// Whether replacing the database would lose anything, or interrupt a server.
RETURN EXISTS { MATCH (n) WHERE NOT n:SimGraphState|SimGraphLock|SimGraphChange }
    OR EXISTS { MATCH (state:SimGraphState) WHERE state.leader_until > timestamp() } AS is_in_use
