// Draws and filters the flagged samples. Their text is hostile, so it only ever becomes text nodes.
"use strict";

const BATCH = 50;
const byId = (id) => document.getElementById(id);
const samples = JSON.parse(byId("samples").textContent);
for (const sample of samples) sample.cause = sample.cause.replaceAll("_", " ");
const runs = [...byId("run").options].slice(1);
const ticked = new Map();
let matching = [];

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function block(text, ifBlank = "blank") {
  return text.trim()
    ? element("pre", { dir: "auto" }, text)
    : element("em", { className: "soft" }, ifBlank);
}

function trialRow(trial) {
  const changed = trial.changed.map(([name, text]) =>
    element("div", { className: "changed" }, `${name} shown:`, block(text)),
  );
  return element(
    "tr",
    {},
    element("th", { scope: "row" }, element("b", {}, trial.step), ...changed),
    element("td", {}, trial.outcome),
    element("td", {}, block(trial.reply, "no reply text")),
  );
}

function evidence(sample) {
  const entry = (name, value) => [element("dt", {}, name), element("dd", {}, value)];
  const list = element(
    "dl",
    {},
    ...(runs.length > 1 ? entry("Run", runs[sample.run].text) : []),
    ...sample.texts.flatMap(([name, text]) => entry(name, block(text))),
    ...sample.remarks.flatMap(([name, text]) => entry(name, text)),
  );
  const headers = ["Call", "Verdict", "The judge's reasoning"].map((name) => element("th", {}, name));
  const trials = element(
    "table",
    { className: "trials" },
    element("thead", {}, element("tr", {}, ...headers)),
    element("tbody", {}, ...sample.trials.map(trialRow)),
  );
  return [list, sample.trials.length ? trials : "", sample.overruled ? "" : restoreBox(sample)];
}

function restoreBox(sample) {
  const box = element("input", { type: "checkbox", value: sample.key, checked: ticked.has(sample.key) });
  box.addEventListener("change", () => tick(sample, box.checked));
  return element("label", {}, box, " I disagree: restore its credit ", element("code", {}, sample.key));
}

function tick(sample, isOn) {
  if (isOn) ticked.set(sample.key, `${sample.key}  # sample ${sample.label}\n`);
  else ticked.delete(sample.key);
  // The same answer to the same question has one key, in any run or epoch.
  for (const box of byId("list").querySelectorAll("input")) box.checked = ticked.has(box.value);
  const lines = [...ticked.values()].join("");
  byId("restoring").hidden = !ticked.size;
  byId("ticked").textContent = `${ticked.size} to restore.`;
  byId("keys").textContent = lines;
  byId("download").href = `data:text/plain;charset=utf-8,${encodeURIComponent(lines)}`;
}

function row(sample) {
  const state = sample.overruled ? "overruled" : sample.verdict;
  const answer = sample.texts.find(([name]) => name === "Answer")[1];
  const summary = element(
    "summary",
    {},
    element("span", { className: `tag ${state}` }, state),
    runs.length > 1 ? element("bdi", { className: "origin" }, runs[sample.run].dataset.name) : "",
    element("bdi", { className: "label" }, sample.label),
    sample.cause && element("span", { className: "cause" }, sample.cause),
    element("bdi", { className: "answer" }, answer.trim().slice(0, 200) || "(blank)"),
  );
  const details = element("details", { className: "example" }, summary);
  details.addEventListener("toggle", () => details.append(...evidence(sample)), { once: true });
  return details;
}

function findingsOf(sample) {
  const cause = sample.cause && `${sample.verdict}: ${sample.cause}`;
  return [sample.verdict, cause, sample.overruled && "overruled"].filter(Boolean);
}

function searchable(sample) {
  const pairs = [...sample.texts, ...sample.remarks, ...sample.trials.flatMap((trial) => trial.changed)];
  const replies = sample.trials.map((trial) => trial.reply);
  return [sample.label, sample.key, ...pairs.map(([, text]) => text), ...replies].join("\n").toLowerCase();
}

function showMore() {
  const list = byId("list");
  list.append(...matching.slice(list.childElementCount, list.childElementCount + BATCH).map(row));
  const [shown, found, all] = [list.childElementCount, matching.length, samples.length];
  const count = (number) => number.toLocaleString("en");
  byId("more").hidden = shown === found;
  byId("count").textContent =
    (found === all ? `${count(all)} flagged` : `${count(found)} of ${count(all)} match`) +
    (shown < found ? `, of which the first ${count(shown)} are listed.` : ".");
}

function filter() {
  const [run, finding] = [byId("run").value, byId("finding").value];
  const words = byId("search").value.trim().toLowerCase();
  matching = samples.filter(
    (sample) =>
      (!run || sample.run === Number(run)) &&
      (!finding || findingsOf(sample).includes(finding)) &&
      (!words || (sample.searchable ??= searchable(sample)).includes(words)),
  );
  byId("list").replaceChildren();
  showMore();
}

for (const finding of [...new Set(samples.flatMap(findingsOf))].sort()) {
  byId("finding").append(new Option(finding));
}
for (const id of ["search", "run", "finding"]) byId(id).addEventListener("input", filter);
byId("more").addEventListener("click", showMore);
filter();
