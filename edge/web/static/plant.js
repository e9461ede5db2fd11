// The list of axes. Whatever came from the broker goes in through textContent.
"use strict";

(() => {
  // The scale is fixed, so that a healthy axis's noise never looks like a trend.
  const TREND_TOP_DB = 32;
  const byId = (id) => document.getElementById(id);
  const buttons = [...document.querySelectorAll(".counts button")];
  const names = new Intl.Collator(undefined, { numeric: true });
  const axes = new Map();
  const spaced = (name) => name.trimStart().toLowerCase().replace(/[\s/]+/g, " ");
  // The filter is in the address, so that Back and a bookmark return to it.
  const filter = new URLSearchParams(location.search);
  let cursor = "", chosen = buttons.find((button) => button.dataset.concern === filter.get("only"));
  byId("search").value = filter.get("find") ?? "";

  function elementOf(card) {
    const large = card.group === "attention";
    const element = byId(large ? "card" : "chip").content.firstElementChild.cloneNode(true);
    const put = (selector, text) => { element.querySelector(selector).textContent = text ?? ""; };
    element.href = `axis?${new URLSearchParams({ machine: card.machine, axis: card.axis })}`;
    element.classList.add(card.tone);
    put(".who strong", card.machine);
    put(".who span", card.axis + (card.trial ? " · not live" : ""));
    if (!large) {
      put(".why", card.group === "healthy" ? "" : card.tag);
      element.title = card.headline;
      return element;
    }
    for (const part of ["tag", "headline", "growth", "unwatched", "since"]) put(`.${part}`, card[part]);
    put(".detail", card.lines.join("\n"));
    for (const level of card.spark_db) {
      const bar = element.querySelector(".spark").appendChild(document.createElement("i"));
      bar.style.height = `${100 * Math.min(Math.max(level / TREND_TOP_DB, 0), 1)}%`;
    }
    return element;
  }

  function worseFirst(a, b) {
    const at = a.card.rank.findIndex((value, n) => value !== b.card.rank[n]);
    return at < 0 ? names.compare(a.name, b.name) : a.card.rank[at] - b.card.rank[at];
  }

  // Moves only what is out of place, so that a long list keeps its scroll and focus.
  function arrange(list, elements) {
    const wanted = new Set(elements);
    [...list.children].filter((child) => !wanted.has(child)).forEach((child) => child.remove());
    let next = list.firstElementChild;
    for (const element of elements) {
      if (element === next) next = next.nextElementSibling;
      else list.insertBefore(element, next);
    }
  }

  function show() {
    const all = [...axes.values()], wanted = spaced(byId("search").value);
    const counted = (button) => ({ card }) => card.counts.includes(button.dataset.concern);
    for (const button of buttons) {
      const count = all.filter(counted(button)).length;
      button.firstElementChild.textContent = count;
      button.classList.toggle("some", count > 0);
      button.setAttribute("aria-pressed", button === chosen);
    }
    const shown = all.filter((each) => (!chosen || counted(chosen)(each)) && each.name.includes(wanted)).sort(worseFirst);
    for (const group of document.querySelectorAll(".group")) {
      const members = shown.filter(({ card }) => card.group === group.id);
      arrange(group.lastElementChild, members.map(({ element }) => element));
      group.hidden = !members.length;
    }
    byId("empty").hidden = shown.length > 0;
    byId("empty").textContent = all.length ? "No axis matches." : byId("empty").dataset.waiting;
    const alarms = all.filter(({ card }) => "growth" in card).length;
    document.title = `${alarms ? `(${alarms}) ` : ""}Feed axes`;
  }

  // Keeps the element, so that a click is not lost when its card changes.
  function update(card) {
    const key = `${card.machine}/${card.axis}`, fresh = elementOf(card);
    const element = axes.get(key)?.element ?? fresh;
    if (element !== fresh) {
      Object.assign(element, { className: fresh.className, title: fresh.title });
      element.replaceChildren(...fresh.childNodes);
    }
    axes.set(key, { name: spaced(`${key} `), card, element });
  }

  function filtered() {
    const given = Object.entries({ only: chosen?.dataset.concern, find: byId("search").value });
    history.replaceState(null, "", `?${new URLSearchParams(given.filter(([, value]) => value))}`);
    show();
  }

  byId("search").oninput = filtered;
  for (const button of buttons) {
    button.onclick = () => {
      chosen = button === chosen ? null : button;
      filtered();
    };
  }
  poll(() => `cards?after=${cursor}`, (answer) => {
    if (answer.whole) axes.clear();
    answer.cards.forEach(update);
    if (answer.whole || answer.cards.length) show();
    cursor = answer.cursor;
    byId("ignored").textContent = answer.ignored ? `Messages that could not be read: ${answer.ignored}` : "";
  });
})();
