// Asks the server again and again, and says so when it does not answer.
"use strict";

function poll(address, take) {
  const EVERY_MS = 400, PATIENCE_MS = 4000;
  let answered = Date.now();

  function showLink(lost, link = "no link") {
    document.body.classList.toggle("lost", lost);
    document.getElementById("lost").hidden = !lost;
    const tone = { live: "good", "no link": "away" }[link] ?? "none";
    Object.assign(document.getElementById("link"), { className: `tag ${tone}`, textContent: link });
  }

  async function ask() {
    try {
      const response = await fetch(address(), { signal: AbortSignal.timeout(3 * PATIENCE_MS) });
      if (!response.ok) throw new Error(response.statusText);
      const answer = await response.json();
      take(answer);
      answered = Date.now();
      showLink(false, answer.link);
      const trouble = document.getElementById("trouble");
      trouble.hidden = !answer.trouble;
      if (trouble.textContent !== answer.trouble) trouble.textContent = answer.trouble;
    } catch {
      showLink(true);
    }
    setTimeout(ask, EVERY_MS);
  }

  // For a server that hangs, and for a phone that wakes with an old page on its screen.
  const check = () => Date.now() - answered > PATIENCE_MS && showLink(true);
  setInterval(check, EVERY_MS);
  document.addEventListener("visibilitychange", check);
  ask();
}
