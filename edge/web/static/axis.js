// The page of one axis. The server's templates have escaped all that goes into it.
"use strict";

(() => {
  // Drawing the charts takes a phone a second or so.
  const REDRAW_MS = 5000;
  const [verdict, evidence, newer] = ["verdict", "evidence", "newer"].map((id) => document.getElementById(id));
  let shownVerdict = null, version = "none", drawnAt = Infinity, asked = false;

  // Charts that are being explored stay as they are until the reader asks.
  const explored = () => Boolean(evidence.querySelector(".zoomed, .chosen, .at:not(:empty), select:focus"));

  function address() {
    const query = new URLSearchParams(location.search);
    if (asked || (!explored() && performance.now() - drawnAt > REDRAW_MS)) query.set("have", version);
    return `axis-views?${query}`;
  }

  // The new charts are drawn unseen behind the old ones, so that none is ever blank.
  async function replaceEvidence(html) {
    const old = [...evidence.children], next = document.createElement("div");
    next.innerHTML = html;
    next.classList.toggle("unseen", old.length > 0);
    evidence.append(next);
    drawnAt = Infinity;
    await feedmonCharts.refresh();
    old.forEach((each) => each.remove());
    next.classList.remove("unseen");
    drawnAt = performance.now();
    feedmonCharts.refresh();
  }

  newer.onclick = () => { asked = true; };
  poll(address, (answer) => {
    // The first answer is the verdict alone, which is quicker.
    asked ||= shownVerdict === null;
    if (answer.verdict !== shownVerdict) verdict.innerHTML = shownVerdict = answer.verdict;
    if ("evidence" in answer && (asked || !explored())) {
      [version, asked] = [answer.version, false];
      replaceEvidence(answer.evidence);
    }
    newer.hidden = answer.version === version || !explored();
  });
})();
