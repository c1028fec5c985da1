// Runs Bluesky's own PDS and PLC directory, and its AppView if PostgreSQL and Redis are named.
// It prints their addresses, and ends when its input does.
import { TestNetwork, TestNetworkNoAppView } from "@atproto/dev-env";

// A schema's name must be new, and may have no digit.
const schema = String(Date.now()).replace(/\d/g, (digit) => "abcdefghij"[digit]);
const network = process.env.DB_POSTGRES_URL
  ? await TestNetwork.create({ dbPostgresSchema: `simgraph_${schema}` })
  : await TestNetworkNoAppView.create({});
console.log(JSON.stringify({ plc: network.plc.url, pds: network.pds.url, appview: network.bsky?.url }));
process.stdin.on("end", () => process.exit()).resume();
