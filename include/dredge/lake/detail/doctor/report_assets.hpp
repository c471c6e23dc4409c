#pragma once

#include <string_view>

// The report's style and script. They are constants: no text from a table ever reaches them.
namespace dredge::lake::detail {

inline constexpr std::string_view report_style = R"css(
:root { color-scheme: light dark; --ink: #1c2430; --faint: #5d6878; --paper: #f5f6f8; --card: #fff; --line: #dfe3e9;
  --live: #2f6fb3; --history: #8fb8de; --free: #2e9e6b; --held: #e08a2e; --log: #6b7a8c; --trash: #a870b8;
  --leftovers: #c9b037; --outside: #b9c0ca; --bad: #c23b3b; }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e6e9ee; --faint: #9aa5b4; --paper: #14181e; --card: #1d232c; --line: #313a47; --bad: #f07878; } }
* { box-sizing: border-box; }
body { margin: 0 auto; padding: 24px; max-width: 1280px; background: var(--paper); color: var(--ink);
  font: 14px/1.45 system-ui, sans-serif; }
h1 { margin: 0; font-size: 22px; overflow-wrap: anywhere; }
h2 { margin: 0 0 10px; font-size: 15px; }
p { margin: 2px 0; }
small, .faint { color: var(--faint); }
section { margin-top: 16px; padding: 16px; background: var(--card); border: 1px solid var(--line); border-radius: 8px;
  overflow-x: auto; }
.row { display: grid; grid-template-columns: repeat(auto-fit, minmax(260px, 1fr)); column-gap: 16px; }
.wide { grid-template-columns: repeat(auto-fit, minmax(min(420px, 100%), 1fr)); }
.figures { display: grid; grid-template-columns: 1fr auto auto; gap: 3px 14px; overflow-wrap: anywhere; }
.figures > :not(:nth-child(3n + 1)) { text-align: right; white-space: nowrap; }
.figures.legend { color: var(--ink); }
.figure { display: block; font-size: 24px; font-weight: 600; }
.chart { display: grid; grid-template-columns: minmax(0, max-content) minmax(80px, 1fr) auto; gap: 5px 8px;
  align-items: center; }
.chart > :nth-child(3n + 1) { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.chart > :nth-child(3n) { text-align: right; color: var(--faint); white-space: nowrap; }
.bar { display: flex; position: relative; height: 12px; min-width: 80px; background: var(--paper); }
.bar.whole { height: 20px; }
.bar b { position: absolute; width: 3px; height: 100%; margin-left: -1px; }
.legend { margin-top: 10px; color: var(--faint); }
.legend span { white-space: nowrap; margin-right: 8px; }
.legend i { display: inline-block; width: 10px; height: 10px; margin-right: 4px; }
.live { background: var(--live); } .history { background: var(--history); } .held { background: var(--held); }
.reclaimable { background: var(--free); } .metadata { background: var(--log); } .trash { background: var(--trash); }
.leftover { background: var(--leftovers); } .outside, .left_out { background: var(--outside); }
.lost { background: var(--bad); }
.bad { color: var(--bad); }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 5px 8px; border-bottom: 1px solid var(--line); text-align: right; white-space: nowrap; }
tr > :nth-child(-n + 2) { text-align: left; }
td:first-child { white-space: normal; overflow-wrap: anywhere; min-width: 10em; }
th button { all: unset; cursor: pointer; font-weight: 600; }
td button { all: unset; cursor: pointer; }
.scripted td button::before { content: "\25B8\A0"; color: var(--faint); }
.scripted td button[aria-expanded=true]::before { content: "\25BE\A0"; }
.scripted tbody:not(.open) .advice { display: none; }
.advice td { padding: 6px 8px 10px 24px; }
[hidden] { display: none !important; }
.controls { display: flex; flex-wrap: wrap; gap: 8px 16px; align-items: center; margin-bottom: 10px; }
input, #more { padding: 4px 8px; font: inherit; }
#filter { width: 18em; }
#more { margin-top: 10px; }
button:focus-visible { outline: 2px solid var(--live); }
th[aria-sort=ascending] button::after { content: " \25B2"; }
th[aria-sort=descending] button::after { content: " \25BC"; }
code { padding: 1px 5px; background: var(--paper); border-radius: 4px; overflow-wrap: anywhere; user-select: all;
  white-space: pre-wrap; }
)css";

inline constexpr std::string_view report_controls = R"html(<div class=controls hidden>
<input id=filter type=search placeholder="Filter by name or format" aria-label="Filter by name or format">
<label><input id=troubled type=checkbox> Only tables with errors or missing files</label>
<span id=shown class=faint aria-live=polite></span></div>)html";

/// Without it, the page shows every table with its advice.
inline constexpr std::string_view report_script = R"js(
const table = document.querySelector("table");
const [filter, troubled, shown, more] = ["filter", "troubled", "shown", "more"].map(id => document.getElementById(id));
const page = 50;
let limit = page;
function refresh() {
  const words = filter.value.toLowerCase().split(/\s+/);
  let matching = 0;
  for (const body of table.tBodies) {
    const text = (body.rows[0].cells[0].textContent + " " + body.rows[0].cells[1].textContent).toLowerCase();
    const matches = words.every(word => text.includes(word)) && (!troubled.checked || body.matches(".troubled"));
    body.hidden = !matches || ++matching > limit;
  }
  shown.textContent = `Showing ${Math.min(matching, limit)} of ${matching}. Open a table to see what would help.`;
  more.hidden = matching <= limit;
  more.textContent = `Show all ${matching}`;
}
[filter, troubled].forEach(input => input.addEventListener("input", () => { limit = page; refresh(); }));
more.addEventListener("click", () => { limit = Infinity; refresh(); });
table.querySelectorAll("td button").forEach(button => button.addEventListener("click", () => {
  button.setAttribute("aria-expanded", button.closest("tbody").classList.toggle("open"));
}));
const headers = [...document.querySelectorAll("th")];
headers.forEach((header, column) => header.addEventListener("click", () => {
  const isText = column < 2;
  const order = header.getAttribute("aria-sort");
  const rising = order ? order === "descending" : isText;
  headers.forEach(other => other.removeAttribute("aria-sort"));
  header.setAttribute("aria-sort", rising ? "ascending" : "descending");
  const compare = (a, b) => isText ? a.textContent.localeCompare(b.textContent) : a.dataset.value - b.dataset.value;
  const cell = body => body.rows[0].cells[column];
  table.append(...[...table.tBodies].sort((a, b) => compare(cell(a), cell(b)) * (rising ? 1 : -1)));
  refresh();
}));
table.classList.add("scripted");
document.querySelector(".controls").hidden = false;
if (table.tBodies.length <= 3) {
  table.querySelectorAll("td button").forEach(button => button.click());
}
refresh();
)js";

}  // namespace dredge::lake::detail
