// Draws and filters the flagged samples. Their text is hostile, so it only ever becomes text nodes.
"use strict";

const BATCH = 50;
const FILTERS = ["search", "run", "finding"];
const byId = (id) => document.getElementById(id);
const { samples, restored, formula } = JSON.parse(byId("data").textContent);
const runs = [...byId("run").options].slice(1).map((option) => option.textContent);
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
let matching = [];

// The same answer to the same question has one key, in any run or epoch.
const byKey = new Map();
for (const sample of samples) {
  if (!byKey.has(sample.key)) byKey.set(sample.key, []);
  sample.link = `${sample.key}-${byKey.get(sample.key).push(sample)}`;
  sample.cause = sample.cause.replaceAll("_", " ");
  sample.state = sample.overruled ? "overruled" : sample.verdict;
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  element("a", { href, download: name }).click();
}

// Ticks. Each is stored by itself, so that two open pages never overwrite each other's.

const STORED = "cfe-guard tick ";
const ticked = new Set();

function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    byId("unsaved").hidden = false;
  }
}

function loadTicks() {
  withStorage((storage) => {
    const stored = new Set(Object.keys(storage));
    ticked.clear();
    for (const key of byKey.keys()) if (stored.has(STORED + key) && !(key in restored)) ticked.add(key);
  });
  showTicks();
}

function tick(key, isOn) {
  if (isOn) ticked.add(key);
  else ticked.delete(key);
  withStorage((storage) => (isOn ? storage.setItem(STORED + key, "") : storage.removeItem(STORED + key)));
  showTicks();
}

function runsOf(some) {
  return [...new Set(some.map((sample) => runs[sample.run]))].join(", ");
}

function showTicks() {
  const covered = [...ticked].flatMap((key) => byKey.get(key));
  const earlier = Object.keys(restored).length;
  byId("ticked").textContent =
    (ticked.size
      ? `${counted(ticked.size, "answer")} ticked: ${counted(covered.length, "sample")} in ${runsOf(covered)}.`
      : "Nothing is ticked.") + (earlier ? ` The file also keeps ${counted(earlier, "key")} from before.` : "");
  byId("restore").disabled = !ticked.size && !earlier;
  for (const row of byId("list").children) row.classList.toggle("ticked", ticked.has(row.dataset.key));
  for (const box of byId("list").querySelectorAll("input")) box.checked = ticked.has(box.value);
}

function downloadTicks() {
  const about = (key) => `sample ${byKey.get(key)[0].label} in ${runsOf(byKey.get(key))}`;
  const notes = [...Object.entries(restored), ...[...ticked].map((key) => [key, about(key)])];
  download("restore.txt", notes.map(([key, note]) => `${key}  # ${note.replace(/\s+/g, " ")}\n`).join(""));
}

// One sample.

function block(pieces, ifBlank = "blank") {
  if (!pieces.join("").trim()) return element("em", { className: "soft" }, ifBlank);
  return element("pre", { dir: "auto" }, ...pieces.map((text, n) => (n % 2 ? element("mark", {}, text) : text)));
}

function table(className, headers, rows, ifBlank) {
  const changed = ([name, text]) => element("div", { className: "changed" }, `${name} shown:`, block([text]));
  const line = (row) =>
    element(
      "tr",
      {},
      element("th", { scope: "row" }, element("b", {}, row.name), ...row.changed.map(changed)),
      element("td", {}, row.outcome),
      element("td", {}, block([row.text], ifBlank)),
    );
  const head = element("thead", {}, element("tr", {}, ...headers.map((name) => element("th", {}, name))));
  return rows.length ? element("table", { className }, head, element("tbody", {}, ...rows.map(line))) : "";
}

function actions(sample) {
  const twins = byKey.get(sample.key);
  const box = element("input", { type: "checkbox", value: sample.key, checked: ticked.has(sample.key) });
  box.addEventListener("change", () => tick(sample.key, box.checked));
  const reach = twins[1] ? ` This answer is flagged ${twins.length} times, in ${runsOf(twins)}. A tick covers all.` : "";
  const label = element("label", {}, box, " I disagree: restore its credit.", reach);
  const link = element("a", { href: `#sample=${sample.link}` }, "Link to this sample");
  return element("p", { className: "actions" }, sample.overruled ? "" : label, link, element("code", {}, sample.key));
}

function showEvidence(details, sample) {
  const entry = (name, value) => [element("dt", {}, name), element("dd", {}, value)];
  const texts = sample.texts.flatMap(([name, pieces]) => entry(name, block(pieces)));
  details.append(
    element("dl", {}, ...texts, ...sample.remarks.flatMap(([name, text]) => entry(name, text))),
    table("trials items", ["Rubric item", "Evidence", "In the answer"], sample.items, "nothing"),
    table("trials", ["Call", "Verdict", "The judge's reasoning"], sample.trials, "no reply text"),
    actions(sample),
  );
  for (const pre of details.querySelectorAll("pre")) if (pre.scrollHeight > pre.clientHeight) pre.tabIndex = 0;
  const mark = details.querySelector("mark");
  if (mark) mark.parentNode.scrollTop = mark.offsetTop - mark.parentNode.clientHeight / 3;
}

function fields(sample) {
  return Object.fromEntries([...sample.texts.map(([name, pieces]) => [name, pieces.join("")]), ...sample.remarks]);
}

function row(sample) {
  const summary = element(
    "summary",
    {},
    element("span", { className: `tag ${sample.state}` }, sample.state),
    runs.length > 1 ? element("bdi", { className: "origin" }, runs[sample.run]) : "",
    element("bdi", { className: "label" }, sample.label),
    sample.cause && element("span", { className: "cause" }, sample.cause),
    element("span", { className: "tag tick" }, "ticked"),
    element("bdi", { className: "answer" }, fields(sample).Answer.trim().slice(0, 200) || "(blank)"),
  );
  const details = element("details", { className: "example" }, summary);
  details.dataset.key = sample.key;
  details.addEventListener("toggle", () => showEvidence(details, sample), { once: true });
  return details;
}

// The list. The address holds the filters, so that a reload, Back and a link all agree with it.

function findingsOf(sample) {
  const cause = sample.cause && `${sample.verdict}: ${sample.cause}`;
  return [sample.verdict, cause, sample.state, ticked.has(sample.key) && "ticked"].filter(Boolean);
}

const folded = (text) => text.toLowerCase().replace(/[\s_]+/g, " ");

function searchable(sample) {
  const rows = [...sample.items, ...sample.trials].map((one) => [one.name, one.outcome, one.changed, one.text]);
  const heading = [sample.state, `${sample.verdict}: ${sample.cause}`, runs[sample.run], sample.label, sample.key];
  return folded([heading, Object.entries(fields(sample)), rows].flat(4).join(" "));
}

function showMore() {
  const list = byId("list");
  const next = matching.slice(list.childElementCount, list.childElementCount + BATCH);
  list.append(...next.map((sample) => (sample.row ??= row(sample))));
  const [shown, found, all] = [list.childElementCount, matching.length, samples.length];
  const count = (number) => number.toLocaleString("en");
  byId("more").hidden = shown === found;
  byId("all").hidden = found === all;
  byId("csv").disabled = !found;
  byId("count").textContent =
    (found === all ? `${count(all)} flagged` : `${count(found)} of ${count(all)} match`) +
    (shown < found ? `, of which the first ${count(shown)} are listed.` : ".");
  showTicks();
  return next[0]?.row;
}

function showList(linked) {
  const [search, run, finding] = FILTERS.map((id) => byId(id).value);
  const words = [...folded(search).matchAll(/"([^"]+)"|[^ "]+/g)].map((match) => match[1] ?? match[0]);
  matching = samples.filter(
    (sample) =>
      (!linked || sample.link === linked) &&
      (!run || sample.run === Number(run)) &&
      (!finding || findingsOf(sample).includes(finding)) &&
      words.every((word) => (sample.searchable ??= searchable(sample)).includes(word)),
  );
  byId("list").replaceChildren();
  return showMore();
}

function followAddress() {
  const address = new URLSearchParams(location.hash.slice(1));
  for (const id of FILTERS) {
    byId(id).value = address.get(id) ?? "";
    if (byId(id).selectedIndex < 0) byId(id).value = "";
  }
  const first = showList(address.get("sample"));
  if (!address.has("sample")) return;
  byId("flagged").scrollIntoView();
  if (first) Object.assign(first, { open: true }).firstChild.focus({ preventScroll: true });
}

function followControls(event) {
  showList();
  const address = new URLSearchParams(FILTERS.map((id) => [id, byId(id).value]).filter(([, value]) => value));
  // One search is one step back, however many keys it took.
  const isTyping = event.target.id === "search";
  history[isTyping && history.state?.isTyping ? "replaceState" : "pushState"]({ isTyping }, "", `#${address}`);
}

function downloadList() {
  const texts = [...new Set(matching.flatMap((sample) => Object.keys(fields(sample))))];
  const lines = matching.map((sample) => {
    const [own, isTicked] = [fields(sample), String(ticked.has(sample.key))];
    const heading = [runs[sample.run], sample.label, sample.key, sample.verdict, sample.cause, isTicked];
    return [...heading, ...texts.map((name) => own[name] ?? "")];
  });
  // A quote mark keeps a spreadsheet from running a cell, and the byte-order mark says UTF-8.
  const starts = new RegExp(formula, "g");
  const cell = (text) => `"${text.replace(starts, "'").replaceAll('"', '""')}"`;
  const all = [["Run", "Sample", "Key", "Verdict", "Cause", "Ticked", ...texts], ...lines];
  download("flagged.csv", `\ufeff${all.map((line) => `${line.map(cell).join(",")}\n`).join("")}`);
}

for (const finding of [...new Set([...samples.flatMap(findingsOf), "ticked"])].sort()) {
  byId("finding").append(new Option(finding));
}
for (const id of FILTERS) byId(id).addEventListener("input", followControls);
byId("more").addEventListener("click", () => showMore().firstChild.focus());
byId("restore").addEventListener("click", downloadTicks);
byId("csv").addEventListener("click", downloadList);
addEventListener("popstate", followAddress);
addEventListener("storage", loadTicks);
addEventListener("pageshow", (event) => event.persisted && loadTicks());
loadTicks();
followAddress();
