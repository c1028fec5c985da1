// Runs Bluesky's own PDS and PLC directory, and its AppView if PostgreSQL and Redis are named.
// It prints their addresses, and ends when its input does.
import { TestNetwork, TestNetworkNoAppView } from "@atproto/dev-env";

const network = process.env.DB_POSTGRES_URL
  ? await TestNetwork.create({ dbPostgresSchema: `simgraph_${process.pid}` })
  : await TestNetworkNoAppView.create({});
console.log(JSON.stringify({ plc: network.plc.url, pds: network.pds.url, appview: network.bsky?.url }));
process.stdin.on("end", () => process.exit()).resume();
