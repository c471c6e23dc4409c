#pragma once

#include <string_view>

// The report's style and script. They are constants: no text from a table ever reaches them.
namespace dredge::lake::detail {

inline constexpr std::string_view report_style = R"css(
:root { color-scheme: light dark; --ink: #1c2430; --faint: #5d6878; --paper: #f5f6f8; --card: #fff; --line: #dfe3e9;
  --live: #2f6fb3; --history: #8fb8de; --orphan: #e08a2e; --log: #6b7a8c; --trash: #a870b8; --bad: #c23b3b; }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e6e9ee; --faint: #9aa5b4; --paper: #14181e; --card: #1d232c; --line: #313a47; --bad: #f07878; } }
* { box-sizing: border-box; }
body { margin: 0 auto; padding: 24px; max-width: 1280px; background: var(--paper); color: var(--ink);
  font: 14px/1.45 system-ui, sans-serif; }
h1 { margin: 0; font-size: 22px; overflow-wrap: anywhere; }
h2 { margin: 0 0 10px; font-size: 15px; }
h3 { margin: 12px 0 2px; font-size: 14px; overflow-wrap: anywhere; }
p { margin: 2px 0; }
small, .faint { color: var(--faint); }
section { margin-top: 16px; padding: 16px; background: var(--card); border: 1px solid var(--line); border-radius: 8px;
  overflow-x: auto; }
.row { display: grid; grid-template-columns: repeat(auto-fit, minmax(260px, 1fr)); column-gap: 16px; }
.figure { display: block; font-size: 24px; font-weight: 600; }
.chart { display: grid; grid-template-columns: minmax(0, 9em) 1fr 5.5em; gap: 5px 8px; align-items: center; }
.chart > :nth-child(3n + 1) { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.chart > :nth-child(3n) { text-align: right; color: var(--faint); white-space: nowrap; }
.bar { display: flex; position: relative; height: 12px; min-width: 80px; background: var(--paper); }
.bar b { position: absolute; width: 3px; height: 100%; margin-left: -1px; }
.legend { margin-top: 10px; color: var(--faint); }
.legend span { white-space: nowrap; margin-right: 8px; }
.legend i { display: inline-block; width: 10px; height: 10px; margin-right: 4px; }
.live { background: var(--live); } .history { background: var(--history); } .orphan { background: var(--orphan); }
.log { background: var(--log); } .trash { background: var(--trash); } .lost { background: var(--bad); }
.bad { color: var(--bad); }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 5px 8px; border-bottom: 1px solid var(--line); text-align: right; white-space: nowrap; }
tr > :nth-child(-n + 2) { text-align: left; }
td:first-child { white-space: normal; overflow-wrap: anywhere; min-width: 10em; }
th button { all: unset; cursor: pointer; font-weight: 600; }
th button:focus-visible { outline: 2px solid var(--live); }
th[aria-sort=ascending] button::after { content: " \25B2"; }
th[aria-sort=descending] button::after { content: " \25BC"; }
code { padding: 1px 5px; background: var(--paper); border-radius: 4px; overflow-wrap: anywhere; user-select: all;
  white-space: pre-wrap; }
)css";

inline constexpr std::string_view report_script = R"js(
const headers = [...document.querySelectorAll("th")];
headers.forEach((header, column) => header.addEventListener("click", () => {
  const isText = column < 2;
  const order = header.getAttribute("aria-sort");
  const rising = order ? order === "descending" : isText;
  headers.forEach(other => other.removeAttribute("aria-sort"));
  header.setAttribute("aria-sort", rising ? "ascending" : "descending");
  const compare = (a, b) => isText ? a.textContent.localeCompare(b.textContent) : a.dataset.value - b.dataset.value;
  const body = document.querySelector("tbody");
  const rows = [...body.rows].sort((a, b) => compare(a.cells[column], b.cells[column]) * (rising ? 1 : -1));
  rows.forEach(row => body.append(row));
}));
)js";

}  // namespace dredge::lake::detail
