// A notice for as long as Neo4j is down. When it is back, the page is drawn again.
import { get } from "./api.js";

const [SECONDS, LOOKS] = [2, 5];

export function watchForOutages(notice, onRecovery) {
  let isWatching = false;
  addEventListener("unavailable", async () => {
    if (isWatching) return;
    isWatching = true;
    // The server may take some seconds to be sure of an outage.
    for (let looks = 0; looks < LOOKS || !notice.hidden; looks++) {
      const wasDown = !notice.hidden;
      notice.hidden = await isUp();
      if (wasDown && notice.hidden) onRecovery();
      await new Promise((resume) => setTimeout(resume, SECONDS * 1000));
    }
    isWatching = false;
  });
}

const isUp = () => get("v1/status").then(({ database }) => database === "up", ({ status }) => status === 401);
