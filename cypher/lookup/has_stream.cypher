// Whether a stream has stored anything here.
RETURN EXISTS { MATCH (stream:SimGraphStream) WHERE stream.floor IS NOT NULL } AS has_stream
