// Deletes the keys, of which a console's session is one, the log-in codes and the secret that signs cursors.
CALL () { MATCH (key:SimGraphKey) DELETE key }
CALL () { MATCH (login:SimGraphLogin) DELETE login }
MATCH (state:SimGraphState {id: 0})
REMOVE state.secret
