"use strict";

const byId = (id) => document.getElementById(id);
const percent = (confidence) => `${(100 * confidence).toFixed(1)}%`;
let task = null;
let newest = 0;

// Strings become text nodes, so nothing that a user or a model wrote is ever parsed as markup.
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function table(id, caption, headings, rows) {
  const line = (tag, cells) => element("tr", ...cells.map((cell) => element(tag, cell)));
  const head = element("thead", line("th", headings));
  const body = element("tbody", ...rows.map((cells) => line("td", cells)));
  return Object.assign(element("table", element("caption", caption), head, body), { id });
}

async function call(route, body) {
  const query = new URLSearchParams({ token: byId("token").value });
  const options = body ? { method: "POST", body: JSON.stringify(body) } : {};
  const response = await fetch(`${route}?${query}`, options);
  const json = await response.json();
  if (response.status === 401) byId("token").parentElement.hidden = false;
  if (!response.ok) throw new Error(response.status === 401 ? "Enter the server's token." : json.message);
  return json;
}

async function showModel() {
  const status = await call("status");
  task = status.task;
  byId("model").textContent = `${status.model_file} (${status.model_id.slice(0, 8)})`;
  for (const label of document.querySelectorAll("[data-task]")) label.hidden = label.dataset.task !== task;
}

function markedText({ text, entities }) {
  const characters = [...text]; // Offsets count code points.
  const echo = Object.assign(element("p"), { id: "echo" });
  let done = 0;
  for (const { start, end, entity } of entities) {
    if (start < done) continue;
    const mark = Object.assign(element("mark", characters.slice(start, end).join("")), { title: entity });
    echo.append(characters.slice(done, start).join(""), mark);
    done = end;
  }
  echo.append(characters.slice(done).join(""));
  return echo;
}

function intentView(answer) {
  const row = (kind, { name, confidence }) => [kind, name, percent(confidence)];
  const [, ...others] = answer.intent_ranking;
  const rows = [row("Domain", answer.domain), row("Intent", answer.intent)];
  rows.push(...others.slice(0, 3).map((one, i) => row(answer.out_of_domain && i === 0 ? "Best guess" : "Or", one)));
  const entities = answer.entities.map((one) => [
    one.entity, one.value, [one.role, one.group].filter(Boolean).join(", "), percent(one.confidence),
  ]);
  return [
    markedText(answer),
    table("labels", answer.out_of_domain ? "Rejected" : "Answer", ["Kind", "Name", "Confidence"], rows),
    entities.length
      ? table("entities", "Entities", ["Entity", "Value", "Role and group", "Confidence"], entities)
      : element("p", "No entities."),
  ];
}

function pairView({ premise, hypothesis, label, confidence }) {
  const headings = ["Premise", "Hypothesis", "Label", "Confidence"];
  return [table("labels", "Answer", headings, [[premise, hypothesis, label, percent(confidence)]])];
}

async function ask() {
  await showModel();
  const fields = task === "nli" ? ["premise", "hypothesis", "signature"] : ["text"];
  const answer = await call("model/parse", Object.fromEntries(fields.map((id) => [id, byId(id).value])));
  return task === "nli" ? pairView(answer) : intentView(answer);
}

async function show(work) {
  const turn = ++newest;
  const [parts, problem] = await work().then((view) => [view ?? [], ""], (error) => [[], error.message]);
  if (turn !== newest) return;
  byId("answer").replaceChildren(...parts);
  byId("error").textContent = problem;
}

document.querySelector("form").addEventListener("submit", (event) => {
  event.preventDefault();
  show(ask);
});
byId("token").value = new URLSearchParams(location.search).get("token") ?? "";
show(showModel);
