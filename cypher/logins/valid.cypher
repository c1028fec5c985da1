// Whether a log-in code can still be used. Strangers ask this, so it locks and writes nothing.
RETURN EXISTS {
  MATCH (login:SimGraphLogin {digest: $digest}) WHERE login.expires > timestamp() / 1000
} AS is_valid
